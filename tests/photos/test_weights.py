import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import pytest

from binvqa.config import Settings
from binvqa.errors import BinvqaError
from binvqa.photos.networks import Pretrained
from binvqa.photos.weights import COMMITS, model_folder, revision
from tests.photos.tiny_models import write_tiny_models

COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def download(monkeypatch):
    mock = Mock(side_effect=ConnectionError("no route"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", mock)
    return mock


@pytest.fixture
def snapshot(tiny, tmp_path, monkeypatch):
    """The tiny retriever, in a hub cache of its own as lab/owl."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--lab--owl"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(COMMIT)
    return shutil.copytree(tiny["retriever"], repository / "snapshots" / COMMIT)


def test_a_cached_model_needs_no_download(snapshot, download):
    assert (model_folder("lab/owl"), revision("lab/owl")) == (snapshot, COMMIT)
    download.assert_not_called()


@pytest.mark.parametrize("model", Settings().photo_models().values())
def test_the_default_models_are_fetched_at_fixed_commits(snapshot, download, tiny, model):
    snapshot.parents[1].rename(snapshot.parents[2] / f"models--{model.replace('/', '--')}")  # a later main branch
    download.side_effect = [tiny["retriever"]]
    model_folder(model)
    assert (download.call_args.args, download.call_args.kwargs["revision"]) == ((model,), COMMITS[model])


def test_a_worker_takes_the_drivers_revision_of_any_model(snapshot, download):
    chosen = Pretrained.named("lab/owl", "cpu", "fp32")
    shutil.copytree(snapshot, snapshot.with_name("b" * 40))
    (snapshot.parents[1] / "refs/main").write_text("b" * 40)
    assert model_folder(chosen.arguments()[0]) == snapshot
    assert revision(f"lab/owl@{COMMIT}") == COMMIT
    download.assert_not_called()


def test_an_interrupted_download_is_taken_up(snapshot, download, tiny):
    (snapshot / "vocab.json").unlink()
    download.side_effect = [tiny["retriever"]]
    assert model_folder("lab/owl") == Path(tiny["retriever"])
    assert "pytorch_model.bin" not in download.call_args.kwargs["allow_patterns"]


def test_a_failed_download_names_the_model_and_cause(snapshot):
    with pytest.raises(BinvqaError, match=r"lab/other .*no route"):
        model_folder("lab/other")


def test_a_wrong_folder_is_refused(tmp_path, download):
    with pytest.raises(BinvqaError, match=r"lacks model\.safetensors"):
        model_folder(str(tmp_path))
    with pytest.raises(BinvqaError, match="neither a folder"):
        model_folder(str(tmp_path / "absent"))
    download.assert_not_called()


def test_a_folders_revision_follows_its_content(tiny, tmp_path):
    again = write_tiny_models(tmp_path)
    assert [revision(folder) for folder in again.values()] == [revision(folder) for folder in tiny.values()]
    Path(again["encoder"], "model.safetensors").write_bytes(b"other")
    assert revision(again["encoder"]) != revision(tiny["encoder"])


def test_importing_is_light():
    code = "import sys, binvqa.photos.weights; assert not {'torch', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
