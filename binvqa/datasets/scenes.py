"""Many scenes, as an Arrow table (a row a scene, a list for each property of its objects) and as flat arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from binvqa.columns import flatten, list_column, numbers, offsets_of
from binvqa.datasets import library
from binvqa.datasets.scene import NO_OBJECT as NO_OBJECT
from binvqa.datasets.scene import UNKNOWN, Scene, SceneObject
from binvqa.datasets.skeleton import PARTS

_PROPERTIES = {"instance": pa.int16(), "x": pa.float32(), "y": pa.float32(), "z": pa.int8(), "flip": pa.int8()}
_PROPERTIES |= {"pose": pa.int8(), "label": pa.string(), "category": pa.int8(), "container": pa.int16()}
_PROPERTIES |= {"width": pa.float32(), "height": pa.float32()}
_RELATIONS = {"relation_subject": pa.int16(), "relation_name": pa.string(), "relation_object": pa.int16()}
_BETWEEN_ATTRIBUTES = "\t"
TORSO_TOLERANCE = 2.0  # pixels


def scene_table(scenes: list[Scene]) -> pa.Table:
    def lists(values: Any, kind: pa.DataType, offsets: np.ndarray) -> pa.Array:
        return list_column(pa.array(values, kind), offsets)

    objects = [item for scene in scenes for item in scene.objects]
    offsets = offsets_of([len(scene.objects) for scene in scenes])
    fields = dict(zip(SceneObject._fields, zip(*objects, strict=True), strict=False))
    columns = {
        "park": pa.array([scene.park for scene in scenes], pa.bool_()),
        "clipart": pa.array([scene.clipart for scene in scenes], pa.bool_()),
        "setting": pa.array([scene.setting for scene in scenes], pa.string()),
        "canvas": pa.array([scene.canvas for scene in scenes], pa.list_(pa.float32())),
        **{name: lists(fields.get(name, ()), kind, offsets) for name, kind in _PROPERTIES.items()},
        "attributes": lists(list(map(_BETWEEN_ATTRIBUTES.join, fields.get("attributes", ()))), pa.string(), offsets),
    }
    skeletons = np.frombuffer(b"".join(item.skeleton for item in objects), np.float32)
    columns["skeletons"] = list_column(skeletons, offsets_of([len(item.skeleton) // 4 for item in objects])[offsets])
    offsets = offsets_of([len(scene.relations) for scene in scenes])
    for position, (name, kind) in enumerate(_RELATIONS.items()):
        columns[name] = lists([relation[position] for scene in scenes for relation in scene.relations], kind, offsets)
    return pa.table(columns)


class Coded(NamedTuple):
    """Item i has values[codes[i]]. Work on the few values, and spread the result by the codes."""

    values: list[Any]
    codes: np.ndarray

    @classmethod
    def of(cls, table: pa.Table, column: str) -> "Coded":
        encoded = table[column].combine_chunks().flatten().dictionary_encode()
        return cls(encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.int64))

    def with_library(self, name: np.ndarray, by_name: list[Any]) -> "Coded":
        """The library's objects get its values. The values come out sorted, and each is in use."""
        values = by_name + self.values
        codes = np.where(name == UNKNOWN, len(by_name) + self.codes, name)
        used = sorted({values[code] for code in np.flatnonzero(np.bincount(codes))})
        position = {value: code for code, value in enumerate(used)}
        return Coded(used, np.array([position.get(value, UNKNOWN) for value in values])[codes])

    def spread(self) -> np.ndarray:
        return np.fromiter(self.values, object, len(self.values))[self.codes]


class Relations(NamedTuple):
    """Scene i owns relations offsets[i] to offsets[i + 1]. Objects are counted within their scene."""

    offsets: np.ndarray
    subject: np.ndarray
    name: np.ndarray
    object: np.ndarray


@dataclass(frozen=True)
class Scenes:
    """Scene i owns objects offsets[i] to offsets[i + 1]. Arrays are by object unless marked."""

    offsets: np.ndarray
    park: np.ndarray  # by scene
    clipart: np.ndarray  # by scene: whether the scene interface saved it
    setting: np.ndarray  # by scene: its type in words, or ""
    canvas: np.ndarray  # [scenes, 2]
    owner: np.ndarray  # the object's scene
    instance: np.ndarray  # these three count in the clipart library, or are UNKNOWN
    name: np.ndarray
    category: np.ndarray
    position: np.ndarray  # [objects, 2]: the centre
    z: np.ndarray
    scale: np.ndarray
    flip: np.ndarray
    pose: np.ndarray
    container: np.ndarray  # counted within the scene, or NO_OBJECT
    person: np.ndarray  # row of `skeletons`, or -1
    skeletons: np.ndarray  # [people, 15, 3]
    table: pa.Table  # for what is read only when it is asked for

    @classmethod
    def from_table(cls, table: pa.Table) -> "Scenes":
        def flat(column: str, dtype: type = np.int64) -> np.ndarray:
            return flatten(table, column)[0].astype(dtype)

        offsets, instance, z, park = flatten(table, "instance")[1], flat("instance"), flat("z"), numbers(table, "park")
        owner, known = np.repeat(np.arange(len(table)), np.diff(offsets)), instance != UNKNOWN
        category = np.where(known, library.CATEGORY_OF[instance], flat("category"))
        human = category == library.HUMAN
        return cls(
            offsets=offsets,
            park=park,
            clipart=numbers(table, "clipart"),
            setting=numbers(table, "setting"),
            canvas=flat("canvas", np.float32).reshape(-1, 2),
            owner=owner,
            instance=instance,
            name=np.where(known, library.NAME_OF[instance], UNKNOWN),
            category=category,
            position=np.column_stack([flat("x", np.float32), flat("y", np.float32)]),
            z=z,
            scale=library.depth_scale(park[owner], z).astype(np.float32),
            flip=flat("flip", bool),
            pose=flat("pose"),
            container=flat("container"),
            person=np.where(human, np.cumsum(human) - 1, -1),
            skeletons=flatten(table, "skeletons")[0].reshape(-1, len(PARTS), 3),
            table=table,
        )

    def __len__(self) -> int:
        return len(self.park)

    @cached_property
    def library_name(self) -> np.ndarray:
        """`name` as the file has it, whatever a vocabulary has made of that."""
        instance = flatten(self.table, "instance")[0]
        return np.where(instance == UNKNOWN, UNKNOWN, library.NAME_OF[instance])

    @cached_property
    def labels(self) -> Coded:
        return Coded.of(self.table, "label").with_library(self.library_name, [c.label for c in library.LIBRARY])

    @cached_property
    def attribute_sets(self) -> Coded:
        joined, codes = Coded.of(self.table, "attributes")
        sets = Coded([tuple(text.split(_BETWEEN_ATTRIBUTES)) if text else () for text in joined], codes)
        return sets.with_library(self.library_name, [clipart.attributes for clipart in library.LIBRARY])

    @cached_property
    def label(self) -> np.ndarray:
        """Each object's English name."""
        return self.labels.spread()

    @cached_property
    def attributes(self) -> np.ndarray:
        """For each object, a tuple of lower-case strings."""
        return self.attribute_sets.spread()

    @cached_property
    def size(self) -> np.ndarray:
        """[objects, 2]. A clipart file gives none, so there it is nominal."""
        given = np.column_stack([flatten(self.table, side)[0] for side in ("width", "height")])
        nominal = library.NOMINAL_SIZES[self.category] * self.scale[:, None]
        return np.where(self.clipart[self.owner, None], nominal, given)

    @cached_property
    def faces(self) -> np.ndarray:
        """Whether `flip` tells which way the object faces: to the right if it is set."""
        return self.clipart[self.owner] & np.isin(self.category, (library.HUMAN, library.ANIMAL))

    @cached_property
    def relations(self) -> Relations:
        (subject, offsets), target = flatten(self.table, "relation_subject"), flatten(self.table, "relation_object")[0]
        name = Coded.of(self.table, "relation_name").spread()
        return Relations(offsets, subject.astype(np.int64), name, target.astype(np.int64))

    @property
    def people(self) -> np.ndarray:
        """The objects that have a skeleton, in the order of `skeletons`."""
        return np.flatnonzero(self.person >= 0)

    def texts(self) -> set[str]:
        """Every name, attribute, relation and setting."""
        attributes = (attribute for of_object in self.attribute_sets.values for attribute in of_object)
        return {*self.labels.values, *attributes, *Coded.of(self.table, "relation_name").values, *self.setting}

    def presence(self, names: int) -> sparse.csr_array:
        """[scenes, names]: which names each scene shows."""
        named = self.name != UNKNOWN
        counts = sparse.csr_array((np.ones(named.sum()), (self.owner[named], self.name[named])), (len(self), names))
        return counts.astype(bool)

    def with_stray_torso(self) -> np.ndarray:
        """The scenes in which a person's torso joint is not at the person's x, y."""
        distance = np.linalg.norm(self.skeletons[:, 0, :2] - self.position[self.people], axis=1)
        return np.unique(self.owner[self.people[distance > TORSO_TOLERANCE]])
