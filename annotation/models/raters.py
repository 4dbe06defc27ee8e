from django.conf import settings
from django.db import models

from annotation.models.studies import Study


class Rater(models.Model):
    """A person or a model, in one study."""

    class Kind(models.TextChoices):
        HUMAN = "human"
        MODEL = "model"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters", db_index=False)
    # The name in reports and exports.
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=5, choices=Kind, default=Kind.HUMAN)
    cohort = models.CharField(max_length=100, blank=True)
    profile = models.JSONField(default=dict)
    # What identifies a model rater: model, persona, prompt and parameters.
    configuration = models.JSONField(default=dict)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="raters")
    # The SHA-256 of the personal link's token. Empty where there is no link, or it was revoked.
    link_hash = models.CharField(max_length=64, blank=True, db_index=True)
    # Where set, the rater gets items of these batches only.
    batch_ids = models.JSONField(default=list)
    excluded_at = models.DateTimeField(null=True)
    exclusion_reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["study", "kind", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_per_account"),
        )

    def __str__(self) -> str:
        return self.name
