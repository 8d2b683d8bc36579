import pytest

from tests.runs.support import job
from tests.support import warm_copy


@pytest.fixture(scope="session")
def small(data, tmp_path_factory):
    """A run of the counting models, whose output is small enough to copy for each test."""
    return job(data, tmp_path_factory.mktemp("small"))


@pytest.fixture
def out(small, tmp_path):
    return warm_copy(small, tmp_path / "out")
