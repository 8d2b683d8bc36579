"""Find pretrained weights on disk or on the Hugging Face hub, without importing torch or transformers.

The hub's client is imported late: every job imports this file, and only the photos extra installs that client.
"""

import hashlib
from pathlib import Path
from typing import Any

from binvqa.errors import BinvqaError
from binvqa.storage.formats import from_json

RETRIEVER = "google/owlvit-base-patch32"
ENCODER = "google/siglip-base-patch16-224"
PAPERS_ENCODER = "timm/vgg16.tv_in1k"
SALIENCY = "facebook/dinov2-small"
COMMITS = {  # a name alone would mean whatever the hub holds on the day that a node is set up
    RETRIEVER: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    ENCODER: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    PAPERS_ENCODER: "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    SALIENCY: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}

WEIGHTS_FILE = "model.safetensors"
CONFIG_FILE = "config.json"
VOCABULARY_FILES = ("vocab.json", "merges.txt")
FILES = (WEIGHTS_FILE, CONFIG_FILE, *VOCABULARY_FILES, "tokenizer.json", "tokenizer_config.json")

# Each type's side and patch size, in pixels, where its configuration leaves them out. DINOv2 is always shown 224.
SHAPES = {"owlvit": (768, 32), "siglip": (224, 16), "dinov2": (224, 14)}


def model_folder(model: str) -> Path:
    """The folder that holds `model`, a local folder or a hub's NAME[@REVISION]. Only a missing one is fetched."""
    folder = _local(model) or _cached(model) or _download(model)
    if missing := _missing(folder):
        raise BinvqaError(f"The model {model} lacks {' and '.join(missing)} (looked in {folder})")
    return folder


def _config(model: str) -> dict[str, Any]:
    file = model_folder(model) / CONFIG_FILE
    return from_json(file.read_bytes(), dict[str, Any], file) if file.is_file() else {}


def model_type(model: str) -> str:
    """As transformers calls it. timm's VGG-16 has none."""
    return _config(model).get("model_type", "")


def is_aligned(encoder: str) -> bool:
    """Whether its features can be compared with texts."""
    return model_type(encoder) == "siglip"


def input_side(model: str, largest: int = 0) -> int:
    """The side of the square that a photo is squashed to, in whole patches; 0 for VGG-16, which is shown crops."""
    if not (shape := SHAPES.get(model_type(model))):
        return 0
    vision = _config(model).get("vision_config", {})
    side, patch = vision.get("image_size", shape[0]), vision.get("patch_size", shape[1])
    return largest // patch * patch if 0 < largest < side else side


def revision(model: str) -> str:
    """What identifies the weights in a cache key: the hub's commit, or a hash of a local folder's files."""
    folder = model_folder(model)
    if not _local(model):
        return folder.name  # the hub cache names a snapshot after its commit
    digest = hashlib.sha256()
    for name in FILES:
        if (folder / name).is_file():
            with (folder / name).open("rb") as file:
                digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def at_revision(model: str, wanted: str) -> str:
    """The name under which any node finds what `revision` gave on another."""
    return model if _local(model) else f"{_on_hub(model)[0]}@{wanted}"


def _on_hub(model: str) -> tuple[str, str | None]:
    """The repository and its revision; None for the main branch."""
    from huggingface_hub.utils import validate_repo_id

    name, _, chosen = model.partition("@")
    try:
        validate_repo_id(name)
    except ValueError:
        raise BinvqaError(f"The model {model!r} is neither a folder nor a Hugging Face name") from None
    return name, chosen or COMMITS.get(name)


def _local(model: str) -> Path | None:
    folder = Path(model).expanduser()
    return folder if model and folder.is_dir() else None


def _cached(model: str) -> Path | None:
    import huggingface_hub

    name, wanted = _on_hub(model)
    config = huggingface_hub.try_to_load_from_cache(name, CONFIG_FILE, revision=wanted)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return None if _missing(folder) else folder  # an interrupted download is taken up again


def _download(model: str) -> Path:
    import huggingface_hub

    name, wanted = _on_hub(model)
    try:
        return Path(huggingface_hub.snapshot_download(name, revision=wanted, allow_patterns=list(FILES)))
    except Exception as error:  # the hub client, its HTTP library and the disk each have their own
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise BinvqaError(
            f"The model {model} is not a folder, is not in the Hugging Face cache and could not be downloaded "
            f"({cause}). Check the name and the connection, or give a folder that holds the model."
        ) from error


def _missing(folder: Path) -> list[str]:
    needed = [WEIGHTS_FILE]
    config = folder / CONFIG_FILE
    reads_text = config.is_file() and b'"text_config"' in config.read_bytes()
    if reads_text and not (folder / "tokenizer.json").is_file():
        needed += VOCABULARY_FILES
    return [name for name in needed if not (folder / name).is_file()]
