"""Importing items."""

from collections import defaultdict

from django.db import transaction

from annotation.files.item_columns import ItemOptions, read_item_table
from annotation.files.items import ItemFile, read_items
from annotation.files.problems import listing
from annotation.files.table import Table
from annotation.imports.summary import Imported, default_batch
from annotation.items import NewItem, new_among, store_items
from annotation.models import Candidate, Study


def import_items(
    study: Study,
    name: str,
    data: bytes,
    options: ItemOptions | None = None,
    *,
    batch: str | None = None,
    dry_run: bool = False,
) -> Imported:
    """Store a file's new items. The batch is `batch`, else the file's column, else the file's name."""
    options = options or ItemOptions()
    table = read_item_table(name, data, study.protocol, options)
    return import_item_table(study, table, options, batch=batch, dry_run=dry_run)


def import_item_table(
    study: Study, table: Table, options: ItemOptions, *, batch: str | None = None, dry_run: bool = False
) -> Imported:
    systems = list(Candidate.objects.filter(item__study=study).values_list("system", flat=True).distinct())
    cohorts = [*study.plan.cohort_names, *study.items.values_list("cohort", flat=True).distinct()]
    file = read_items(table, study.protocol, options, systems=systems, cohorts=cohorts)
    batches = defaultdict(list)
    for item in file.items:
        origin = table.where(item.row).capitalize()
        new = NewItem(item.id, item.cohort, item.fields, item.candidates, item.meta, origin=origin)
        batches[(batch or "").strip() or item.batch or default_batch(table.name)].append(new)
    if dry_run:
        added = sum(len(new_among(study, items)) for items in batches.values())
    else:
        with transaction.atomic():
            added = sum(store_items(study, name, items).added for name, items in batches.items())
    how = [*file.how, f"Batch: {listing(batches)}."]
    warnings = file.warnings + _surprises(study, file, systems)
    return Imported("item", added, len(file.items) - added, dry_run=dry_run, how=how, warnings=warnings)


def _surprises(study: Study, file: ItemFile, systems: list[str]) -> list[str]:
    """Names that the study has not seen, where a slip in a header or a cell would split its results."""
    warnings = []
    if systems and (new := [name for name in file.systems if name not in systems]):
        warnings.append(f"New systems: {listing(new)}. Earlier items have {listing(sorted(systems))}.")
    planned = study.plan.cohort_names
    if planned and (unplanned := sorted({item.cohort for item in file.items} - {"", *planned})):
        warnings.append(f"The study's plan does not name these cohorts: {listing(unplanned)}.")
    return warnings
