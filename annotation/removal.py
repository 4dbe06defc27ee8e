"""Deleting a study, with everything in it."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.errors import UserError
from annotation.models import Assignment, Job, Study
from annotation.studies import lock_study

_PAGE_SIZE = 2000


@transaction.atomic
def delete_study(study: Study, *, confirmation: str) -> None:
    """`confirmation` is the study's short name, as the person who asks for this typed it."""
    if confirmation.strip() != study.slug:
        raise UserError(f"Nothing was deleted. To confirm, type the study’s short name: {study.slug}")
    lock_study(study)
    if job := study.jobs.filter(state=Job.State.RUNNING).first():
        raise UserError(f"Nothing was deleted, since the job “{job}” is running. Cancel it first.")
    # Django holds all that one delete() reaches in memory, so the large tables go first, in pages.
    _delete_in_pages(study.ratings.all())
    _delete_in_pages(Assignment.objects.filter(rater__study=study))
    _delete_in_pages(study.items.all())
    study.delete()


def _delete_in_pages(rows: QuerySet[Any]) -> None:
    while keys := list(rows.values_list("pk", flat=True)[:_PAGE_SIZE]):
        rows.model.objects.filter(pk__in=keys).only("pk").delete()
