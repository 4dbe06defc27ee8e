"""Fleiss' kappa, in Gwet's form for units with different numbers of raters."""

import numpy as np

from evaluation.stats.bootstrap import ItemBootstrap
from evaluation.stats.figure import Figure, Floats
from evaluation.stats.ratings import Ratings


def fleiss_kappa(ratings: Ratings, seed: int | None = None) -> Figure:
    if reason := ratings.why_no_agreement():
        return Figure(reason=reason)

    def statistic(unequal: Floats, paired: Floats, shares: Floats) -> Floats:
        by_chance = 1 - ((shares / shares.sum(axis=0)) ** 2).sum(axis=0)
        return np.asarray(1 - unequal / paired / by_chance)

    bootstrap = ItemBootstrap(ratings.items, seed)
    size, item = ratings.unit_size, ratings.unit_item
    unit, code, times = ratings.tally
    return bootstrap.figure(
        statistic,
        bootstrap.total(item, ratings.unequal_pairs() / np.maximum(size * (size - 1), 1)),
        bootstrap.total(item, size > 1),
        bootstrap.totals(item[unit], code, times / size[unit], len(ratings.values)),
    )
