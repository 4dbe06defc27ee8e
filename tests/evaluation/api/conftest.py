import pytest

from tests.support.api import caller_for
from tests.support.builders import make_user


@pytest.fixture
def api(study):
    """The study's owner, who is no admin."""
    return caller_for(make_user("owner", study, "owner"))
