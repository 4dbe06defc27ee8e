"""Ids and names that come from cells."""

from collections.abc import Iterable

from annotation.errors import UserError
from annotation.files.grid import trim
from annotation.files.limits import MAX_NAME_CHARACTERS
from annotation.files.problems import quote

MAX_COHORT_CHARACTERS = 100


def read_name(text: str, what: str, *, limit: int = MAX_NAME_CHARACTERS, required: bool = True) -> str:
    name = trim(text)
    if required and not name:
        raise UserError(f"the {what} is empty")
    if len(name) > limit:
        raise UserError(f"the {what} {quote(name, 30)} is longer than {limit} characters")
    return name


class Spellings(dict[str, str]):
    """Gives one spelling to names that differ only in letter case: a known one, else the first seen."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        super().__init__({name: name for name in known})
        self._by_folded: dict[str, str] = {}
        for name in self:
            self._by_folded.setdefault(name.casefold(), name)

    def __missing__(self, name: str) -> str:
        self[name] = self._by_folded.setdefault(name.casefold(), name)
        return self[name]
