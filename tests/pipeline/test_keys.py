"""A key changes when a result can, and only then."""

from unittest import mock

import pytest

from binvqa.engine import keys
from binvqa.engine.runner import Runner
from binvqa.precision import best_precision
from binvqa.storage import locate
from tests.support import built_stages, run_here, warm_copy

SOURCES = {
    "__init__.py": "",
    "models/__init__.py": "SCALE = 1",
    "models/shared.py": "WIDTH = 1",
    "models/shared.csv": "1",
    "models/other.py": "WIDTH = 1",
    "models/other.csv": "1",
    "models/net/__init__.py": "from .layers import Net\nMODEL = Net",
    "models/net/words.txt": "1",
    "models/net/tables/sizes.json": "1",
    "models/net/late.py": "DEPTH = 1",
    "pipeline/__init__.py": "",
    "pipeline/rows.py": "SIZE = 1\nOTHER = 5\ndef read(): return SIZE",
    "pipeline/stages.py": """from binvqa.models import other
from binvqa.pipeline.rows import read
class Info:
    count: int = 2
def _helper():
    from binvqa.models.shared import WIDTH
    return read() + 3
def first(out) -> Info:
    return _helper()
def second(out):
    return other.WIDTH + 4
""",
    "models/net/layers.py": '''"""Layers, version 1."""
from typing import TYPE_CHECKING
import numpy, binvqa.models.shared
if TYPE_CHECKING:
    from binvqa.models import other
class Net:
    """One layer."""
    def learn(self):  # in one pass
        from .. net import late
        return (2 + 3)
''',
}


@pytest.fixture
def key_after(tmp_path, monkeypatch):
    def forget():
        for function in vars(keys).values():
            getattr(function, "cache_clear", lambda: None)()

    def key(file="__init__.py", old="", new="", of="binvqa.models.net"):
        for name, text in (SOURCES | {file: SOURCES[file].replace(old, new)}).items():
            (tmp_path / "binvqa" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "binvqa" / name).write_text(text)
        forget()
        return keys.code_key(of)

    monkeypatch.setattr(keys, "_ROOT", tmp_path)
    yield key
    forget()


@pytest.mark.parametrize(
    "file",
    ["__init__.py", "shared.py", "shared.csv", "net/words.txt", "net/tables/sizes.json", "net/late.py"],
)
def test_all_that_a_package_runs_or_reads_counts(key_after, file):
    assert key_after(f"models/{file}", "1", "2") != key_after()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("net/layers.py", "version 1", "version 2"),
        ("net/layers.py", "One layer", "A layer"),
        ("net/layers.py", "# in one pass", "\n\n# slowly"),
        ("net/layers.py", "(2 + 3)", "2+3"),
        ("other.py", "1", "2"),
        ("other.csv", "1", "2"),
    ],
)
def test_comments_layout_and_unused_modules_do_not(key_after, file, old, new):
    assert key_after(f"models/{file}", old, new) == key_after() != key_after("models/net/layers.py", "2 + 3", "2 - 3")


@pytest.mark.parametrize(
    ("file", "old", "counts"),
    [
        ("pipeline/rows.py", "1", True),
        ("pipeline/stages.py", "2", True),
        ("pipeline/stages.py", "3", True),
        ("models/shared.py", "1", True),
        ("pipeline/stages.py", "4", False),
        ("pipeline/rows.py", "5", False),
        ("models/other.py", "1", False),
    ],
)
def test_a_stage_counts_by_the_code_that_it_reaches(key_after, file, old, counts):
    stage = "binvqa.pipeline.stages.first"
    assert (key_after(file, old, "9", stage) != key_after(of=stage)) == counts


def test_a_librarys_version_counts(key_after, monkeypatch):
    before = key_after()
    monkeypatch.setattr(keys, "library_version", lambda name: "0")
    assert key_after() != before


def test_auto_is_settled_as_torch_would(tmp_path):
    runner = Runner(locate(tmp_path))
    assert [runner.precision(asked) for asked in ("auto", "fp32", "bf16")] == [best_precision("cpu"), "fp32", "bf16"]


def test_weights_trained_in_another_precision_are_not_reused(data, reference, tmp_path):
    output, settings = warm_copy(reference, tmp_path / "out"), {"models": "blind-tuple", "train_sets": "balanced"}
    here = best_precision("cpu")
    assert "train" not in built_stages(run_here(data, output, precision=here, **settings))
    with mock.patch("binvqa.engine.runner.local_precision", return_value="fp32" if here == "bf16" else "bf16"):
        assert "train" in built_stages(run_here(data, output, **settings))
