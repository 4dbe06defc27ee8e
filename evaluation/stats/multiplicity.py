"""Corrections for making several tests."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from evaluation.stats.figure import ERROR_RATE, Floats, Mask


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm-adjusted p-values. A test that could not be made stays None and does not count."""
    made = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(made):
        highest = max(highest, min(1.0, (len(made) - rank) * p))
        adjusted[index] = highest
    return adjusted


def benjamini_yekutieli(p_values: Floats) -> Mask:
    """Which tests reject, at a false discovery rate of 5% under any dependence."""
    return np.asarray(stats.false_discovery_control(p_values, method="by")) <= ERROR_RATE
