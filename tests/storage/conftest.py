import pytest

from tests.cluster.seaweed import seaweed


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("weed")) as server:
        yield server
