from generation.models.embeddings import Embedding as Embedding
