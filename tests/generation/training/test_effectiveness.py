import random

import pytest

from generation.training.cards import read_card
from generation.training.effectiveness import EffectivenessClassifier
from tests.support.planted import filler

pytestmark = pytest.mark.models


def test_it_beats_both_baselines_on_other_debates(effectiveness_folder):
    scores = {
        row["model"]: row
        for row in read_card(effectiveness_folder).scores["On 24 test texts from other debates"]
    }
    assert scores["classifier"]["macro F1"] > 0.9
    assert scores["length alone"]["low"] < scores["length alone"]["macro F1"] < scores["length alone"]["high"]
    assert scores["majority class"]["high"] < 0.5 == scores["majority class"]["AUC"]


def test_the_end_of_a_long_text_counts(effectiveness_folder):
    start = filler(random.Random(1), 100) + " "
    texts = [start + "bright " * 12, start + "dull " * 12, " "]
    classifier = EffectivenessClassifier(effectiveness_folder)
    effective, ineffective, empty = classifier.probabilities(texts)
    assert (effective > 0.5 > ineffective, empty) == (True, None)
    assert classifier.probabilities(texts[:1]) == [pytest.approx(effective, abs=1e-5)]
