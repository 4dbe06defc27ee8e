"""Processes die and come back while people rate."""

import contextlib
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.deployment import Deployment, wait_for
from tests.support.load import Browser, Crowd, hidden_fields, query, set_up_study, wait_for_judge
from tests.support.raters import Page


def children(parent, containing=""):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, its_parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if int(its_parent) == parent and state != "Z" and containing in (folder / "cmdline").read_text():
                found.append(int(folder.name))
    return found


def is_running(process):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.skipif(sys.platform != "linux", reason="finds the server's processes in /proc")
def test_no_acknowledged_rating_is_lost_to_kill_9_of_any_part_of_the_server(deployment):
    link = set_up_study(deployment, items=2000)
    server = deployment.serve()
    with Crowd(link, 6, deployment.port) as crowd:
        crowd.all_rate_on()
        (gunicorn,) = children(server.pid, "gunicorn")
        for web_process in children(gunicorn):
            os.kill(web_process, signal.SIGKILL)
        crowd.all_rate_on()

        orphans = children(gunicorn)
        os.kill(gunicorn, signal.SIGKILL)
        wait_for(lambda: not any(map(is_running, orphans)), what="the end of gunicorn's children")
        crowd.all_rate_on()

        deployment.kill(server)
        wait_for(lambda: crowd.broken)
        server = deployment.serve()
        crowd.all_rate_on()

    crowd.check_against(deployment)
    assert crowd.refusals == []
    orphans = children(server.pid)
    server.kill()
    assert len(orphans) == 2
    wait_for(lambda: not any(map(is_running, orphans)), what="the port to be given up")


@pytest.mark.once
def test_raters_and_a_job_outlast_a_crash_of_postgresql(tmp_path, postgresql, model_server):
    def crash_once(request):
        postgresql.crash()
        crashed.append(True)
        return model_server.respond(request)

    crashed = []
    with contextlib.closing(Deployment(tmp_path, postgresql.url)) as site:
        site.run("migrate", "--skip-checks")
        link = set_up_study(site, items=2000)
        server = site.serve()
        without_script, researcher = Browser(site.port), Browser(site.port).sign_in()
        page = Page(without_script.follow(without_script.send(f"{link}?PROLIFIC_PID=plain")))
        while page.kind == "step":
            page = Page(without_script.follow(without_script.send(page.action, page.values())))

        with Crowd(link, 6, site.port) as crowd:
            crowd.all_rate_on()
            model_server.script(model_server.respond, model_server.respond, crash_once)
            researcher.start_judge("patient", items=6)
            wait_for(lambda: crashed and crowd.refusals, what="the crash")
            refusal = without_script.send(page.action, page.values(3))
            assert (refusal.status, refusal.headers["Retry-After"]) == (503, "5")
            assert "Your answers are kept in this page" in refusal.content.decode()
            statuses = [
                researcher.send(path).status for path in ("/health/", "/ready/", "/", "/nothing/", link)
            ]
            assert statuses == [200, 503, 503, 503, 503]

            postgresql.start()
            crowd.all_rate_on()
            wait_for_judge(site, "patient", items=6)

        crowd.check_against(site)
        assert {reply.status for reply in crowd.refusals} == {503}
        assert len(model_server.requests) == 6  # nothing is paid for twice
        assert researcher.send("/ready/").status == 200
        assert without_script.send(page.action, hidden_fields(refusal.content.decode())).status == 302
        late = "SELECT answers FROM annotation_rating JOIN annotation_recruitment USING (rater_id)"
        ((answers,),) = query(site, f"{late} WHERE participant_id = 'plain'")
        assert answers["clarity"] == {"original": 4, "alpha": 4, "beta": 4}
        log = server.log.read_text()
        assert "The database is not answering." in log
        assert "Traceback" not in log
        assert link.split("/")[-2] not in log


def test_rating_needs_no_redis_and_a_job_started_without_it_runs_when_it_is_back(
    deployment, redis, model_server
):
    link = set_up_study(deployment, items=2000)
    server = deployment.serve(env={"REDIS_URL": redis.url, "OPENAI_BASE_URL": model_server.url})
    researcher = Browser(deployment.port).sign_in()
    with Crowd(link, 4, deployment.port, pause=0.2) as crowd:
        researcher.start_judge("before", items=2)
        wait_for_judge(deployment, "before", items=2)

        redis.process.send_signal(signal.SIGSTOP)  # it still accepts connections, and never answers
        researcher.start_judge("silent", items=2)
        redis.crash()
        researcher.start_judge("gone", items=2)
        crowd.all_rate_on()
        assert researcher.send("/ready/").status == 200
        assert query(deployment, "SELECT count(*) FROM annotation_job WHERE state = 'running'") == [(2,)]

        redis.start()  # empty
        wait_for_judge(deployment, "silent", items=2)
        wait_for_judge(deployment, "gone", items=2)

    crowd.check_against(deployment)
    assert (crowd.refusals, crowd.broken) == ([], [])
    assert "waits, since the queue cannot be reached" in server.log.read_text()
