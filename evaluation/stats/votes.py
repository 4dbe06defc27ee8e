"""What a unit's raters say together."""

import numpy as np

from evaluation.stats.figure import Floats
from evaluation.stats.grouping import group_means, group_sums
from evaluation.stats.ratings import Ratings


def majority(ratings: Ratings) -> Floats:
    """Per unit, the value that more than half of its raters gave; NaN where there is none."""
    unit, code, times = ratings.tally
    wins = 2 * times > ratings.unit_size[unit]
    result = np.full(ratings.units, np.nan)
    result[unit[wins]] = ratings.values[code[wins]]
    return result


def plurality(ratings: Ratings) -> Floats:
    """Per unit, the most frequent value. Among equals, that of the lowest-numbered rater."""
    times = ratings.tally.times[ratings.tally_row]
    order = np.lexsort((ratings.rater, -times, ratings.unit))
    return np.asarray(ratings.value[order[np.cumsum(ratings.unit_size) - ratings.unit_size]])


def mean_of_others(ratings: Ratings) -> Floats:
    """Per rating, the mean of the unit's other ratings. Every unit needs two."""
    others = group_sums(ratings.unit, ratings.value)[ratings.unit] - ratings.value
    return others / (ratings.unit_size - 1)[ratings.unit]


def disagreement(ratings: Ratings, nominal: bool) -> Floats:
    """Per rating, its mean distance from the unit's others, where chance alone would give 1.

    The mean over all ratings is one minus nominal or interval alpha. Every unit needs two
    ratings, and the values must vary.
    """
    size, n = ratings.unit_size[ratings.unit], len(ratings.value)
    if nominal:
        unequal = (size - ratings.tally.times[ratings.tally_row]) / (size - 1)
        by_chance = (n**2 - (np.bincount(ratings.code) ** 2).sum()) / (n * (n - 1))
        return np.asarray(unequal / by_chance)
    squares = (ratings.value - group_means(ratings.unit, ratings.value)[ratings.unit]) ** 2
    distance = (size * squares + group_sums(ratings.unit, squares)[ratings.unit]) / (size - 1)
    return np.asarray(distance / (2 * ratings.value.var(ddof=1)))
