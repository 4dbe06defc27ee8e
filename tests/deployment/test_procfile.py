"""The Procfile's own commands, run as a host runs them: behind an HTTPS router, each on a disk of its own."""

import contextlib
import csv
import io
import os
import secrets
import signal
import subprocess
import sys

import pytest

from tests.support.deployment import ROOT, Deployment, free_port, wait_for
from tests.support.load import Browser, Crowd, set_up_study, wait_for_judge

pytestmark = pytest.mark.once

COMMANDS = dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())
# The name is only ever a header. Every request goes to loopback.
SITE = "https://rate.example.org"
ROUTER = {"Host": "rate.example.org", "Origin": SITE, "X-Forwarded-Proto": "https"}


class Host(Deployment):
    def __init__(self, folder, database_url):
        super().__init__(folder, database_url)
        self.env |= {"JURYBOX_URL": SITE, "SECRET_KEY": secrets.token_urlsafe(50), "WEB_CONCURRENCY": "1"}
        self.env["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), self.env["PATH"]])
        del self.env["DJANGO_SETTINGS_MODULE"]

    def launch(self, kind):
        name, port = f"{kind}.{len(self.processes)}", free_port()
        env = {**self.env, "DYNO": name, "PORT": str(port), "JURYBOX_DATA": str(self.folder / "disks" / name)}
        env["GUNICORN_CMD_ARGS"] = f"--bind 127.0.0.1:{port}"  # PORT alone would listen on every address
        log = self.folder / f"{name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                f"exec {COMMANDS[kind]}",
                shell=True, env=env, cwd=ROOT, stdout=output, stderr=output, start_new_session=True,
            )  # fmt: skip
        process.log, process.port = log, port
        self.processes.append(process)
        return process


def status_of(web, path, **options):
    assert web.poll() is None, web.log.read_text()
    with contextlib.suppress(ConnectionError):
        return Browser(web.port, **options).send(path).status


def test_a_study_runs_through_two_web_processes_and_two_workers(tmp_path, postgresql, redis, model_server):
    assert list(COMMANDS) == ["release", "web", "worker"]
    with contextlib.closing(Host(tmp_path, postgresql.url)) as host:
        host.env["REDIS_URL"] = redis.url
        webs = [host.launch("web"), host.launch("web")]
        assert all(wait_for(lambda web=web: status_of(web, "/health/")) == 200 for web in webs)
        assert status_of(webs[0], "/ready/") == 503
        release = host.launch("release")
        assert release.wait(300) == 0, release.log.read_text()
        assert status_of(webs[0], "/ready/", headers={"Host": "10.1.2.3:8000"}) == 200
        assert status_of(webs[0], "/sign-in/", headers={"Host": ROUTER["Host"]}) == 301

        workers = [host.launch("worker"), host.launch("worker")]
        link, ports = set_up_study(host, items=8), [web.port for web in webs]
        assert link.startswith(f"{SITE}/join/")
        with Crowd(link, 6, *ports, headers=ROUTER, pause=0) as crowd:
            crowd.finish()
        assert list(crowd.check_against(host).values()) == [3] * 8
        assert (crowd.refusals, crowd.broken) == ([], [])

        researcher = Browser(*ports, headers=ROUTER).sign_in()
        for model, resting in zip(["first", "second"], workers, strict=True):
            resting.send_signal(signal.SIGSTOP)  # so that each worker does one job
            researcher.start_judge(model, items=8)
            wait_for_judge(host, model, items=8)
            resting.send_signal(signal.SIGCONT)
        export = researcher.follow(researcher.send("/studies/study/data/ratings.csv"))
        rows = csv.DictReader(io.StringIO(export.content.decode("utf-8-sig")))
        assert len({(row["item"], row["rater"]) for row in rows}) == 8 * (3 + 2)
        assert "max-age=31536000" in export.headers["Strict-Transport-Security"]
        assert b"Ratings as csv" in researcher.follow(researcher.send("/audit/")).content
        assert researcher.send("/static/css/base.css").status == 200

        for process in webs + workers:
            process.terminate()
        assert [process.wait(120) for process in webs + workers] == [0] * 4
        logs = "".join(process.log.read_text() for process in webs + workers)
        assert "Traceback" not in logs
        assert link.split("/")[-2] not in logs
        assert [path for path in (tmp_path / "disks").rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("kind", "unset"), [*((kind, "SECRET_KEY") for kind in COMMANDS), ("web", "DATABASE_URL")]
)
def test_nothing_starts_without_a_secret_key_or_on_a_database_that_would_be_wiped(tmp_path, kind, unset):
    with contextlib.closing(Host(tmp_path, f"postgres://127.0.0.1:{free_port()}/none")) as host:
        del host.env[unset]
        process = host.launch(kind)
        assert process.wait(120) != 0
    (line,) = process.log.read_text().splitlines()
    assert line.startswith(f"{unset} must be set")


def test_the_deployment_checks_find_nothing_under_https(tmp_path):
    host = Host(tmp_path, f"postgres://127.0.0.1:{free_port()}/none")
    assert "no issues (0 silenced)" in host.run("check", "--deploy", "--fail-level", "WARNING").stdout
