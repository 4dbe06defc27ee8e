"""An answer's cell as other tools spell it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from annotation.files.grid import trim
from annotation.files.names import bare
from annotation.protocol import InvalidAnswer, Question
from annotation.protocol.questions import Multi, Value
from annotation.protocol.values import read_number, read_option

MISSING_MARKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—", "."})
LABELLED_NUMBER = re.compile(r"([+-]?\d{1,3})\s*(?:[-–—:=.)]\s*|\()[^\W\d].*", re.DOTALL)
SPACED_NUMBER = re.compile(r"[+\-−]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?")
# Longer runs of digits are ids, which a float cannot tell apart.
LARGEST_NUMBER = 1e15
BOOLEANS = {"true": "yes", "false": "no"}


def is_missing(text: str) -> bool:
    return text.lower() in MISSING_MARKS


@lru_cache(maxsize=4096)
def number_in(text: str) -> float | None:
    """The number in "4", "4,0", "4 000" or "4 - Good"."""
    text = text if text.isascii() else bare(text)
    text = text.replace(" ", "") if SPACED_NUMBER.fullmatch(text) else text
    labelled = LABELLED_NUMBER.fullmatch(text)
    try:
        number = read_number(labelled[1] if labelled else text)
    except InvalidAnswer:
        return None
    return number if abs(number) < LARGEST_NUMBER else None


def read_value(question: Question, text: str, systems: Sequence[str], *, fractional: bool) -> Value:
    """The question's own reading of a cell, else that of a spelling that survey tools use."""
    try:
        return question.read_value(text, systems, fractional=fractional)
    except InvalidAnswer as error:
        try:
            return question.read_value(_respelled(question, trim(text)), systems, fractional=fractional)
        except InvalidAnswer:
            raise error from None


def split_list(text: str) -> list[str]:
    separator = next((each for each in "|;>" if each in text), ",")
    return [trim(part) for part in text.split(separator) if part.strip()]


def _respelled(question: Question, text: str) -> object:
    if question.type in ("scale", "slider"):
        number = number_in(text)
        return text if number is None else number
    if question.type == "choice":
        by_label = {bare(label): option for option, label in question.labels.items()}
        by_label |= {bare(option): option for option in question.options}
        number = number_in(text)
        return by_label.get(bare(text)) or BOOLEANS.get(text.lower()) or (text if number is None else number)
    if text.startswith("[") or question.type in ("pick", "text"):
        return text
    if question.type == "multi":
        return _split_options(question, text)
    return split_list(text) if question.type == "rank" else text.splitlines()


def _split_options(question: Multi, text: str) -> list[str]:
    """Split "a, b" into options, which may hold commas themselves."""
    parts = re.split(r"([,;|]\s*)", text)
    chosen, start = [], 0
    while start < len(parts):
        for end in range(min(len(parts), start + 19), start, -2):
            try:
                chosen.append(read_option("".join(parts[start:end]), question.options))
            except InvalidAnswer:
                continue
            start = end + 1
            break
        else:
            return [text]
    return chosen
