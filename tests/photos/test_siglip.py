import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import PreTrainedTokenizerFast, SiglipModel

from binvqa.errors import BinvqaError
from binvqa.photos.boxes import clip, cover
from binvqa.photos.siglip import SiglipRegions, SiglipTexts

WHOLE, TOP_RIGHT = [0, 0, 1, 1], [0.5, 0, 1, 0.25]


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 0.02)])
def test_it_agrees_with_plain_transformers(tiny, photo, precision, tolerance):
    pixels, folder = np.asarray(photo.resize((64, 64))), tiny["encoder"]
    tokens = PreTrainedTokenizerFast.from_pretrained(folder)(["red", "a dog"], padding="max_length", max_length=16)
    network = SiglipModel.from_pretrained(folder).requires_grad_(False)
    plain = network(torch.tensor(tokens.input_ids), torch.tensor(pixels / 127.5 - 1).float().permute(2, 0, 1)[None])
    patches_inside = plain.vision_model_output.last_hidden_state[:, [2, 3]]
    corner = torch.nn.functional.normalize(network.vision_model.head(patches_inside))

    regions = SiglipRegions(folder, "cpu", precision).encode([pixels], [np.array([WHOLE, TOP_RIGHT])])
    assert abs(regions[0] - regions[1]).max() > 2 * tolerance
    np.testing.assert_allclose(regions, torch.cat([plain.image_embeds, corner]), atol=tolerance)
    texts = SiglipTexts(folder, "cpu", precision).encode(["Red", "a dog"])
    np.testing.assert_allclose(texts, plain.text_embeds, atol=tolerance)


def test_a_box_covers_cells_in_part():
    assert cover(np.array([[0.25, 0, 1, 0.25]]), 2).tolist() == [[0.25, 0.5, 0, 0]]


@given(st.lists(st.floats(-1, 2), min_size=4, max_size=4), st.integers(1, 30))
def test_the_covered_cells_add_up_to_the_box(corners, grid):
    x0, y0, x1, y1 = box = clip(np.array(corners))
    assert 0 < cover(box[None], grid).mean() == pytest.approx((x1 - x0) * (y1 - y0), rel=1e-4)


def test_other_weights_are_refused(tiny):
    with pytest.raises(BinvqaError, match="its type is owlvit"):
        SiglipRegions(tiny["retriever"], "cpu", "fp32")
