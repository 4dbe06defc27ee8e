"""Cloning a study, to run it again or with changes."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.items import NewItem, store_items
from annotation.models import Batch, Check, Item, Study
from annotation.protocol import parse_protocol
from annotation.studies import change_plan, create_study


@transaction.atomic
def clone_study(
    study: Study, slug: str, *, title: str = "", owner: User | None = None, with_items: bool = False
) -> Study:
    """A draft with the same protocol and plan, but none of the raters, ratings or members."""
    protocol = parse_protocol(study.protocol.model_dump() | {"title": title or study.title})
    clone = create_study(slug, protocol, owner=owner, status=Study.Status.DRAFT)
    # The clone gets completion codes of its own, so that one study's cannot be handed in for the other.
    platform = study.plan.platform.model_dump(mode="json", exclude={"codes"})
    change_plan(clone, **study.plan_data | {"platform": platform})
    for batch in study.batches.order_by("pk") if with_items else ():
        for role in Item.Role.values:
            store_items(clone, batch.name, _copied_items(batch, role), role=role)
    for check in Check.objects.filter(item__study=study).select_related("item") if with_items else ():
        if item := clone.items.filter(external_id=check.item.external_id).first():
            Check.objects.create(item=item, accepted=check.accepted, explanation=check.explanation)
    return clone


def _copied_items(batch: Batch, role: str) -> list[NewItem]:
    items = batch.items.filter(role=role, rateable=True).order_by("pk").prefetch_related("candidates")
    return [
        NewItem(
            item.external_id,
            item.cohort,
            item.fields,
            candidates={each.system: each.content for each in item.candidates.all()},
            meta=item.meta,
            provenance={each.system: each.provenance for each in item.candidates.all()},
        )
        for item in items.iterator(chunk_size=2000)
    ]
