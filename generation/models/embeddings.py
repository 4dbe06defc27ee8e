from django.db import models


class Embedding(models.Model):
    """A cached vector. The text is not kept, so every study shares the cache and none shows in it."""

    # SHA-256 of the model's name and the text.
    key = models.CharField(max_length=64, primary_key=True)
    # Little-endian float32.
    vector = models.BinaryField()

    def __str__(self) -> str:
        return self.key
