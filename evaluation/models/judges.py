from django.db import models

from annotation.models import Study


class SavedPersona(models.Model):
    """A persona kept for reuse. A judge copies its text, so editing it changes no judge."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="personas", db_index=False)
    name = models.SlugField(max_length=40, db_index=False)
    text = models.TextField()
    cohort = models.CharField(max_length=100, blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["study", "name"], name="one_persona_per_name"),)

    def __str__(self) -> str:
        return self.name
