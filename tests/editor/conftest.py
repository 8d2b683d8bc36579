import pytest
from fastapi.testclient import TestClient

from binvqa.editor.app import create_app
from binvqa.editor.source import Source
from binvqa.storage import locate
from tests.editor.support import Clock, Person, open_desk, without_balanced_sets


@pytest.fixture(scope="session")
def unbalanced(data, tmp_path_factory):
    return without_balanced_sets(data, tmp_path_factory.mktemp("editor") / "data")


@pytest.fixture(scope="session")
def source(unbalanced):
    return Source(locate(unbalanced))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.sqlite"


@pytest.fixture
def desk(source, store, clock):
    """It wants three votes on each scene."""
    return open_desk(source, store, clock=clock)


@pytest.fixture
def client(desk):
    with TestClient(create_app(desk), "http://127.0.0.1:8000") as opened:
        yield opened


@pytest.fixture
def person(client):
    return lambda name: Person(client, name)
