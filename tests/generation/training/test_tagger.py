import csv
import io
import json
import random

import numpy as np
import pytest
from django.core.management import CommandError

from generation.training.cards import read_card
from generation.training.masking import mask, read_keywords, topic_keywords
from generation.training.tagger import Tagger
from generation.training.thresholds import best_f1_threshold, f1, macro_f1
from tests.support.builders import run_command
from tests.support.planted import QUICK, filler, tagged_texts, train, write_rows

HELD_OUT, TEST = "Positive-class F1 on held-out rows", "Positive-class F1 on test rows"


def tag(rows, folder, tmp_path, *options):
    out, _ = run_command(
        "tag", write_rows(tmp_path / "new.csv", rows), "--tagger", folder, "--text", "text", *options
    )
    return list(csv.DictReader(io.StringIO(out)))


@pytest.mark.models
def test_it_tags_texts_that_it_has_not_seen(tagger_folder, tmp_path):
    rows = tagged_texts(60, seed=1)
    tagged = tag(rows, tagger_folder, tmp_path, "--prefix", "found ")
    assert [row["text"] for row in tagged] == [row["text"] for row in rows]
    for label in ("facts", "neuroticism"):
        assert sum(row[label] == row[f"found {label}"] for row in tagged) >= 58


@pytest.mark.models
def test_tag_keeps_rows_safe_and_replaces_a_column_of_the_same_name(tagger_folder, tmp_path, capsys):
    rows = [
        {"Facts": "x", "text": "=the old apple park road", "n": "-2"},
        {"Facts": "x", "text": " ", "n": "-x"},
    ]
    assert tag(rows, tagger_folder, tmp_path) == [
        {"text": "'=the old apple park road", "n": "-2", "facts": "1", "neuroticism": "0"},
        {"text": " ", "n": "'-x", "facts": "0", "neuroticism": "0"},
    ]
    assert "replace these columns" in capsys.readouterr().err


@pytest.mark.models
def test_the_folder_has_a_card_and_no_pickles(tagger_folder):
    assert {path.suffix for path in tagger_folder.rglob("*") if path.is_file()} == {
        ".json",
        ".md",
        ".safetensors",
    }
    card = read_card(tagger_folder)
    assert (card.data["rows"], card.settings["schedule"]["seed"]) == ({"train": 216, "validation": 24}, 0)
    assert card.scores[HELD_OUT][-1]["classifier"] > 0.95 > card.scores[HELD_OUT][-1]["always yes"]
    assert "| neuroticism |" in (tagger_folder / "README.md").read_text()


@pytest.mark.models
def test_a_test_file_is_scored_and_decides_nothing(tagger_folder, tiny, tmp_path):
    rows = [{"id": index, **row} for index, row in enumerate(tagged_texts())]
    wrong = [{**row, "id": f"t{row['id']}", "facts": 1 - row["facts"]} for row in rows[:40]]

    def only(rows, *columns):
        return [{name: row[name] for name in ("id", *columns)} for row in rows]

    labels = write_rows(tmp_path / "labels.csv", only(wrong + rows[::-1], "facts", "neuroticism"))
    test = write_rows(tmp_path / "test.csv", only(wrong, "text"))
    options = "--text", "text", "--labels", "facts,neuroticism", "--base", tiny("encoder"), "--epochs", 5
    card = train(
        "tagger", only(rows, "text"), tmp_path / "model", *options, *QUICK, "--join", labels, "--test", test
    )
    assert card.sha256 == read_card(tagger_folder).sha256
    assert card.scores[TEST][0]["classifier"] < 0.1 < 0.9 < card.scores[TEST][1]["classifier"]


@pytest.mark.models
def test_a_pair_is_read_and_masked_keywords_are_not(tiny, tmp_path):
    rng, rows = random.Random(0), []
    for index in range(200):
        turn, pet = ("apple", "stone")[index % 2], ("cats", "dogs")[index // 2 % 2]
        rows.append(
            {"turn": f"{turn} {filler(rng, 2)}", "text": f"{pet} {filler(rng, 4)}", "kinds": f"{turn}; {pet}"}
        )
    (tmp_path / "pets.txt").write_text("cat\nDog*\n")
    options = "--text", "text", "--pair", "turn", "--label-column", "kinds", "--mask", tmp_path / "pets.txt"
    card = train(
        "tagger", rows, tmp_path / "model", *options, "--base", tiny("encoder"), "--epochs", 4, *QUICK
    )
    scores = {row["label"]: row["classifier"] for row in card.scores[HELD_OUT]}
    assert scores["apple"] == 1
    assert scores["cats"] < 0.85
    tagged = tag(
        [{"turn": turn, "text": "cats has a old park"} for turn in ("apple the town", "stone the town")],
        tmp_path / "model",
        tmp_path,
    )
    assert [row["apple"] for row in tagged] == ["1", "0"]
    with pytest.raises(CommandError, match='no column "turn"'):
        tag([{"text": "cats"}], tmp_path / "model", tmp_path)


@pytest.mark.models
def test_two_voters_outvote_the_classifier(db, tiny, tmp_path):
    descriptions = write_rows(tmp_path / "about.csv", [{"label": "Facts", "description": "apple"}])
    models = (
        "--base",
        tiny("encoder"),
        "--embedding-model",
        tiny("encoder"),
        "--entailment-model",
        tiny("entailment"),
    )
    options = "--text", "text", "--labels", "facts,neuroticism", "--descriptions", descriptions, "--epochs", 3
    folder = tmp_path / "model"
    card = train("tagger", tagged_texts(), folder, *options, *models, *QUICK)
    assert card.settings["vote"]["descriptions"] == [["apple"], ["The speaker is worried or upset."]]
    facts = card.scores[HELD_OUT][0]
    assert min(facts["similarity"], facts["vote"]) > facts["always yes"]

    for entailment, similarity, expected in ((-99, -99, [1, 1]), (99, 99, [0, 0]), (-99, 99, [1, 0])):
        card.model["thresholds"] |= {"entailment": [entailment] * 2, "similarity": [similarity] * 2}
        (folder / "card.json").write_text(json.dumps(card.model_dump()))
        assert Tagger(folder).tag(["the old apple park has road"]) == [expected]
        assert Tagger(folder).tag(["the old apple park has road"], vote=False) == [[1, 0]]


def test_masking_takes_whole_words_and_phrases():
    keywords = read_keywords("topic.txt", b"# faith\nMosque\nislam*\nholy  war\n\n")
    text = "Mosques, Islamic law, a holy\nwar, a mosquito and warmosque"
    assert mask([text], keywords, r"\1") == [r"\1, \1 law, a \1, a mosquito and warmosque"]


def test_topic_keywords_are_those_typical_of_one_topic():
    texts = ["those cats purr"] * 5 + ["those dogs bark"] * 5 + ["those dogs purr once"]
    assert topic_keywords(texts, ["a"] * 5 + ["b"] * 6) == ["bark", "cats", "dogs"]


@pytest.mark.models
def test_f1_agrees_with_scikit_learn():
    from sklearn.metrics import f1_score

    rng = np.random.default_rng(0)
    for share in (0.2, 0.7, 1):
        truth, found = rng.random((2, 50)) < share
        assert f1(truth, found) == pytest.approx(f1_score(truth, found))
        assert macro_f1(truth, found) == pytest.approx(f1_score(truth, found, average="macro"))


@pytest.mark.models
def test_a_tuned_threshold_is_near_the_best_on_new_rows_whatever_the_scale():
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.15
    scores = 7 + (truth + rng.normal(size=len(truth))) / 100
    threshold = best_f1_threshold(truth[:600], scores[:600])
    best = max(f1(truth, scores >= cut) for cut in np.quantile(scores, np.linspace(0, 1, 100)))
    assert f1(truth, scores >= threshold) > best - 0.015
