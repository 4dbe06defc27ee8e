"""Telling a job how far the reading of a file has come."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
# Takes the share that is done, from 0 to 1. It may raise, to stop the reading.
Progress = Callable[[float], None]
STEP = 2000


def tracked(things: Iterable[T], count: int, progress: Progress | None) -> Iterator[T]:
    for index, thing in enumerate(things):
        if progress and not index % STEP:
            progress(index / count)
        yield thing
