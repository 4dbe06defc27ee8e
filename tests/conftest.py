import os
from pathlib import Path

import pytest

pytest_plugins = [
    "tests.support.browser",
    "tests.support.builders",
    "tests.support.deployment",
    "tests.support.services",
    "tests.support.jobs",
    "tests.support.model_server",
    "tests.support.local_models",
    "tests.support.planted",
]
pytest.register_assert_rewrite("tests.support.load")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


@pytest.fixture(scope="session")
def shared_data():
    """Public research data with expected results, kept beside the checkout."""
    return _shared("data")


@pytest.fixture(scope="session")
def shared_tools():
    return _shared("tools")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    return report if item.get_closest_marker("opt_in") else _fail_skip_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_skip_in_ci((yield))


def _fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI must provide what this test needs. {report.longrepr[2]}"
    return report
