import pytest

from tests.support.builders import run_command


@pytest.fixture
def judge(transactional_db, model_server, quick_beats):
    """Runs the `judge` command on the study "study", against the scripted server."""
    return lambda *options: run_command("judge", "study", "--model", "m", *options)
