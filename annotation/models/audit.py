from django.db import models

from annotation.models.studies import Study


class AuditEntry(models.Model):
    """Who did what. Names are copied in, so that an entry outlives its study and its account."""

    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="audit_entries")
    study_slug = models.CharField(max_length=60, blank=True)
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=40)
    detail = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
