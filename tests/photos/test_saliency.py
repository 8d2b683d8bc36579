import numpy as np
import pytest
from PIL import Image

from binvqa.photos import liu
from binvqa.photos.crf import marginals
from binvqa.photos.dino import DinoSaliency, object_map
from binvqa.photos.maps import largest_component_box
from binvqa.photos.saliency import colours, learned_box, liu_box


def red_on_green():
    """64 × 64, with red at x 24-48, y 16-32."""
    pixels = np.full((64, 64, 3), (30, 100, 30), np.uint8)
    pixels[16:32, 24:48] = 230, 30, 30
    return pixels


def test_liu_boxes_a_plain_object():
    photo = Image.fromarray(red_on_green()).resize((320, 192), Image.Resampling.NEAREST)
    assert liu_box(colours(photo)) == pytest.approx([0.375, 0.25, 0.75, 0.5], abs=0.05)


@pytest.mark.parametrize("size", [(1, 1), (300, 2)])
def test_liu_gives_a_blank_photo_whole(size):
    assert liu_box(colours(Image.new("RGB", size, "teal"))).tolist() == [0, 0, 1, 1]


def test_each_cue_responds_where_it_should():
    rgb = red_on_green() / 255
    edge, inside, outside = (16, 36), (24, 36), (56, 8)
    contrast = liu.multiscale_contrast(rgb)
    assert contrast[edge] > 0.5 and contrast[outside] < 0.1
    for cue in liu.centre_surround(rgb), liu.colour_distribution(rgb):
        assert cue[inside] > 0.8 and cue[outside] < 0.1


def test_the_crf_fills_holes_and_stops_at_edges():
    rgb = red_on_green() / 255
    red = rgb[..., 0] > 0.5
    evidence = np.where(red, 0.5, -0.5)
    evidence[20, 30], evidence[50, 50] = -2, 2
    np.testing.assert_array_equal(marginals(evidence, rgb, smoothness=2) > 0.5, red)


def test_the_largest_component_has_the_most_pixels():
    mask = np.zeros((8, 8), bool)
    mask[0, :] = mask[3:6, 2:6] = True
    assert largest_component_box(mask).tolist() == [0.25, 0.375, 0.75, 0.75]


def test_attention_to_one_patch_spreads_to_the_whole_object():
    thing = np.zeros((8, 8), int)
    thing[2:5, 3:7] = 1
    attention = np.full((8, 8), 0.01)
    attention[3, 4] = 0.3
    np.testing.assert_allclose(object_map(np.eye(2)[thing], attention), thing, atol=1e-6)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_learned_boxes_are_valid(tiny, photo, precision):
    (saliency,) = DinoSaliency(tiny["saliency"], "cpu", precision).maps([np.asarray(photo.resize((224, 224)))])
    x0, y0, x1, y1 = learned_box(saliency, colours(photo))
    assert saliency.shape == (16, 16)
    assert 0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1
