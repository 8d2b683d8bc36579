"""Pins a model to one revision, and finds that revision's files, without importing torch or transformers."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import huggingface_hub

from binvqa.errors import BinvqaError

CONFIG_FILE = "config.json"
# No pickled weights, which can run code. Python files are fetched only for a model whose code is trusted.
_FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.tiktoken")
_CODE = "*.py"
_OTHER_FORMATS = ("*/*", "consolidated*")


class Pinned(NamedTuple):
    source: str  # a hub name, or a folder's absolute path
    revision: str  # the hub's commit, or a hash of the folder's files

    @property
    def key(self) -> str:
        """In a cache key a model counts by its content, not by where it lies."""
        return self.revision

    def folder(self, with_code: bool = False) -> Path:
        """Downloads whatever this machine lacks."""
        if Path(self.source).is_absolute():
            if _hash_files(Path(self.source)) != self.revision:
                raise BinvqaError(f"The model {self.source} has changed since the job began, or this node lacks it")
            return Path(self.source)
        files = [*_FILES, _CODE] if with_code else list(_FILES)
        with model_errors(self.source, "could not be downloaded"):
            return Path(
                huggingface_hub.snapshot_download(
                    self.source, revision=self.revision, allow_patterns=files, ignore_patterns=list(_OTHER_FORMATS)
                )
            )


def pin(model: str) -> Pinned:
    """`model` is a folder or a hub name, which may end in @ and a branch, tag or commit. No weights are fetched."""
    folder = Path(model).expanduser()
    if model and folder.is_dir():
        if not (folder / CONFIG_FILE).is_file():
            raise BinvqaError(f"The folder {model} holds no model: it lacks {CONFIG_FILE}")
        return Pinned(str(folder.resolve()), _hash_files(folder))
    name, _, revision = model.partition("@")
    with model_errors(model, "is not a folder, and could not be found on the Hugging Face hub or in its cache"):
        config = huggingface_hub.hf_hub_download(name, CONFIG_FILE, revision=revision or None)
    return Pinned(name, Path(config).parent.name)  # the hub's cache names a snapshot after its commit


@contextmanager
def model_errors(model: str, failure: str) -> Iterator[None]:
    """The hub client, transformers, tokenizers and safetensors each have errors of their own."""
    try:
        yield
    except (BinvqaError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise BinvqaError(f"The model {model} {failure}: {cause}") from error


def _hash_files(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in (*_FILES, _CODE) for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
