"""Seeding, early stopping, resuming, and what may be written where."""

import json
import random

import pytest
from django.core.management import CommandError
from filelock import FileLock

from generation.training.cards import read_card
from tests.support.builders import run_command
from tests.support.planted import QUICK, tagged_texts, train, write_rows

pytestmark = pytest.mark.models


@pytest.fixture
def options(tiny):
    return "--text", "text", "--labels", "facts,neuroticism", "--base", tiny("encoder"), "--epochs", 5, *QUICK


def interrupt_after(monkeypatch, share):
    def set_progress(_, done):
        if done > share:
            raise KeyboardInterrupt

    monkeypatch.setattr("generation.training.networks.fitting.Network.set_progress", set_progress)


def test_a_resumed_run_ends_with_the_same_weights(tagger_folder, options, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "model"
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="Interrupted"):
        interrupt_after(patch, 0.5)
        train("tagger", tagged_texts(), folder, *options)
    with pytest.raises(CommandError, match="finishes one whose training was interrupted"):
        run_command("tag", folder.with_suffix(".csv"), "--tagger", folder, "--text", "text")
    with pytest.raises(CommandError, match="interrupted run with other data or settings"):
        train("tagger", tagged_texts(seed=1), folder, *options)
    (folder / "unfinished/classifier/checkpoint-999").mkdir()  # as a kill in mid-save leaves it
    capsys.readouterr()

    card = train("tagger", tagged_texts(), folder, *options)
    out, err = capsys.readouterr()
    assert "resuming after epoch 2" in err
    assert "epoch 1," not in err
    assert not out
    assert card.sha256 == read_card(tagger_folder).sha256
    assert not (folder / "unfinished").exists()


def test_another_seed_gives_other_weights(tagger_folder, options, tmp_path):
    assert (
        train("tagger", tagged_texts(), tmp_path / "model", *options, "--seed", 1).sha256
        != read_card(tagger_folder).sha256
    )


def test_it_stops_early_on_noise_and_keeps_the_best_epoch(options, tmp_path):
    rng = random.Random(0)
    rows = [{**row, "facts": rng.randrange(2), "neuroticism": rng.randrange(2)} for row in tagged_texts(100)]
    epochs = train("tagger", rows, tmp_path / "model", *options, "--epochs", 50).scores["Epochs"]
    assert len(epochs) < 50
    assert [row["kept"] for row in epochs[-3:]] == ["yes", None, None]


def test_a_finished_folder_is_never_overwritten(tagger_folder, options, capsys):
    before, file = read_card(tagger_folder), tagger_folder.with_suffix(".csv")
    out, _ = run_command("train", "tagger", file, "--output", tagger_folder, *options)
    assert "already holds this model" in capsys.readouterr().err
    assert "| (mean)" in out
    with pytest.raises(CommandError, match="other data or settings"):
        run_command("train", "tagger", file, "--output", tagger_folder, *options, "--seed", 1)
    assert read_card(tagger_folder) == before


def test_a_folder_with_other_files_or_another_run_is_left_alone(options, tmp_path):
    file = write_rows(tmp_path / "rows.csv", tagged_texts())
    with pytest.raises(CommandError, match="not an empty folder"):
        run_command("train", "tagger", file, "--output", tmp_path, *options)
    (tmp_path / "busy/unfinished").mkdir(parents=True)
    with FileLock(tmp_path / "busy/unfinished/lock"), pytest.raises(CommandError, match="Another process"):
        run_command("train", "tagger", file, "--output", tmp_path / "busy", *options)


@pytest.mark.parametrize(("base", "message"), [("t5", "no text encoder"), (None, "could not be loaded")])
def test_an_unfit_base_leaves_nothing_behind(base, message, tiny, options, tmp_path):
    with pytest.raises(CommandError, match=message):
        train(
            "tagger", tagged_texts(), tmp_path / "model", *options, "--base", tiny(base) if base else tmp_path
        )
    assert not (tmp_path / "model").exists()


def test_a_wrong_newer_or_damaged_folder_is_refused(steering_folder, tagger_folder, tmp_path):
    def tag(folder):
        run_command("tag", tagger_folder.with_suffix(".csv"), "--tagger", folder, "--text", "text")

    with pytest.raises(CommandError, match="made by `train steering`"):
        tag(steering_folder)
    card = read_card(tagger_folder).model_dump()
    for text, message in (
        (json.dumps(card | {"format": 2}), "newer Jurybox"),
        ("{", "damaged"),
        (json.dumps(card), "could not be loaded"),
    ):
        (tmp_path / "card.json").write_text(text)
        with pytest.raises(CommandError, match=message):
            tag(tmp_path)
