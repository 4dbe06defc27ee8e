"""The tidy form of ratings: one row an answer. Every statistic and export reads it."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class AnswerRow(NamedTuple):
    item: str
    rater: str
    question: str
    system: str
    # An int, float, str or list of str; None unless the outcome is "answered".
    value: Any
    cohort: str = ""
    outcome: str = "answered"
    kind: str = "human"
    status: str = "counted"
    # Where the rated or picked candidate was shown, counting from 1.
    position: int | None = None
    repeat: int = 1
    seconds: float | None = None
    submitted_at: datetime | None = None
    batch: str = ""
    protocol_version: int | None = None


def to_frame(rows: Iterable[AnswerRow]) -> "pd.DataFrame":
    """A frame with AnswerRow's columns. Text and values keep their Python types."""
    import pandas as pd

    columns: list[list[Any]] = [[] for _ in AnswerRow._fields]
    appends = [column.append for column in columns]
    for row in rows:
        for append, cell in zip(appends, row, strict=True):
            append(cell)
    del appends  # so that each list is freed once its column is built
    numeric = {"position": float, "repeat": int, "seconds": float, "protocol_version": float}
    return pd.DataFrame(
        {name: pd.Series(columns.pop(0), dtype=numeric.get(name, object)) for name in AnswerRow._fields},
        copy=False,
    )
