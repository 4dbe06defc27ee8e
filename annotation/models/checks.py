from django.db import models

from annotation.models.items import Item


class Check(models.Model):
    """The right answers to a practice, gold or attention item."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="key")
    # {question key: {system or "": [accepted answers, as text]}}
    accepted = models.JSONField()
    explanation = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"check {self.pk}"


class Ruling(models.Model):
    """A researcher's decision on a disputed answer. It stands beside the ratings and changes none."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="rulings")
    question = models.CharField(max_length=100)
    system = models.CharField(max_length=200, blank=True)
    value = models.TextField()
    note = models.TextField(blank=True)
    made_by = models.CharField(max_length=150)
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"ruling {self.pk}"
