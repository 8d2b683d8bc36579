import shutil

import pytest
from huggingface_hub import constants

from binvqa.errors import BinvqaError
from binvqa.vlm.pinned import pin

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An offline cache that holds two commits of lab/model."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    model = tmp_path / "models--lab--model"
    (model / "refs").mkdir(parents=True)
    for name, commit in ("v1", OLD), ("main", NEW):
        (model / "refs" / name).write_text(commit)
        (model / "snapshots" / commit).mkdir(parents=True)
        (model / "snapshots" / commit / "config.json").write_text("{}")
    return model


def test_a_name_stays_pinned_to_its_commit_when_the_branch_moves(hub):
    pinned = pin("lab/model")
    (hub / "refs/main").write_text(OLD)
    assert (pinned.revision, pinned.folder()) == (NEW, hub / "snapshots" / NEW)
    assert pin("lab/model") == pin("lab/model@v1") == pin(f"lab/model@{OLD}") == ("lab/model", OLD)


@pytest.mark.parametrize("name", ["lab/other", "lab/model@v2", "./no/such/folder", ""])
def test_an_unknown_model_is_named(hub, name):
    with pytest.raises(BinvqaError, match=f"The model {name} is not a folder"):
        pin(name)


def test_a_folders_revision_follows_its_content(tmp_path):
    (first := tmp_path / "first").mkdir()
    with pytest.raises(BinvqaError, match=r"lacks config\.json"):
        pin(str(first))
    revisions = set()
    for name in ("config.json", "model-00001-of-00002.safetensors", "chat_template.jinja", "own.py"):
        (first / name).write_text("{}")
        revisions.add(pin(str(first)).revision)
    assert len(revisions) == 4
    before = pin(str(first))
    (first / "config.json").write_text("{ }")
    with pytest.raises(BinvqaError, match="has changed since"):
        before.folder()
    assert pin(str(shutil.copytree(first, tmp_path / "copy"))).revision == pin(str(first)).revision
