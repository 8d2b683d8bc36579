import os

import pytest
from hypothesis import settings

from binvqa.datasets.generated.archives import write_archives
from binvqa.datasets.generated.examples import Recipe
from binvqa.pipeline.rows import read_rows
from tests.support import prepared, run_here

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ.pop("RAY_ADDRESS", None)  # never a developer's own cluster


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Generated archives with 80 training scenes. Tests that change them work on a copy."""
    folder = tmp_path_factory.mktemp("data")
    write_archives(folder, Recipe(80, test_scenes=10))
    return folder


@pytest.fixture(scope="session")
def reference(data, tmp_path_factory):
    """An undisturbed run of every model, in this process."""
    return run_here(data, tmp_path_factory.mktemp("reference"))


@pytest.fixture(scope="session")
def rows(reference):
    """The balanced training set, with every kind of column."""
    return read_rows(prepared(reference).inputs["", "balanced"].train)


@pytest.fixture(scope="session")
def context(reference):
    """What goes with `rows`."""
    return prepared(reference).inputs["", "balanced"].context.context(seed=1)
