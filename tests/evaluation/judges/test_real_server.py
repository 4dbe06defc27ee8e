"""Judging through llama.cpp. A model this small proves the plumbing; its scores mean nothing."""

import contextlib
import os
import shutil
import subprocess

import pytest

from annotation.models import Rating
from generation.models import ModelCall
from tests.support.builders import run_command
from tests.support.deployment import fetch, free_port, wait_for


@pytest.fixture
def llama_url():
    model, program = os.environ.get("JURYBOX_TEST_GGUF"), shutil.which("llama-server")
    if not (model and program):
        pytest.skip("set JURYBOX_TEST_GGUF to a chat model's file, and put llama-server on PATH")
    port = free_port()
    command = [
        program,
        "-m",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-t",
        "1",
        "-c",
        "4096",
        "-np",
        "1",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:

        def ready():
            assert server.poll() is None, "llama-server ended"
            with contextlib.suppress(OSError), fetch(f"http://127.0.0.1:{port}/health"):
                return True

        try:
            wait_for(ready, what="llama-server")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.mark.opt_in
def test_short_triplets_are_judged_by_a_real_model(llama_url, transactional_db):
    run_command("create_study", "s", "--template", "argument-triplets", "--sample")
    options = ["--limit", 3, "--concurrency", 1, "--temperature", 0.7, "--max-tokens", 400, "--weighted"]
    out, err = run_command("judge", "s", "--model", "local", "--base-url", llama_url, *options)
    assert out == "local: items 3, ratings 3, failures 0\n", err
    scores = [score for each in Rating.objects.all() for score in each.answers["effectiveness"].values()]
    assert len(scores) == 9
    assert all(1 <= score <= 5 for score in scores)
    assert any(score != round(score) for score in scores)
    calls = list(ModelCall.objects.order_by("pk"))
    assert all(call.input_tokens > 400 and not call.tokens_estimated for call in calls)
    assert calls[-1].cached_tokens > 300  # the rubric comes first, so the server reuses it
    print(err, [(each.feedback, each.answers) for each in Rating.objects.all()])
