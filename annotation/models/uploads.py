from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.models.jobs import Job
from annotation.models.studies import Study


class Upload(models.Model):
    """A file between its preview and its import. It waits here because servers need not share a disk."""

    class Holds(models.TextChoices):
        ITEMS = "items"
        RATINGS = "ratings"

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    holds = models.CharField(max_length=10, choices=Holds)
    name = models.CharField(max_length=255)
    size = models.PositiveIntegerField()
    # How the researcher wants it read: the fields of ItemOptions and a batch, or those of RatingOptions.
    options = models.JSONField(default=dict)
    # What reading it under those options gave. Empty until that is known.
    preview = models.JSONField(default=dict)
    # The job that last read or imported it, if the file is large.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    touched_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study-upload", args=[self.study.slug, self.pk])


class UploadPart(models.Model):
    """A piece of an upload. One large value would cost the database driver several times its size."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"part {self.pk} of upload {self.upload_id}"
