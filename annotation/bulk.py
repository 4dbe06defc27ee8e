"""Inserting and deleting many rows at once, several times faster than the ORM does."""

import io
import json
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import connection, models

_CHUNK = 2000


def insert_rows(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert rows of values for `fields`. No defaults are filled in, and no keys come back."""
    described = [next(each for each in model._meta.concrete_fields if each.name == name) for name in fields]
    table = connection.ops.quote_name(model._meta.db_table)
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in described)
    prepared = ([_prepare(field, value) for field, value in zip(described, row, strict=True)] for row in rows)
    with connection.cursor() as cursor:
        while chunk := list(islice(prepared, _CHUNK)):
            if connection.vendor == "postgresql":
                text = "".join(",".join(map(_csv_cell, row)) + "\n" for row in chunk)
                with connection.wrap_database_errors:
                    cursor.copy_expert(f"COPY {table} ({columns}) FROM STDIN (FORMAT csv)", io.StringIO(text))
            else:
                marks = ", ".join(["%s"] * len(fields))
                cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", chunk)


def _prepare(field: "models.Field[Any, Any]", value: Any) -> Any:
    if value is None and field.null:
        return None
    if isinstance(field, models.DecimalField):
        return str(value)
    if isinstance(field, models.JSONField):
        return json.dumps(value)
    if isinstance(field, models.DateTimeField):
        return connection.ops.adapt_datetimefield_value(value)
    return value


def _csv_cell(value: Any) -> str:
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    # COPY reads an empty unquoted cell as NULL, and an empty quoted one as "".
    return "" if value is None else '"' + str(value).replace('"', '""') + '"'


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """As `delete()`, with one statement for each table and no row loaded.

    Rows that restrict the deletion are left to the database, which refuses it at the commit.
    """
    meta, keys = rows.model._meta, rows.order_by().values("pk")
    for link in meta.get_fields(include_hidden=True):
        if isinstance(link, models.ManyToOneRel):
            model: Any = link.related_model
            linked = model._base_manager.filter(**{f"{link.field.name}__in": keys})
            if link.on_delete is models.CASCADE:
                delete_rows(linked)
            elif link.on_delete is models.SET_NULL:
                linked.update(**{link.field.name: None})
    selection, values = keys.query.sql_with_params()
    table, key = map(connection.ops.quote_name, (meta.db_table, str(meta.pk.column)))
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({selection})", values)


def refresh_statistics(*changed: type[models.Model]) -> None:
    """After many rows were added, so that PostgreSQL does not plan for the tables as they were."""
    if connection.vendor == "postgresql":
        tables = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in changed)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")
