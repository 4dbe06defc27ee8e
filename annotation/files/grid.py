"""Rows of text as a file holds them, and finding the header among them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

SAMPLE_ROWS = 60
PADDING = " \t\r\n\xa0\u2007\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass
class Grid:
    """What a format's reader hands over: the header, and the rows below it that are not blank."""

    format: str
    header: Row
    rows: list[Row]
    details: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unit: str = "row"
    nested: set[int] = field(default_factory=set)


def trim(text: str) -> str:
    """A name or an id without the padding, visible or not, that typing and pasting leave around it."""
    text = text.strip(PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def fold(name: str) -> str:
    """The form in which column names are compared: `Item ID`, `item_id` and `itemId` are one name."""
    return re.sub(r"[\s_-]+", "", trim(name)).casefold()


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in cells)


def count_expected(cells: Sequence[str], expect: Collection[str]) -> int:
    return len({fold(cell) for cell in cells if len(cell) < 300} & {fold(name) for name in expect})


def find_header(rows: Sequence[Row], expect: Collection[str]) -> int:
    """The index of the header among rows that are not blank. What stands above it is a title or a note."""
    sample = [[bool(cell.strip(PADDING)) for cell in row.cells] for row in rows[:SAMPLE_ROWS]]
    filled = [sum(flags) for flags in sample]
    widths = [len(flags) - flags[::-1].index(True) for flags in sample]

    # A title has fewer cells than the header, so a data row that holds an expected word is not taken for it.
    named = [
        (count_expected(rows[index].cells, expect), -index)
        for index in range(len(sample))
        if all(above < filled[index] or above == 1 for above in filled[:index])
    ]
    hits, index = max(named)
    if hits:
        return -index
    usual_width = sorted(widths)[(len(widths) * 3) // 4]
    for index, width in enumerate(widths):
        # Three names make a header even when rows run longer, which is then reported as their error.
        if (width >= usual_width and filled[index] * 2 >= width) or filled[index] >= 3:
            return index
    return 0


def split_header(format: str, rows: list[Row], expect: Collection[str]) -> Grid:
    index = find_header(rows, expect)
    details = [f"header in row {rows[index].number}"] if index else []
    return Grid(format, rows[index], rows[index + 1 :], details)
