"""Plain SQL for the few queries that every rating makes.

Building a query through the ORM costs several times as much as running it, and a rating and the
next page take about twenty.
"""

from functools import cache
from typing import Any

from django.db import connection, models


def run(statement: str, **values: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []


def load(kinds: tuple[type[models.Model], ...], tables: str, **values: Any) -> list[list[Any]]:
    """For each row, an object of each kind. `tables` follows FROM, and aliases each by its model's name."""
    columns = ", ".join(_columns(kind) for kind in kinds)
    return [_objects(kinds, iter(row)) for row in run(f"SELECT {columns} FROM {tables}", **values)]


def moment(time: Any) -> Any:
    return connection.ops.adapt_datetimefield_value(time)


def on_postgresql(clause: str) -> str:
    """For row locks, which SQLite has no need of: it has one writer at a time."""
    return clause if connection.vendor == "postgresql" else ""


def _objects(kinds: tuple[type[models.Model], ...], cells: Any) -> list[Any]:
    objects = []
    for kind in kinds:
        values = []
        for column, converters in _converters(kind):
            value = next(cells)
            for convert in converters:
                value = convert(value, column, connection)
            values.append(value)
        objects.append(kind.from_db(connection.alias, (), values))
    return objects


@cache
def _columns(kind: type[models.Model]) -> str:
    return ", ".join(f'{kind._meta.model_name}."{field.column}"' for field in kind._meta.concrete_fields)


@cache
def _converters(kind: type[models.Model]) -> list[tuple[Any, list[Any]]]:
    """What the ORM would apply to each column, such as parsing JSON."""
    columns = [field.cached_col for field in kind._meta.concrete_fields]
    return [
        (each, connection.ops.get_db_converters(each) + each.get_db_converters(connection))
        for each in columns
    ]
