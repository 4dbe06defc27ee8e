"""Seeded simulations with lenient and harsh raters, in which the truth is known."""

import numpy as np
import pytest

from benchmarks import error_rates
from benchmarks.error_rates import DESIGNS, rate
from benchmarks.simulated_studies import Design
from evaluation.stats.power import Planner, Variances, variance_components

each_design = pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)


@each_design
@pytest.mark.parametrize(
    "trial", [error_rates.mean_is_covered, error_rates.share_is_covered, error_rates.strength_is_covered]
)
def test_intervals_cover_the_truth(trial, design):
    assert rate(trial, design, 300) >= 0.9


@pytest.mark.parametrize("trial", [error_rates.alpha_is_covered, error_rates.kappa_is_covered])
def test_agreement_intervals_cover_the_truth(trial):
    assert rate(trial, Design(), 200) >= 0.9


@each_design
@pytest.mark.parametrize("trial", [error_rates.systems_differ, error_rates.cohorts_differ])
def test_equals_are_seldom_found_to_differ(trial, design):
    assert rate(trial, design, 500) <= 0.065


@each_design
def test_the_detectable_difference_is_found_four_times_in_five(design):
    assert error_rates.detectable_is_found(400, design) == pytest.approx(0.8, abs=0.06)


def test_looking_after_every_item_seldom_settles_wrongly():
    assert rate(error_rates.settles_wrongly, Design(items=40), 1000) <= 0.05


def test_a_pilots_variances_are_recovered():
    rng, design = np.random.default_rng(0), Design(items=5000, raters=500)
    item, rater = design.assign(rng)
    found = variance_components(design.scores(rng, item, rater)[:, 0], item, rater)
    assert (found.item, found.rater, found.noise) == pytest.approx((0.49, 0.25, 0.49), rel=0.15)


def test_the_items_needed_are_the_fewest_that_do():
    planner = Planner(Variances(item=0.5, rater=0, noise=1.5), 3, seed=0)
    items, raters = planner.needed(0.2, raters=3)
    assert planner.detectable(items, raters) <= 0.2 < planner.detectable(items - 1, raters)
    assert items == pytest.approx((2.8 / 0.2) ** 2, rel=0.06)


def test_raters_with_tastes_call_for_more_raters():
    planner = Planner(Variances(item=0.2, rater=0.2, noise=1), 3, seed=0)
    assert planner.detectable(10**6, 10) > 0.2
    items, raters = planner.needed(0.2, raters=10)
    assert raters > 10 and planner.detectable(items, raters) <= 0.2
