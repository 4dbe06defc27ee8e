"""Tests marked `models` skip where the extra is absent."""

import pytest


def pytest_runtest_setup(item):
    from generation.local.extra import has_models

    if item.get_closest_marker("models") and not has_models():
        pytest.skip("the models extra is not installed")


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setattr("generation.local.extra._PACKAGES", ("a_package_that_is_not_installed",))
