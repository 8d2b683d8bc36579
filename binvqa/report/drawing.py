"""A scene with its aligned objects marked, and a photo with its boxes, as SVG."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from binvqa.datasets.library import LIBRARY, WIDTH
from binvqa.datasets.scene import NO_OBJECT, UNKNOWN, SceneObject
from binvqa.datasets.scenes import Scenes
from binvqa.drawing import files, graphs, layers, sketch, svg
from binvqa.drawing.svg import Box, Drawn
from binvqa.report.canvas import BLUE, RED

_LARGEST = WIDTH, 900  # a picture is scaled to fit this
_PHOTO_WIDTH = 360
_STAND_IN = "A stand-in drawing: only the official art shows a real scene's expressions, poses and types."
_CAPTION_SIZE = 11.0
_MARK_MARGINS = 2, 6  # so that both marks show on one object


class _Layout(NamedTuple):
    canvas: Box
    view: Box  # the canvas, or more
    background: str
    objects: list[Drawn]  # in the scene's order
    order: list[int]  # from back to front
    words: list[str]  # that each object needs beside it


def draw_scene(scenes: Scenes, row: int, marked: Sequence[int], picture: Image | None = None) -> str:
    """`marked` are counted within the scene, P's and S's objects first. Without a picture, it is sketched."""
    items = range(*scenes.offsets[row : row + 2])
    layout = _clipart(scenes, row, items) if scenes.clipart[row] else _graph(scenes, row, items)
    marks = [
        svg.rect(layout.objects[at].box.grown(margin), fill="none", stroke=colour, stroke_width=3)
        for at, colour, margin in zip(marked, cycle((RED, BLUE)), cycle(_MARK_MARGINS))
        if at != NO_OBJECT
    ]
    if picture:
        return svg.document(layout.canvas, _image(picture, layout.canvas), *marks)
    labels = scenes.label[items]
    objects = [svg.tag("g", svg.tag("title", svg.text(labels[at])), layout.objects[at].svg) for at in layout.order]
    names = {at: labels[at] for at in marked if at != NO_OBJECT and scenes.clipart[row]}
    names |= {at: layout.words[at] for at in (*marked, *layout.order) if at != NO_OBJECT and layout.words[at]}
    tags = graphs.name_tags([(name, layout.objects[at].box) for at, name in names.items()], layout.view)
    view, caption = _captioned(layout.view) if scenes.clipart[row] else (layout.view, [])
    return svg.document(view, layout.background, *objects, *marks, *tags, *caption)


def _clipart(scenes: Scenes, row: int, items: range) -> _Layout:
    sketches = [sketch.draw(_scene_object(scenes, item), bool(scenes.park[row])) for item in items]
    order = sketch.none_hidden(layers.back_to_front([_depths(scenes, item) for item in items]), sketches)
    view, background = sketch.whole_view(sketches), sketch.background(scenes.setting[row])
    return _Layout(sketch.CANVAS, view, background, [one.drawn for one in sketches], order, [""] * len(items))


def _graph(scenes: Scenes, row: int, items: range) -> _Layout:
    zoom = float((_LARGEST / scenes.canvas[row]).min())
    canvas = Box(0, 0, *(scenes.canvas[row] * zoom).tolist())
    boxes = [Box.centred(*(np.append(scenes.position[item], scenes.size[item]) * zoom).tolist()) for item in items]
    named = [(scenes.label[item], scenes.attributes[item]) for item in items]
    objects = [Drawn(graphs.draw(*name, box), box) for name, box in zip(named, boxes, strict=True)]
    order = sorted(range(len(items)), key=lambda at: -boxes[at].width * boxes[at].height)
    view, words = canvas.grown(max(_MARK_MARGINS) + 2), [graphs.words(*name) for name in named]
    return _Layout(canvas, view, svg.rect(view, fill="white"), objects, order, words)


def _scene_object(scenes: Scenes, item: int) -> SceneObject:
    skeleton = scenes.skeletons[scenes.person[item]].tobytes() if scenes.person[item] >= 0 else b""
    (x, y), instance = scenes.position[item].tolist(), int(scenes.instance[item])
    z, flip, pose = (int(values[item]) for values in (scenes.z, scenes.flip, scenes.pose))
    return SceneObject(instance, x, y, z, flip, pose, skeleton, scenes.label[item], int(scenes.category[item]))


def _depths(scenes: Scenes, item: int) -> dict[str, int]:
    name = "" if scenes.name[item] == UNKNOWN else LIBRARY[scenes.name[item]].name
    return layers.defaults(name, bool(scenes.park[scenes.owner[item]])) | {"z": int(scenes.z[item])}


def _captioned(view: Box) -> tuple[Box, list[str]]:
    strip = view._replace(top=view.bottom, bottom=view.bottom + 2 * _CAPTION_SIZE)
    caption = [svg.rect(strip, fill="white"), svg.name_tag(_STAND_IN, strip.centre, _CAPTION_SIZE, longest=None).svg]
    return view._replace(bottom=strip.bottom), caption


def _image(picture: Image, view: Box) -> str:
    if picture.width > 2 * view.width:
        picture = picture.resize((round(2 * view.width) + 1, round(2 * view.height) + 1))
    link = files.as_uri(files.encode_image(picture, "JPEG"), "jpeg")
    return svg.tag("image", href=link, width=view.width, height=view.height, preserveAspectRatio="none")


def draw_photo(photo: Image, boxes: np.ndarray) -> str:
    """`boxes` are the salient one, then the retrieved ones. One that was not looked for is NaN."""
    zoom = min(_PHOTO_WIDTH / photo.width, _LARGEST[1] / photo.height)
    view = Box(0, 0, photo.width * zoom, photo.height * zoom)
    styles = [(BLUE, "none", 3), (RED, "none", 3), (RED, "5 3", 1.4), (RED, "5 3", 1.4)]
    frames = [
        svg.rect(Box(*corners), fill="none", stroke=colour, stroke_dasharray=dashes, stroke_width=width)
        for corners, (colour, dashes, width) in zip((boxes * np.tile(view[2:], 2)).tolist(), styles, strict=False)
        if not np.isnan(corners).any()
    ]
    return svg.document(view, _image(photo, view), *frames)
