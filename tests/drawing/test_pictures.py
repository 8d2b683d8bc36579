import io
import json
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from PIL import Image, ImageColor

from binvqa.datasets.library import LIBRARY
from binvqa.datasets.one_scene import pick_scene
from binvqa.datasets.scenes import Scenes, scene_table
from binvqa.drawing import dolls, files, instances, postures, svg
from binvqa.drawing.painter import NEEDS_ART, Painter
from binvqa.drawing.svg import Box
from binvqa.errors import BinvqaError
from binvqa.report.canvas import BLUE, RED
from binvqa.report.drawing import draw_photo, draw_scene
from tests.drawing.scenes import scene_of

SVG = "{http://www.w3.org/2000/svg}"
TEAL, PURE_RED, PURE_BLUE, YELLOW = (0, 128, 128), (255, 0, 0), (0, 0, 255), (255, 255, 0)


def pixels(picture, **options):
    return Image.open(io.BytesIO(resvg_py.svg_to_bytes(picture, skip_system_fonts=True, **options)))


def names(picture):
    return [group.get("data-name") for group in ElementTree.fromstring(picture) if group.get("class") == "object"]


def in_report(scene, marked=(), picture=None):
    read = pick_scene(json.dumps(scene).encode(), "scene", None)
    return draw_scene(Scenes.from_table(scene_table([read])), 0, marked, picture)


def test_every_object_type_pose_and_face_has_a_drawing_of_its_own_that_fits_its_box():
    painter, seen = Painter(), {}
    for clipart in LIBRARY:
        item = instances.new(clipart.name, True, 0, 0)
        key, count = instances.variants(item)
        for value in range(count if clipart.name == "Doll01" or not clipart.age else 1):
            drawn, box = painter.object(item | {key: value}, True), painter.box(item | {key: value}, True)
            image = pixels(svg.document(box.grown(10), drawn))
            left, top, right, bottom = image.getbbox()
            assert min(left, top, image.width - right, image.height - bottom) >= 6, clipart.name
            assert right - left > 0.6 * box.width, clipart.name
            assert "<text" not in drawn
            assert seen.setdefault(image.tobytes(), (clipart.name, value)) == (clipart.name, value)


@pytest.mark.parametrize("name", ["Doll16", "Doll19", "Dog01", "slide"])
def test_flip_mirrors_the_drawing(name):
    item, view = instances.new(name, True, 0, 0), Box(-150, -150, 150, 150)
    left, right = (
        np.asarray(pixels(svg.document(view, Painter().object(one, True))), float)[..., 3]
        for one in (item, instances.placed(item, True, flip=1))
    )
    assert np.abs(left[:, ::-1] - right).sum() < 0.02 * np.abs(left - right).sum()


def test_a_scene_has_a_group_for_each_object_and_nothing_that_a_strict_page_refuses():
    odd = instances.new("apple", True, 50, 50) | {"name": '"><b>\x01&'}
    picture = Painter().scene(scene_of(("Doll02", 500, 200), ("sun", 200, 50), odd))
    assert names(picture) == ["sun", "Doll02", '"><b> &']
    for element in ElementTree.fromstring(picture).iter():
        assert element.tag.removeprefix(SVG) not in ("b", "script", "style")
        assert not element.attrib.keys() & {"id", "style"}


def test_our_drawing_hides_neither_a_small_thing_nor_a_face():
    apple, couch = instances.new("apple", False, 300, 200) | {"z": 4}, instances.new("Couch", False, 300, 200)
    assert names(Painter().scene(scene_of(apple, couch, park=False))) == ["Couch", "apple"]
    man, tv = instances.new("Doll01", False, 300, 250), instances.new("TV", False, 300, 170) | {"z": 0}
    assert names(Painter().scene(scene_of(man, tv, park=False))) == ["TV", "Doll01"]
    assert names(Painter().scene(scene_of(man, tv | {"y": 330}, park=False))) == ["Doll01", "TV"]


def test_a_seated_person_stays_in_front_of_the_seat():
    woman = postures.in_posture(instances.new("Doll04", False, 300, 200), postures.POSTURES["sit"])
    cup = instances.new("cup", False, 300, 200) | {"z": 4}
    scene = scene_of(cup, ("Chair01", 280, 230), woman, park=False)
    assert names(Painter().scene(scene)) == ["Chair01", "Doll04", "cup"]


def test_only_a_generated_scene_is_widened_for_a_head_off_the_canvas():
    assert Painter().view(scene_of(("Doll01", 300, 20))) == (0, 0, 700, 400)
    assert -90 < Painter().view(scene_of(("Doll01", 300, 20), ("apple", 9000, 0), generated=True)).top < -60
    assert Painter().view(scene_of(("apple", 9000, 0), generated=True)) == (0, 0, 700, 400)


def test_real_scenes_are_said_to_need_the_art():
    assert (Painter().notice(scene_of()), Painter().notice(scene_of(generated=True))) == (NEEDS_ART, "")
    assert "official art" in in_report(scene_of())


@pytest.fixture
def art(tmp_path):
    """A mock-up under the official names. Each picture is red on its left half and blue on its right."""

    def save(path, size, left=PURE_RED, right=PURE_BLUE):
        image = Image.new("RGBA", size, right)
        image.paste(left, (0, 0, size[0] // 2, size[1]))
        (file := tmp_path / "site_pngs" / path).parent.mkdir(parents=True, exist_ok=True)
        image.save(file)

    for path in ("Park/BG1.png", "Living/BG1.png"):
        save(path, (700, 400), TEAL, TEAL)
    for path in ("Park/apple03.png", "Animals/Dog0102.png", "Park/sun01.png", "Park/bench01.png"):
        save(path, (100, 40))
    for part in dolls.BODIES["Doll01"]:
        save(f"HumanDeformable/Doll01/{part}.png", (2, 2), (0, 0, 0, 0), (0, 0, 0, 0))
    save("HumanDeformable/Expressions/Doll0105.png", (96, 102), YELLOW)
    return tmp_path


def with_art(art, scene):
    return pixels(Painter(art, url="site_pngs").scene(scene), resources_dir=str(art)).convert("RGB")


def test_art_is_centred_scaled_and_mirrored(art):
    apple = instances.new("apple", True, 100, 100) | {"typeID": 2, "z": 0}
    dog = instances.new("Dog01", True, 400, 100) | {"poseID": 1, "flip": 1}  # at depth 2 it is 81 wide
    image = with_art(art, scene_of(apple, dog))
    assert [image.getpixel((x, 100)) for x in (48, 52, 148, 152)] == [TEAL, PURE_RED, PURE_BLUE, TEAL]
    assert [image.getpixel((x, 100)) for x in (357, 362, 438, 443)] == [TEAL, PURE_BLUE, PURE_RED, TEAL]


@pytest.mark.parametrize(("flip", "upper", "lower"), [(0, YELLOW, PURE_BLUE), (1, PURE_BLUE, YELLOW)])
def test_a_part_is_mirrored_and_then_turned_about_its_pivot(art, flip, upper, lower):
    man = instances.placed(instances.new("Doll01", True, 300, 200), True, z=0, flip=flip) | {"expressionID": 4}
    image = with_art(art, scene_of(instances.turned(man, "Head", np.pi / 2)))
    # The neck is near 300, 142. The head's picture, 48 by 51 at half size, now lies to its right.
    assert [image.getpixel((325, y)) for y in (114, 122, 162, 170)] == [TEAL, upper, lower, TEAL]
    assert [image.getpixel((x, 130)) for x in (295, 346, 356)] == [TEAL, upper, TEAL]


def test_art_is_drawn_by_falling_depth0_then_z_then_depth1(art):
    apple, dog, bench, sun = (instances.new(name, True, 99, 99) for name in ("apple", "Dog01", "bench", "sun"))
    scene = scene_of(apple | {"z": 3}, dog, bench, sun | {"z": 0})
    assert names(Painter(art).scene(scene)) == ["sun", "apple", "bench", "Dog01"]


def test_a_missing_or_broken_picture_is_named_and_stood_in_for(art):
    (art / "site_pngs/Park/sun01.png").write_text("not a picture")
    painter, scene = Painter(art), scene_of(("tree", 300, 200), ("sun", 50, 50), ("bench", 500, 300))
    assert "lacks Park/sun01.png, Park/tree01.png," in painter.notice(scene)
    assert painter.scene(scene).count("<image") == 2
    assert painter.notice(scene_of(("bench", 500, 300))) == ""


def test_only_the_arts_own_files_are_served_and_a_wrong_folder_is_refused(art):
    (art / "beside.png").touch()
    served = Painter(art).art
    assert served.file("Park/BG1.png") == art / "site_pngs/Park/BG1.png"
    assert [served.file(path) for path in ("../beside.png", str(art / "beside.png"), "Park")] == [None] * 3
    with pytest.raises(BinvqaError, match=r"has no Park/BG1\.png"):
        Painter(art / "site_pngs/Park")


def graph(*objects, side=100):
    keys = ("name", "x", "y", "w", "h", "attributes")
    listed = {str(n): dict(zip(keys, values, strict=True)) for n, values in enumerate(objects)}
    return {"s": {"width": side, "height": side, "objects": listed}}


@pytest.mark.parametrize("side", [1, 100, 50_000])
def test_a_graphs_coloured_shape_is_drawn_in_its_place_at_any_scale(side):
    picture = in_report(graph(("circle", side / 2, 0, side / 2, side / 2, ["blue"]), side=side))
    image = pixels(picture).convert("RGB")
    assert [image.getpixel(point) for point in ((530, 180), (180, 180))] == [PURE_BLUE, (255, 255, 255)]
    assert "<text" not in picture


def test_name_tags_never_overlap_and_the_marked_object_keeps_its_own():
    picture = in_report(graph(*[(f"thing {letter}", 40, 40, 20, 20, []) for letter in "abcdefghijkl"]), marked=[11])
    root = ElementTree.fromstring(picture)
    plates = [[float(r.get(k)) for k in ("x", "y", "width", "height")] for r in root.findall(f"{SVG}rect[@rx]")]
    boxes = [Box(x, y, x + width, y + height) for x, y, width, height in plates]
    assert len(boxes) > 2
    assert max(one.share_under(other) for one, other in combinations(boxes, 2)) < 0.01
    assert root.find(f"{SVG}text").text == "thing l"


def test_a_photo_shows_under_its_boxes():
    picture = draw_photo(Image.new("RGB", (1800, 900), "white"), np.array([[0.1, 0.1, 0.5, 0.5], [0.6, 0.6, 0.9, 0.9]]))
    image = pixels(picture, background="black").convert("RGB")
    expected = [ImageColor.getrgb(colour) for colour in (BLUE, RED, "white")]
    assert [image.getpixel(point) for point in ((36, 50), (216, 130), (100, 50))] == expected


def test_a_picture_is_saved_in_the_format_that_its_name_says(tmp_path):
    picture = in_report(scene_of(("Dog01", 300, 300)), marked=[0])
    for kind, start in {"png": b"\x89PNG", "JPG": b"\xff\xd8", "pdf": b"%PDF", "svg": b"<svg"}.items():
        files.save_picture(picture, tmp_path / f"p.{kind}")
        assert (tmp_path / f"p.{kind}").read_bytes().startswith(start)
    with pytest.raises(BinvqaError, match="must end in"):
        files.save_picture(picture, tmp_path / "p.gif")
