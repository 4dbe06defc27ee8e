"""Deleting a study with everything in it, or a batch that nobody has rated."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation import audit
from annotation.errors import UserError
from annotation.models import Assignment, Batch, Job, Study
from annotation.studies import lock_study

_PAGE_SIZE = 2000


@transaction.atomic
def delete_study(study: Study, *, confirmation: str) -> None:
    """`confirmation` is the study's short name, as the person who asks for this typed it."""
    if confirmation.strip() != study.slug:
        raise UserError(f"Nothing was deleted. To confirm, type the study’s short name: {study.slug}")
    lock_study(study)
    _refuse_during_jobs(study, [Job.State.RUNNING])
    audit.record(study, "deleted the study", f"with {study.ratings.count():,} ratings")
    # Django holds all that one delete() reaches in memory, so the large tables go first, in pages.
    _delete_in_pages(study.ratings.all())
    _delete_in_pages(Assignment.objects.filter(rater__study=study))
    _delete_in_pages(study.items.all())
    study.delete()


@transaction.atomic
def delete_batch(study: Study, batch: Batch) -> None:
    """Take back the samples or a mistaken import, as long as no rater has seen one of its items."""
    lock_study(study)
    _refuse_during_jobs(study, [Job.State.RUNNING, Job.State.PAUSED])
    # With its places locked, no rater can be given one of its items between this look and the deletion.
    list(study.places.filter(item__batch=batch).select_for_update(of=("self",)).values_list("pk"))
    if (
        study.ratings.filter(item__batch=batch).exists()
        or Assignment.objects.filter(item__batch=batch).exists()
    ):
        raise UserError(
            f"The batch “{batch}” stays, since some of its items have been rated or shown to a rater."
        )
    if batch.raters.exists():
        raise UserError(f"The batch “{batch}” is assigned to raters. Take it from them first.")
    audit.record(study, "deleted a batch", f"{batch}, with {batch.items.count():,} items")
    _delete_in_pages(batch.items.all())
    batch.delete()


def _refuse_during_jobs(study: Study, states: list[str]) -> None:
    if job := study.jobs.filter(state__in=states).first():
        raise UserError(f"Nothing was deleted, since the job “{job}” is {job.state}. Cancel it first.")


def _delete_in_pages(rows: QuerySet[Any]) -> None:
    while keys := list(rows.values_list("pk", flat=True)[:_PAGE_SIZE]):
        rows.model.objects.filter(pk__in=keys).only("pk").delete()
