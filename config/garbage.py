"""Tuning of Python's garbage collector."""

import atexit
import gc


def collect_less_often() -> None:
    """By default it goes over Django's long-lived objects again and again, and once more at the exit."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
