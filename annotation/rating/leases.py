"""Taking, keeping and giving up places. Callers hold the rater's lock (`lock_rater`)."""

from datetime import datetime, timedelta
from typing import Any

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from annotation.models import Place, Rater

# The busiest queries of all, so they are SQL. The conditions are scalar subqueries rather than
# joins, which keeps the planner walking the free_places index in order and stopping at the first hit.
_OPEN_TO_RATER = """
    FROM annotation_place AS place
    WHERE place.study_id = %(study)s AND place.cohort {pools} AND place.holder_id IS NULL
      AND (SELECT 1 FROM annotation_assignment AS seen
           WHERE seen.rater_id = %(rater)s AND seen.item_id = place.item_id
             AND seen.state <> 'lapsed') IS NULL
      AND (SELECT 1 FROM annotation_rating AS rating
           WHERE rating.item_id = place.item_id AND rating.rater_id = %(rater)s LIMIT 1) IS NULL
      AND coalesce(
          (SELECT max(CASE WHEN named.rater_id = %(rater)s THEN 1 ELSE 0 END)
           FROM annotation_rater_batches AS named
           WHERE named.batch_id = (SELECT batch_id FROM annotation_item WHERE id = place.item_id)),
          (SELECT 0 FROM annotation_rater_batches WHERE rater_id = %(rater)s LIMIT 1),
          1) = 1
"""
_FIRST_FREE = (
    "SELECT place.round, place.shuffle, place.id, place.item_id"
    + _OPEN_TO_RATER.format(pools="= %(pool)s")
    + "ORDER BY place.round, place.shuffle LIMIT 1"
)
_ITEMS_LEFT = "SELECT count(DISTINCT place.item_id)" + _OPEN_TO_RATER.format(pools="IN ('', %(pool)s)")
_MANY_FREE = """
    SELECT 1 FROM annotation_place
    WHERE study_id = %(study)s AND cohort = %(pool)s AND holder_id IS NULL
    ORDER BY round, shuffle LIMIT 1 OFFSET 600
"""
_RELEASE_EXPIRED = """
    UPDATE annotation_place SET holder_id = NULL, lease_ends = NULL
    WHERE id IN (SELECT id FROM annotation_place WHERE study_id = %(study)s AND lease_ends < %(now)s {lock})
"""


def lock_rater(rater: Rater) -> None:
    """Make one rater's requests, such as a double click, take turns. Also rereads their exclusion."""
    row = Rater.objects.select_for_update(no_key=True).filter(pk=rater.pk).values_list("excluded_at")
    (rater.excluded_at,) = row.get()


def release_expired(study_id: int) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    _run(_RELEASE_EXPIRED.format(lock=_skip_locked()), study=study_id, now=now)


def lease_next_place(rater: Rater) -> int | None:
    """Lease the first place that is open to the rater, and give its item's key."""
    found = [_run(_FIRST_FREE + _skip_locked(), **_about(rater, pool)) for pool in _pools(rater)]
    if not any(found):
        return None
    _, _, place, item = min(row for row in found if row)
    Place.objects.filter(pk=place).update(holder=rater, lease_ends=_lease_end(rater))
    return int(item)


def has_free_place(rater: Rater) -> bool:
    return any(_run(_FIRST_FREE, **_about(rater, pool)) for pool in _pools(rater))


def items_left(rater: Rater, *, if_few: bool = False) -> int | None:
    """How many more items are open to the rater. With `if_few`, None where counting would be slow."""
    if if_few and any(_run(_MANY_FREE, **_about(rater, pool)) for pool in _pools(rater)):
        return None
    return int(_run(_ITEMS_LEFT, **_about(rater, rater.cohort))[0])


def renew_lease(rater: Rater, item_id: int) -> bool:
    """Keep the rater's place on an item, or take a free one there if theirs has gone."""
    return _hold(rater, item_id, _lease_end(rater)) is not None


def fill_place(rater: Rater, item_id: int) -> int | None:
    """Hold a place on the item for good, and give its key. None if others hold them all."""
    return _hold(rater, item_id, None)


def release_leases(rater: Rater, item_id: int | None = None) -> None:
    leased = Place.objects.filter(holder=rater, lease_ends__isnull=False)
    (leased if item_id is None else leased.filter(item=item_id)).update(holder=None, lease_ends=None)


def _hold(rater: Rater, item_id: int, until: datetime | None) -> int | None:
    places = Place.objects.select_for_update().filter(item=item_id).values_list("pk", flat=True)
    place = next(iter(places.filter(holder=rater)), None)
    if place is None:
        free = places.filter(Q(holder=None) | Q(lease_ends__lt=timezone.now()), cohort__in=["", rater.cohort])
        place = free.order_by("round").first()
    if place is not None:
        Place.objects.filter(pk=place).update(holder=rater, lease_ends=until)
    return place


def _pools(rater: Rater) -> list[str]:
    return ["", rater.cohort] if rater.cohort else [""]


def _about(rater: Rater, pool: str) -> dict[str, Any]:
    return {"study": rater.study_id, "rater": rater.pk, "pool": pool}


def _lease_end(rater: Rater) -> datetime:
    return timezone.now() + timedelta(minutes=rater.study.plan.lease_minutes)


def _skip_locked() -> str:
    # SQLite has one writer at a time, so there a transaction is lock enough.
    return " FOR UPDATE SKIP LOCKED" if connection.vendor == "postgresql" else ""


def _run(statement: str, **values: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchone() if cursor.description else None
