"""Textbook cases, and degenerate ones, with the figures that the reference libraries give."""

import json

import numpy as np
import pytest

from evaluation.stats.alpha import alpha, sparse_alpha
from evaluation.stats.cohen import RaterPairs
from evaluation.stats.fleiss import fleiss_kappa
from evaluation.stats.gwet import gwet_ac
from evaluation.stats.icc import icc
from evaluation.stats.percent import full_agreement, percent_agreement
from evaluation.stats.ratings import NO_OVERLAP, ONE_RATER, ONE_VALUE, Ratings

FIVE_POINTS = np.arange(1.0, 6.0)
OURS = {
    "krippendorff nominal": lambda ratings: sparse_alpha(ratings, "nominal", 0),
    "krippendorff ordinal": lambda ratings: sparse_alpha(ratings, "ordinal", 0),
    "krippendorff interval": lambda ratings: sparse_alpha(ratings, "interval", 0),
    "krippendorff ordinal, value_domain 1..5": lambda ratings: alpha(ratings, "ordinal", 0),
    "sklearn unweighted, labels 1..5": lambda ratings: RaterPairs(ratings).mean_kappa(),
    "sklearn linear, labels 1..5": lambda ratings: RaterPairs(ratings).mean_kappa("linear"),
    "sklearn quadratic, labels 1..5": lambda ratings: RaterPairs(ratings).mean_kappa("quadratic"),
    "statsmodels fleiss": lambda ratings: fleiss_kappa(ratings, 0),
    "irrCAC AC1, categories 1..5": lambda ratings: gwet_ac(ratings, FIVE_POINTS, "identity", 0),
    "pingouin ICC(2,1)": lambda ratings: icc(ratings, "ICC(2,1)", 0),
}

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def reference(shared_data):
    return json.loads((shared_data / "statistics/reference.json").read_text())


def close(expected):
    return pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("compute", [alpha, sparse_alpha])
def test_alpha_at_four_levels(reference, compute):
    case = reference["krippendorff_alpha"]
    for level, result in case["values"].items():
        assert compute(Ratings.from_matrix(case["ratings"]), level).value == close(result["expected"])


def test_fleiss_kappa(reference):
    case = reference["fleiss_kappa"]
    matrix = [np.repeat(FIVE_POINTS, counts) for counts in case["category_counts"]]
    assert fleiss_kappa(Ratings.from_matrix(matrix)).value == close(case["expected"])


def test_six_forms_of_icc(reference):
    for form, result in reference["icc"]["values"].items():
        assert icc(Ratings.from_matrix(reference["icc"]["ratings"]), form).value == close(result["expected"])


def test_gwet_with_each_kind_of_weights(reference):
    ratings = Ratings.from_matrix(reference["gwet"]["ratings"])
    for weights, result in reference["gwet"]["values"].items():
        assert gwet_ac(ratings, FIVE_POINTS, weights).value == close(result["expected"])
    assert percent_agreement(ratings).value == close(reference["gwet"]["values"]["identity"]["pa"])


def test_cohen_kappa(reference):
    for case in reference["cohen_kappa"]:
        matrix = [cell for cell, times in np.ndenumerate(case["table"]) for _ in range(times)]
        for weights, result in case["values"].items():
            assert RaterPairs(Ratings.from_matrix(matrix)).mean_kappa(weights).value == close(
                result["expected"]
            )


@pytest.mark.parametrize(
    "name", ["perfect_agreement", "one_rater_constant", "one_disagreement_in_20", "unused_scale_point"]
)
def test_awkward_cases_that_have_a_figure(reference, name):
    case = reference["degenerate"][name]
    for oracle, compute in OURS.items():
        figure = compute(Ratings.from_matrix(case["ratings"]))
        assert figure.value == close(case["results"][oracle]["returns"]), oracle
        assert figure.low <= figure.value <= figure.high


@pytest.mark.parametrize(
    ("name", "reason"),
    [("all_one_value", ONE_VALUE), ("single_rater", ONE_RATER), ("no_overlap", NO_OVERLAP)],
)
def test_undefined_cases_say_why(reference, name, reason):
    ratings = Ratings.from_matrix(reference["degenerate"][name]["ratings"])
    for compute in OURS.values():
        assert (compute(ratings).value, compute(ratings).reason) == (None, reason)
    assert full_agreement(ratings).value == (1 if reason == ONE_VALUE else None)
