import pytest
from django.core.management import CommandError

from generation.training.cards import read_card
from generation.training.steering import SteeredModel
from tests.support.planted import arguments, train

pytestmark = pytest.mark.models
PROMPT = [{"role": "user", "content": "the town has a plan"}]


@pytest.fixture
def model(steering_folder):
    return SteeredModel(steering_folder)


def hooks(model):
    return [hook for block in model._loaded[0].blocks for hook in block._forward_hooks.values()]


@pytest.mark.parametrize("temperature", [0, 0.9])
def test_at_zero_the_output_is_the_unsteered_one(temperature, model, tiny):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model.reply(PROMPT, 5, max_tokens=3)
    tokenizer, plain = (
        AutoTokenizer.from_pretrained(tiny("chat")),
        AutoModelForCausalLM.from_pretrained(tiny("chat")),
    )
    prompt = tokenizer(PROMPT[0]["content"], return_tensors="pt")["input_ids"]
    torch.manual_seed(3)
    tokens = plain.generate(
        prompt, max_new_tokens=20, do_sample=bool(temperature), temperature=temperature or None
    )
    expected = tokenizer.decode(tokens[0, prompt.shape[1] :], skip_special_tokens=True)
    assert len(expected.split()) > 3
    assert model.reply(PROMPT, 0, max_tokens=20, temperature=temperature, seed=3)[0] == expected
    assert model.reply(PROMPT, 5, max_tokens=20, temperature=temperature, seed=3)[0] != expected


def test_the_sign_of_the_strength_picks_the_class(model):
    towards, away = (
        model.reply(PROMPT, strength, max_tokens=100, temperature=0.1)[0].split() for strength in (5, -5)
    )
    assert towards.count("bright") > 5 * towards.count("dull")
    assert away.count("dull") > 5 * away.count("bright")


def test_no_hook_outlives_its_run_even_if_it_fails(model, monkeypatch):
    model.reply(PROMPT, 1, max_tokens=2)
    model._loaded[0].activations(["the town"], [1, 2], 16)
    assert hooks(model) == []

    def fail(**_):
        assert len(hooks(model)) == 3
        raise RuntimeError("out of memory")

    monkeypatch.setattr(model._loaded[0].model, "generate", fail)
    with pytest.raises(RuntimeError, match="out of memory"):
        model.reply(PROMPT, 1, max_tokens=2)
    assert hooks(model) == []


def test_a_vector_is_the_difference_of_mean_activations(tiny, tmp_path):
    import torch
    from safetensors.torch import load_file
    from transformers import AutoModel, AutoTokenizer

    rows = [
        row | {"text": row["text"] + " park" * (at % 5), "split": "train" if at < 30 else "test"}
        for at, row in enumerate(arguments(42))
    ]
    train("steering", rows, tmp_path / "model", "--base", tiny("chat"), "--layers", 2)
    tokenizer, plain = AutoTokenizer.from_pretrained(tiny("chat")), AutoModel.from_pretrained(tiny("chat"))
    expected = torch.zeros(32)
    for row in rows[:30]:
        tokens = tokenizer("<s> " + row["text"], add_special_tokens=False, return_tensors="pt")["input_ids"]
        states = plain(tokens, output_hidden_states=True).hidden_states[2]
        expected += states[0, 1:].mean(0).detach() * (1 if row["effective"] else -1) / 15
    torch.testing.assert_close(load_file(tmp_path / "model/vectors.safetensors"), {"2": expected})


def test_the_card_checks_the_direction_on_other_debates(steering_folder):
    (scores,) = read_card(steering_folder).scores.values()
    assert [(row["layer"], row["AUC"]) for row in scores] == [(1, 1), (2, 1), (3, 1)]


def test_it_resumes_from_saved_activations(steering_folder, tiny, tmp_path, monkeypatch):
    from generation.training.networks.steerable import Steerable

    read, sizes = Steerable.activations, []

    def interrupted_once(self, texts, *rest):
        sizes.append(len(texts))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return read(self, texts, *rest)

    monkeypatch.setattr(Steerable, "activations", interrupted_once)
    command = "steering", arguments(), tmp_path / "model", "--base", tiny("chat")
    with pytest.raises(CommandError, match="Interrupted"):
        train(*command)
    assert train(*command).sha256 == read_card(steering_folder).sha256
    assert sizes == [64, 56, 56]


def test_a_layer_that_the_model_lacks_is_refused(tiny, tmp_path):
    with pytest.raises(CommandError, match="has the layers 1 to 4"):
        train("steering", arguments(), tmp_path / "model", "--base", tiny("chat"), "--layers", "4,5")
