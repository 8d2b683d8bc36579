import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, OwlViTForObjectDetection

from binvqa.errors import BinvqaError
from binvqa.photos import layers
from binvqa.photos.boxes import iou
from binvqa.photos.pixels import CLIP
from binvqa.photos.retrieval import Retriever, side_weights


@pytest.fixture(scope="module")
def retriever(tiny):
    return Retriever(tiny["retriever"], "cpu", "fp32")


@pytest.fixture
def photo(photo):
    return np.asarray(photo.resize((96, 96)))


def retrieve(retriever, photo, questions):
    return next(retriever.retrieve([photo], [questions]))


@pytest.mark.parametrize("packed", [True, False])  # unpacked is the path that a GPU takes
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("bf16", 0.02)])
@pytest.mark.parametrize("queries", [["a dog"], ["a dog", "red hat"]])
def test_the_detector_agrees_with_plain_transformers(tiny, photo, monkeypatch, queries, precision, tolerance, packed):
    if not packed:
        monkeypatch.setattr(layers, "_can_pack", lambda weight: False)
    pixels = (photo / 255 - CLIP[0]) / CLIP[1]
    text = AutoTokenizer.from_pretrained(tiny["retriever"])(queries, padding=True, return_tensors="pt")
    network = OwlViTForObjectDetection.from_pretrained(tiny["retriever"]).requires_grad_(False)
    plain = network(pixel_values=torch.tensor(pixels).float().permute(2, 0, 1)[None], **text)
    centre, size = np.split(plain.pred_boxes[0].numpy(), 2, axis=1)

    ((boxes, scores),) = Retriever(tiny["retriever"], "cpu", precision).detector.detect([photo], [queries])
    np.testing.assert_allclose(boxes, np.hstack([centre - size / 2, centre + size / 2]).clip(0, 1), atol=tolerance)
    np.testing.assert_allclose(scores, plain.logits[0].T.sigmoid(), atol=tolerance)


def test_three_distinct_boxes_best_first(retriever, photo):
    boxes, scores = retrieve(retriever, photo, [["a dog"], [""], ["猫 \ud800", "word " * 500]])
    assert (boxes.shape, scores.shape) == ((3, 3, 4), (3, 3))
    assert (boxes >= 0).all() and (boxes <= 1).all() and (boxes[..., :2] < boxes[..., 2:]).all()
    assert (scores > 0).all() and (scores < 1).all() and (np.diff(scores) <= 0).all()
    assert (iou(boxes, np.roll(boxes, 1, axis=1)) <= 0.5).all()


def test_a_question_does_not_depend_on_the_others(retriever, photo):
    together = retrieve(retriever, photo, [["zebra", "a longer query"], ["a dog"]])
    for many, alone in zip(together, retrieve(retriever, photo, [["a dog"]]), strict=True):
        np.testing.assert_allclose(many[1:], alone, atol=1e-5)


def test_a_question_scores_as_its_best_query(retriever, photo):
    _, scores = retrieve(retriever, photo, [["dog"], ["hat"], ["dog", "hat"]])
    assert scores[0, 0] != scores[1, 0]
    assert scores[2, 0] == scores[:2, 0].max()


def test_a_size_power_favours_large_boxes(retriever, photo, monkeypatch):
    boxes = np.array([[0, 0, 0.25, 0.25], [0, 0, 1, 1], [0.5, 0.5, 1, 1]])
    monkeypatch.setattr(retriever.detector, "detect", lambda *_: [(boxes, np.array([[0.8, 0.5, 0.1]]))])
    assert retrieve(retriever, photo, [["dog"]])[1].tolist() == [[0.8, 0.5, 0.1]]
    ((found, scores),) = retriever.retrieve([photo], [[["dog"]]], size_power=0.5)
    assert (found[0, 0].tolist(), scores.tolist()) == ([0, 0, 1, 1], [[0.5, 0.2, 0.05]])


def test_only_long_queries_lose_filler_and_then_their_end(retriever):
    def kept(query):  # the tiny model reads 14 letters
        *tokens, last = [token for token in retriever.detector.tokenize([query])[0].tolist() if token]
        assert last == retriever.detector.tokenizer.eos_token_id
        return retriever.detector.tokenizer.decode(tokens[1:]).strip()

    assert kept("the dog") == "the dog"
    assert kept("What is the man holding?") == "man holding"
    assert kept("Is the man holding four red kites?") == "man holding four"


@pytest.mark.parametrize(
    ("query", "weights"),
    [
        ("man on the Left", [0.9, 0.25]),
        ("rightmost dog", [0.1, 0.75]),
        ("left or right?", [1, 1]),
        ("what is left of the door", [1, 1]),
        ("in his right hand", [1, 1]),
        ("is it bright right now", [1, 1]),
    ],
)
def test_side_words(query, weights):
    assert side_weights(query, np.array([[0, 0, 0.2, 1], [0.5, 0, 1, 1]])) == pytest.approx(weights)


def test_other_weights_are_refused(tiny, tmp_path):
    with pytest.raises(BinvqaError, match="its type is dinov2"):
        Retriever(tiny["saliency"], "cpu", "fp32")
    weights = load_file(Path(tiny["retriever"], "model.safetensors"))
    del weights["box_head.dense0.weight"]
    folder = shutil.copytree(tiny["retriever"], tmp_path / "owl")
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(BinvqaError, match="lacks the weights box_head"):
        Retriever(str(folder), "cpu", "fp32")
