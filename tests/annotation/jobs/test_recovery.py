"""Real processes, killed with SIGKILL. A kill is followed by a real lease running out."""

import json
import signal
import threading
import time
from collections import Counter

import pytest

from tests.support.deployment import wait_for
from tests.support.model_server import prompt_of

RATINGS, CONCURRENCY, BEFORE_KILL = 24, 4, 8
JUDGE = ["judge", "s", "--model", "m", "--repeats", 2, "--concurrency", CONCURRENCY]


@pytest.fixture
def site(deployment, model_server):
    """A study of 12 items, and a server that holds its replies after the first few."""
    deployment.env["OPENAI_BASE_URL"] = model_server.url
    deployment.run("create_study", "s", "--template", "argument-triplets", "--sample")
    answer, deployment.released = model_server.respond, threading.Event()
    model_server.script(*[answer] * BEFORE_KILL)
    model_server.respond = lambda request: deployment.released.wait(120) and answer(request)
    yield deployment
    deployment.released.set()


def kill_with_calls_in_flight(site, server, process):
    wait_for(lambda: len(server.requests) == BEFORE_KILL + CONCURRENCY, what="the held calls")
    site.kill(process)
    site.released.set()
    return time.monotonic()


def check_recovery(site, server, killed_at):
    in_flight = slice(BEFORE_KILL, BEFORE_KILL + CONCURRENCY)
    assert len(server.requests) == RATINGS + CONCURRENCY
    assert server.times[in_flight.stop] - killed_at < 30
    prompts = [prompt_of(request) for request in server.requests]
    assert Counter(prompts[in_flight]) <= Counter(prompts[in_flight.stop :])
    rows = [json.loads(line) for line in site.run("export", "s", "--format", "jsonl").stdout.splitlines()]
    assert len({(row["item"], row["repeat"]) for row in rows if row["outcome"] == "answered"}) == RATINGS
    assert len(rows) == RATINGS * 9


def test_another_worker_on_redis_finishes_the_job_of_a_killed_one(site, model_server, redis):
    site.env["REDIS_URL"] = redis.url
    first = site.start("worker")
    site.run(*JUDGE, "--background")
    wait_for(lambda: model_server.requests, what="the first worker")
    second = site.start("worker")
    killed_at = kill_with_calls_in_flight(site, model_server, first)
    assert "\tdone\t24 of 24" in site.run("jobs", "watch", 1).stdout
    check_recovery(site, model_server, killed_at)
    second.send_signal(signal.SIGTERM)
    assert second.wait(30) == 0
    assert "Traceback" not in second.log.read_text()


def test_a_killed_command_run_again_repeats_only_the_calls_in_flight(site, model_server):
    killed_at = kill_with_calls_in_flight(site, model_server, site.start(*JUDGE))
    assert site.run(*JUDGE).stdout == "m: items 12, ratings 24, failures 0\n"
    check_recovery(site, model_server, killed_at)


@pytest.mark.once
def test_ctrl_c_pauses_the_job_and_a_worker_on_files_can_finish_it(site, model_server):
    worker = site.start("worker")
    # A shell's background jobs ignore SIGINT, and would pass that on.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    command = site.start(*JUDGE)
    signal.signal(signal.SIGINT, previous)
    wait_for(lambda: len(model_server.requests) == BEFORE_KILL + CONCURRENCY, what="the held calls")
    command.send_signal(signal.SIGINT)
    assert command.wait(30) == 130
    assert "\tpaused\t8 of 24" in site.run("jobs").stdout
    site.released.set()
    (site.folder / "data/queue/messages/0_half-written.jurybox.msg").touch()
    site.run("jobs", "resume", 1, "--background")
    assert "\tdone\t24 of 24" in site.run("jobs", "watch", 1).stdout
    assert worker.poll() is None
