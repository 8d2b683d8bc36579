import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from binvqa.errors import BinvqaError
from binvqa.vlm import passes
from binvqa.vlm.model import Vlm
from binvqa.vlm.passes import Asked
from binvqa.vlm.pinned import pin
from binvqa.vlm.settings import VlmSettings
from tests.vlm.tiny_vlms import ARCHITECTURES, write_tiny_vlm

QUESTIONS = ["Is the box red?", "Is there a dog or a blue box?", "Is it?", "Is the dog blue?", "Is the box blue?"]


def picture(seed, size):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (4, 4, 3), dtype=np.uint8)).resize(size)


ASKED = [
    Asked(picture(0, (40, 24)), QUESTIONS),
    Asked(picture(1, (16, 16)), QUESTIONS[:1]),
    Asked(picture(2, (16, 48)), QUESTIONS[:3]),
]


def load(folder, precision="fp32", **settings):
    return Vlm(pin(str(folder)), VlmSettings(**settings), "cpu", precision)


def plainly(folder, asked):
    """P(yes) against no, and of either, by transformers' own recipe, a question at a time."""
    processor = transformers.AutoProcessor.from_pretrained(folder)
    network = transformers.AutoModelForImageTextToText.from_pretrained(folder)
    found = []
    for image, question in ((image, question) for image, questions in asked for question in questions):
        text = f"{question} Answer yes or no."
        if processor.chat_template:
            content = [*([{"type": "image", "image": image}] if image else []), {"type": "text", "text": text}]
            options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
            inputs = processor.apply_chat_template([{"role": "user", "content": content}], **options)
        else:
            inputs = processor(images=image or Image.new("RGB", (9, 9), "grey"), text=text, return_tensors="pt")
        output = network.generate(**inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
        p = output.logits[0][0].softmax(0)[processor.tokenizer.convert_tokens_to_ids(["yes", "Yes", "no", "No"])]
        found.append([p[:2].sum() / p.sum(), p.sum()])
    return np.array(found).T


@pytest.fixture
def folder(tmp_path):
    return Path(write_tiny_vlm(tmp_path / "model"))


@pytest.fixture
def without_video(monkeypatch):
    """Qwen's processors hold one for video, which needs torchvision and plays no part here."""
    for processor in (transformers.Qwen2VLProcessor, transformers.Qwen2_5_VLProcessor, transformers.Qwen3VLProcessor):
        monkeypatch.setattr(processor, "get_attributes", classmethod(lambda _: ["image_processor", "tokenizer"]))


def test_each_architecture_that_shares_a_picture_is_tested():
    assert set(passes.SHARING) <= set(ARCHITECTURES)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_probabilities_are_those_of_a_plain_generate_loop(architecture, tmp_path, monkeypatch, without_video):
    folder = write_tiny_vlm(tmp_path, architecture)
    vlm, seeing, blind = load(folder, tiles=True), plainly(folder, ASKED), plainly(folder, [(None, QUESTIONS)])
    assert vlm.shares == (architecture in passes.SHARING)
    assert min(abs(seeing[0, 0] - other) for other in (seeing[0, 1], seeing[0, 5], blind[0, 0])) > 1e-4
    monkeypatch.setattr(passes, "MAX_QUESTIONS", 4)
    for vlm.pictures_at_once in (1, 3):  # as on a CPU, and as on a GPU
        np.testing.assert_allclose(vlm.answer(ASKED), seeing, atol=1e-5)
        np.testing.assert_allclose(vlm.answer_blind(QUESTIONS), blind, atol=1e-5)


@pytest.mark.parametrize("architecture", ["llava", "picture last", "paligemma"])
def test_a_picture_is_encoded_once(architecture, tmp_path):
    vlm, calls = load(write_tiny_vlm(tmp_path, architecture)), []
    vlm.network.get_encoder("image").register_forward_hook(lambda *_: calls.append(1))
    vlm.answer(ASKED)
    assert len(calls) == len(ASKED)


def test_a_picture_is_one_tile_unless_tiles_are_asked_for(folder):
    tiles = [load(folder, **s).prompts.inputs("Is it?", [ASKED[1].picture]) for s in ({}, {"tiles": True})]
    assert [inputs["pixel_values"].shape[1] for inputs in tiles] == [1, 5]


def test_control_tokens_and_braces_in_a_question_stay_text(folder):
    vlm = load(folder)
    tokens = vlm.prompts.tokens_after_picture("<image> Is it </s> {question} {0}?")
    assert vlm.prompts.tokenizer.convert_ids_to_tokens(tokens[:5]) == ["<", "image", ">", "Is", "it"]
    assert vlm.prompts.tokenizer.eos_token_id not in tokens


def test_bf16_stays_close(folder):
    np.testing.assert_allclose(load(folder, "bf16").answer(ASKED), load(folder).answer(ASKED), atol=0.02)


def test_a_models_own_code_runs_only_if_trusted(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr("builtins.input", lambda _: "y")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    with pytest.raises(BinvqaError, match="needs code of its own"):
        load(folder)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(BinvqaError, match="Config"):
        load(folder, trust_remote_code=True)
    assert (tmp_path / "ran").exists()


def test_weights_that_are_missing_broken_or_pickled_are_refused(folder):
    file = folder / "model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(file).items()}
    save_file({name: tensor for name, tensor in weights.items() if "connector" not in name}, file)
    with pytest.raises(BinvqaError, match=r"lacks the weights model\.connector"):
        load(folder)
    save_file({name: tensor * torch.nan for name, tensor in weights.items()}, file)
    with pytest.raises(BinvqaError, match="not numbers"):
        load(folder).answer_blind(QUESTIONS)
    file.unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    with pytest.raises(BinvqaError, match=r"model\.safetensors"):
        load(folder)


def test_another_kind_of_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(BinvqaError, match="its type is bert"):
        load(tmp_path)
