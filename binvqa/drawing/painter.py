"""A scene file as SVG, in which each object is one group."""

from contextlib import suppress
from pathlib import Path

from binvqa.datasets import library
from binvqa.drawing import instances, layers, sketch, svg
from binvqa.drawing.art import Art, MissingArt
from binvqa.drawing.instances import Instance, SceneFile
from binvqa.drawing.svg import Box, Drawn

NEEDS_ART = (
    "This is a stand-in drawing. Real scenes need the official art (--art): only it shows what a person's "
    "expression, an animal's pose or an object's type really looks like."
)


class Painter:
    """Draws with the art in a folder, whose files are served under `url`, or else with our own drawings."""

    def __init__(self, art: str | Path | None = None, url: str = "/art") -> None:
        self.art = Art(art, url) if art else None

    def scene(self, scene: SceneFile, whole: bool = False) -> str:
        """It shows the canvas, or with `whole` the scene's `view`."""
        read, present = instances.read_file(scene), instances.present(scene)
        known = read.setting in (library.PARK, library.LIVING_ROOM)
        objects = (self.object(present[index], read.park, data_index=index) for index in self.order(present, read.park))
        background = self.background(read.park) if known else sketch.background("")
        return svg.document(self.view(scene) if whole else sketch.CANVAS, background, *objects)

    def view(self, scene: SceneFile) -> Box:
        """The canvas. A generated scene gets a margin where it needs one, as its answers rest on what is off it too."""
        if not scene.get("generated"):
            return sketch.CANVAS
        read = instances.read_file(scene)
        return sketch.whole_view([sketch.draw(item, read.park) for item in read.objects])

    def order(self, present: list[Instance], park: bool = False) -> list[int]:
        """The objects' places in the list, from back to front."""
        order = layers.back_to_front(present)
        return order if self.art else sketch.none_hidden(order, [_sketch(one, park) for one in present])

    def background(self, park: bool) -> str:
        setting = library.PARK if park else library.LIVING_ROOM
        return svg.tag("g", self.art.background(park) if self.art else sketch.background(setting), class_="background")

    def object(self, instance: Instance, park: bool, **attributes: int) -> str:
        title, drawn = svg.tag("title", svg.text(instances.label(instance))), self._draw(instance, park)
        identity = {"data_name": instance["name"], "data_copy": instance.get("instanceID", 0)}
        return svg.tag("g", title, drawn.svg, class_="object", **identity, **attributes)

    def box(self, instance: Instance, park: bool) -> Box:
        return self._draw(instance, park).box

    def thumbnail(self, instance: Instance, park: bool) -> str:
        drawn = self._draw(instance, park)
        return svg.document(drawn.box.grown(3), drawn.svg)

    def notice(self, scene: SceneFile) -> str:
        """What a reader must know where the picture is not the one that the scene's maker saw."""
        if not self.art:
            return "" if scene.get("generated") else NEEDS_ART
        park, lacking = instances.read_file(scene).park, set()
        for instance in instances.present(scene):
            try:
                self.art.draw(instance, park)
            except MissingArt as missing:
                lacking.add(str(missing))
        return f"The art lacks {', '.join(sorted(lacking))}, so a stand-in is drawn there." if lacking else ""

    def _draw(self, instance: Instance, park: bool) -> Drawn:
        if self.art:
            with suppress(MissingArt):  # `notice` tells
                return self.art.draw(instance, park)
        return _sketch(instance, park).drawn


def _sketch(instance: Instance, park: bool) -> sketch.Sketch:
    return sketch.draw(instances.read(instance, park), park)
