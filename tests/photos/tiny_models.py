"""Seeded random stand-ins for the pretrained photo models: the real architectures, a few units wide."""

import json
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer
from tokenizers.models import BPE
from tokenizers.pre_tokenizers import ByteLevel

from binvqa.photos.vgg import BLOCKS

ENCODER_WIDTH = 32
TRANSFORMER = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def write_tiny_models(folder: Path) -> dict[str, str]:
    """Write the models under `folder`, and return the folders of "retriever", "encoder", "saliency" and "vgg"."""
    transformers.logging.disable_progress_bar()
    writers = {"retriever": _write_owlvit, "encoder": _write_siglip, "saliency": _write_dino, "vgg": _write_vgg}
    for role, write in writers.items():
        (folder / role).mkdir(parents=True, exist_ok=True)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            write(folder / role)
    return {role: str(folder / role) for role in writers}


def _write_owlvit(folder: Path) -> None:
    letters = sorted(ByteLevel.alphabet())  # no merges, so each letter is a token
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "CLIPTokenizer", "pad_token": "!"}))
    tower = {**TRANSFORMER, "intermediate_size": 32}
    ends = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    config = transformers.OwlViTConfig(
        text_config={**tower, **ends, "vocab_size": len(tokens), "max_position_embeddings": 16},
        vision_config={**tower, "image_size": 96, "patch_size": 16},
        projection_dim=TRANSFORMER["hidden_size"],
    )
    network = transformers.OwlViTForObjectDetection(config)
    for layer in [*network.box_head.modules(), *network.class_head.modules()]:
        if isinstance(layer, torch.nn.Linear):
            layer.reset_parameters()  # transformers' initial weights saturate the sigmoids
    network.save_pretrained(folder)


def _write_siglip(folder: Path) -> None:
    vocabulary = {token: number for number, token in enumerate(["</s>", *"abcdefghijklmnopqrstuvwxyz0123456789 "])}
    tokenizer = Tokenizer(BPE(vocabulary, merges=[]))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="</s>").save_pretrained(folder)
    tower = {**TRANSFORMER, "intermediate_size": 32}
    config = transformers.SiglipConfig(
        text_config={**tower, "vocab_size": len(vocabulary), "max_position_embeddings": 16},
        vision_config={**tower, "image_size": 64, "patch_size": 16},
    )
    transformers.SiglipModel(config).save_pretrained(folder)


def _write_vgg(folder: Path) -> None:
    channels = 8
    shapes = {f"features.{n}": (channels, channels if n else 3, 3, 3) for block in BLOCKS for n in block}
    shapes["pre_logits.fc1"] = (ENCODER_WIDTH, channels, 7, 7)
    shapes["pre_logits.fc2"] = (ENCODER_WIDTH, ENCODER_WIDTH, 1, 1)
    weights = {}
    for layer, shape in shapes.items():
        weights[f"{layer}.weight"] = torch.nn.init.kaiming_normal_(torch.empty(shape))
        weights[f"{layer}.bias"] = torch.full(shape[:1], 0.001)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"architecture": "vgg16"}))


def _write_dino(folder: Path) -> None:
    config = transformers.Dinov2Config(**TRANSFORMER, image_size=224, patch_size=14)
    transformers.Dinov2Model(config).save_pretrained(folder)
