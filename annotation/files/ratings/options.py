"""The options that settle how a ratings file is read, shared by every command and page that reads one."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from annotation.protocol.questions import Level

FORMS = {
    "long": "the long form (a row for each answer)",
    "rows": "a row for each rating and a column for each question",
    "wide": "the wide form (a row for each item and a column for each rater)",
    "survey": "a survey (a row for each response)",
    "mturk": "MTurk batch results",
    "qualtrics": "a Qualtrics export",
    "google-forms": "a Google Forms export",
    "label-studio": "a Label Studio export",
}


@dataclass(frozen=True)
class RatingOptions:
    form: str | None = None
    # Who gave the ratings that do not say so themselves. By default, people.
    kind: str | None = None
    drop_invalid: bool = False
    # The level of measurement, where there is no protocol.
    level: Level | None = None
    item_column: str | None = None
    rater_column: str | None = None
    # Each is COLUMN, COLUMN=QUESTION or COLUMN=QUESTION:SYSTEM, and COLUMN may hold a *.
    answer_columns: Sequence[str] = ()
    ignore_columns: Sequence[str] = ()
    question: str | None = None
    system: str | None = None
    ignore_raters: Sequence[str] = ()
    # A later answer corrects an earlier one, as on the rating page.
    keep: str = "last"
    # What the comma in 1,000 is: "decimal" or "thousands". By default the file has to show it.
    comma: str | None = None
    keep_unfinished: bool = False
    keep_worker_ids: bool = False
    sheet: str | None = None
    encoding: str | None = None


def add_table_options(parser: Any) -> None:
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook to read")
    parser.add_argument("--encoding", metavar="NAME", help="the file's encoding, where it is not recognised")


def add_rating_options(parser: ArgumentParser) -> None:
    """Add every option but --level, which only a command without a protocol has."""
    group = parser.add_argument_group("reading the ratings file")
    add = group.add_argument
    add("--kind", choices=["human", "model"], help="who rated, where the file does not say (default: human)")
    add("--drop-invalid", action="store_true", help="leave out values that are not allowed, and go on")
    add("--form", choices=list(FORMS), help="the file's form (default: recognised from the file)")
    add("--item-column", metavar="COLUMN", help="the column that names the item")
    add("--rater-column", metavar="COLUMN", help="the column that names the rater")
    add(
        "--answer-column",
        dest="answer_columns",
        action="append",
        metavar="COLUMN[=QUESTION[:SYSTEM]]",
        help="read only this column's answers; may be repeated, and * matches any text",
    )
    add(
        "--ignore-column",
        dest="ignore_columns",
        action="append",
        metavar="COLUMN",
        help="leave this column out; may be repeated, and * matches any text",
    )
    add("--question", metavar="KEY", help="the question that was answered, where the file does not say")
    add("--system", metavar="NAME", help="the system that was rated, where the file does not say")
    add(
        "--ignore-rater",
        dest="ignore_raters",
        action="append",
        metavar="NAME",
        help="leave this rater out; may be repeated, and * matches any text",
    )
    add(
        "--keep",
        choices=["first", "last"],
        help="which of a rater's repeated answers counts (default: last)",
    )
    add("--comma", choices=["decimal", "thousands"], help="what the comma in a number such as 1,000 is")
    add("--keep-unfinished", action="store_true", help="also read unfinished responses and rejected work")
    add("--keep-worker-ids", action="store_true", help="name crowd workers by platform id, not by pseudonym")
    add_table_options(group)


def rating_options(parsed: Mapping[str, Any]) -> RatingOptions:
    """The options among a command's parsed arguments."""
    names = [field.name for field in fields(RatingOptions)]
    return RatingOptions(**{name: parsed[name] for name in names if parsed.get(name)})
