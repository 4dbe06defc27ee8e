"""Agreement without a correction for chance, over the units with two or more ratings."""

import numpy as np

from evaluation.stats.clusters import share
from evaluation.stats.figure import Figure
from evaluation.stats.ratings import Ratings


def full_agreement(ratings: Ratings) -> Figure:
    """The share of units on which all raters gave the same answer."""
    if reason := ratings.why_no_overlap():
        return Figure(reason=reason)
    paired = ratings.pairable
    return share((np.bincount(paired.tally.unit) == 1).astype(np.float64), paired.unit_item)


def percent_agreement(ratings: Ratings) -> Figure:
    """The share of equal pairs among a unit's ratings, averaged over units."""
    if reason := ratings.why_no_overlap():
        return Figure(reason=reason)
    paired = ratings.pairable
    size = paired.unit_size
    return share(1 - paired.unequal_pairs() / (size * (size - 1)), paired.unit_item)
