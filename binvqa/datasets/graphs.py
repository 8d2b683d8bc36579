"""Scene graphs in GQA's format."""

import msgspec

from binvqa.datasets import library
from binvqa.datasets.scene import NO_OBJECT, UNKNOWN, Scene, SceneObject, as_words, check_count, coordinate
from binvqa.errors import DataError
from binvqa.storage.formats import from_json

_INSIDE = ("in", "inside", "inside of", "within", "contained in")
_AROUND = ("contain", "contains", "containing")


class Relation(msgspec.Struct, gc=False):
    name: str
    object: str | int


class Thing(msgspec.Struct, gc=False):
    name: str
    x: float | None = None  # of the top left corner
    y: float | None = None
    w: float | None = None
    h: float | None = None
    attributes: list[str] | None = None
    relations: list[Relation] | dict[str, Relation] | None = None

    @property
    def has_box(self) -> bool:
        return (self.x, self.y, self.w, self.h) != (None, None, None, None)


class Graph(msgspec.Struct, gc=False):
    objects: dict[str, Thing]
    width: float | None = None  # needed only if an object has a box
    height: float | None = None
    location: str | None = None


def graphs_in(keys: dict[str, msgspec.Raw], data: bytes, stem: str) -> dict[str, bytes | msgspec.Raw]:
    """The scenes of a JSON object, by id. A file that is one bare scene names it."""
    if "objects" in keys:
        return {stem: data}
    return dict(keys) if any(b'"objects"' in bytes(value) for value in keys.values()) else {}


def read_graph(data: bytes | msgspec.Raw, name: str) -> Scene:
    return graph_scene(from_json(bytes(data), Graph, name), name)


def graph_scene(graph: Graph, name: str) -> Scene:
    check_count(len(graph.objects), name)
    canvas = graph.width, graph.height
    if canvas == (None, None) and not any(thing.has_box for thing in graph.objects.values()):
        canvas = library.WIDTH, library.HEIGHT
    width, height = canvas[0] or 0, canvas[1] or 0
    if not (width > 0 and height > 0):
        raise DataError(f"{name}: its width and height must be above 0")
    objects, stated = {}, []
    for id_, thing in graph.objects.items():
        try:
            objects[id_] = _read_object(thing, width, height)
            for relation in thing.relations.values() if isinstance(thing.relations, dict) else thing.relations or ():
                if str(relation.object) not in graph.objects:
                    raise ValueError(f"has a relation to {str(relation.object)[:40]!r}, which is not in the scene")
                stated.append((id_, as_words(relation.name), str(relation.object)))
        except ValueError as error:
            raise DataError(f"{name}: object {id_[:40]!r} {error}") from error
    place = {id_: position for position, id_ in enumerate(sorted(objects, key=objects.__getitem__))}
    relations = tuple(sorted({(place[subject], relation, place[target]) for subject, relation, target in stated}))
    contained = _with_containers([objects[id_] for id_ in place], relations)
    return Scene(False, contained, as_words(graph.location or ""), (width, height), relations, False)


def _read_object(thing: Thing, canvas_width: float, canvas_height: float) -> SceneObject:
    """An object without a box is a point at the centre of the canvas, so only its stated relations locate it."""
    box = (thing.x, thing.y, thing.w, thing.h) if thing.has_box else (canvas_width / 2, canvas_height / 2, 0, 0)
    x, y, width, height = map(coordinate, box, "xywh")
    if min(width, height) < 0:
        raise ValueError("has a negative w or h")
    if not (label := as_words(thing.name)):
        raise ValueError("has an empty name")
    attributes = tuple(sorted({as_words(attribute) for attribute in thing.attributes or ()} - {""}))
    centre = x + width / 2, y + height / 2
    return SceneObject(UNKNOWN, *centre, label=label, width=width, height=height, attributes=attributes)


def _with_containers(objects: list[SceneObject], relations: tuple[tuple[int, str, int], ...]) -> list[SceneObject]:
    """An object's container is the smallest thing that it is said to be in. Containers never form a loop."""
    said = [(inner, outer) for inner, name, outer in relations if name in _INSIDE]
    said += [(inner, outer) for outer, name, inner in relations if name in _AROUND]
    for inner, outer in sorted(said, key=lambda pair: objects[pair[1]].width * objects[pair[1]].height):
        above = outer
        while above not in (NO_OBJECT, inner):
            above = objects[above].container
        if above == NO_OBJECT and objects[inner].container == NO_OBJECT:
            objects[inner] = objects[inner]._replace(container=outer)
    return objects
