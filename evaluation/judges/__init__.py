"""Language models that answer a study's questions, through the same protocol as people."""
