"""Telling a job how far the reading of a file has come."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
# Takes the share that is done, from 0 to 1. It may raise, to stop the reading.
Progress = Callable[[float], None]
STEP = 2000


def tracked(things: Sequence[T], progress: Progress | None) -> Iterator[T]:
    for start in range(0, len(things), STEP):
        if progress:
            progress(start / len(things))
        yield from things[start : start + STEP]
