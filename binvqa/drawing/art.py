"""The official clipart, from the user's own copy of the scene interface's site_pngs folder."""

from pathlib import Path
from urllib.parse import quote

import msgspec
from PIL import Image

from binvqa.datasets import library
from binvqa.drawing import dolls, instances, layers, svg
from binvqa.drawing.instances import Instance
from binvqa.drawing.svg import Box, Drawn
from binvqa.errors import BinvqaError

BACKGROUNDS = {True: "Park/BG1.png", False: "Living/BG1.png"}  # by whether the scene is a park


class MissingArt(BinvqaError):
    pass


class _Pivot(msgspec.Struct):
    part: str
    childX: float
    childY: float


class Art:
    def __init__(self, folder: str | Path, url: str) -> None:
        """`folder` is site_pngs or holds it. Pictures refer to its files under `url`."""
        root = Path(folder).expanduser()
        root = root / "site_pngs" if (root / "site_pngs").is_dir() else root
        if lacking := [name for name in BACKGROUNDS.values() if not (root / name).is_file()]:
            raise BinvqaError(f"{folder}: not the clipart: it has no {lacking[0]}. Give the unpacked site_pngs folder")
        self.url = url.rstrip("/")
        self._files = {file.relative_to(root).as_posix(): file for file in root.rglob("*.png")}
        self._sizes: dict[str, tuple[int, int]] = {}

    def file(self, path: str) -> Path | None:
        """Only the folder's own PNGs are found, so a server can pass on whatever path it is asked for."""
        return self._files.get(path)

    def background(self, park: bool) -> str:
        return svg.tag("image", href=self._link(BACKGROUNDS[park]), width=library.WIDTH, height=library.HEIGHT)

    def draw(self, instance: Instance, park: bool) -> Drawn:
        """Raises MissingArt if the folder lacks one of the object's pictures."""
        if instances.is_person(instance):
            return self._person(instance, park)
        name, key = instance["name"], instances.variants(instance)[0]
        folder = "Animals" if key == "poseID" else layers.defaults(name, park).get("baseDir", instance.get("baseDir"))
        path = f"{folder}/{name}{_number(instance, key)}.png"
        picture, scale = self._picture(path, complex(*self._size(path)) / 2), library.depth_scale(park, instance["z"])
        return picture.at(complex(instance["x"], instance["y"]), float(scale), flip=instance["flip"])

    def _person(self, person: Instance, park: bool) -> Drawn:
        name, parts, scale = person["name"], instances.parts_of(person), instances.part_scale(person, park)
        drawn = []
        for hinge in _body(person):
            path = f"HumanDeformable/{name}/{hinge.part}.png"
            if hinge.part == "Head":
                path = f"HumanDeformable/Expressions/{name}{_number(person, 'expressionID')}.png"
            (point, angle), pivot = parts[hinge.part], complex(hinge.childX, hinge.childY)
            drawn.append(self._picture(path, pivot).at(point * scale, scale, angle, person["flip"]))
        return svg.together(*drawn)

    def _picture(self, path: str, pivot: complex) -> Drawn:
        """With its pivot at the origin."""
        (width, height), left, top = self._size(path), -pivot.real, -pivot.imag
        image = svg.tag("image", href=self._link(path), x=left, y=top, width=width, height=height)
        return Drawn(image, Box(left, top, left + width, top + height))

    def _link(self, path: str) -> str:
        return f"{self.url}/{quote(path)}"

    def _size(self, path: str) -> tuple[int, int]:
        if path not in self._sizes:
            try:
                with Image.open(self._files[path], formats=["PNG"]) as picture:
                    self._sizes[path] = picture.size
            except (KeyError, OSError) as error:
                raise MissingArt(path) from error
        return self._sizes[path]


def _number(instance: Instance, key: str) -> str:
    value = instance.get(key)
    return f"{int(value) + 1:02}" if isinstance(value, int | float) else "01"


def _body(person: Instance) -> list[_Pivot] | list[dolls.Hinge]:
    """The library's own pivots where it has the doll: a generated file's `body` is absent or made up."""
    if person["name"] in dolls.BODIES:
        return list(dolls.BODIES[person["name"]].values())
    try:
        body = msgspec.convert(person.get("body"), list[_Pivot])
    except msgspec.ValidationError:
        body = []
    if not (known := [pivot for pivot in body if pivot.part in instances.parents(person)]):
        raise MissingArt(f"the pivots of {person['name']}")
    return known
