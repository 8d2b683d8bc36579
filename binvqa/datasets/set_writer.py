"""Writes questions, annotations and scenes under the official archives' names and layout."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from binvqa.errors import BinvqaError
from binvqa.storage import Location


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)  # undated, so runs repeat


class SetWriter:
    """The archives of one set and split. `info` heads each index file."""

    def __init__(self, folder: Path, split: str, info: dict[str, Any], balanced: bool, files: ExitStack) -> None:
        self.folder, self.split, self.info = folder, split, info
        self.subtype = f"{split}{2017 if balanced else 2015}"
        self.title = f"Binary_{self.subtype.title()}" if balanced else split.title()
        name = f"scene_json_abstract_v002_{'binary_' if balanced else ''}{self.subtype}.zip"
        self.scenes = files.enter_context(zipfile.ZipFile(folder / name, "w"))
        self.file_names: dict[int, str] = {}  # by image_id
        self.questions: list[dict[str, Any]] = []
        self.annotations: list[msgspec.Raw] = []

    def add(self, question: dict[str, Any], annotation: dict[str, Any], scene: bytes) -> None:
        self.questions.append(question)
        self.annotations.append(msgspec.Raw(msgspec.json.encode(annotation)))
        if (image_id := question["image_id"]) not in self.file_names:
            name = self.file_names[image_id] = f"abstract_v002_{self.split}2015_{image_id:012}.json"
            _add(self.scenes, f"scene_composition_abstract_v002_{self.subtype}/{name}", scene)

    def index(self, **content: Any) -> bytes:
        header = {"info": self.info, "license": {}, "data_type": "abstract_v002", "data_subtype": self.subtype}
        return msgspec.json.encode(header | content)

    def close(self) -> None:
        stem = f"abstract_v002_{self.subtype}"
        compositions = [{"image_id": image_id, "file_name": name} for image_id, name in self.file_names.items()]
        with self.scenes:
            _add(self.scenes, f"{stem}_scene_information.json", self.index(compositions=compositions, images=[]))
        with zipfile.ZipFile(self.folder / f"Questions_{self.title}_abstract_v002.zip", "w") as archive:
            _add(archive, f"OpenEnded_{stem}_questions.json", self.index(questions=self.questions))
            if "Binary" not in self.title:
                choices = [question | {"multiple_choices": ["yes", "no", "1", "2"]} for question in self.questions]
                _add(archive, f"MultipleChoice_{stem}_questions.json", self.index(questions=choices))
        if self.split != "test":
            with zipfile.ZipFile(self.folder / f"Annotations_{self.title}_abstract_v002.zip", "w") as archive:
                _add(archive, f"{stem}_annotations.json", self.index(annotations=self.annotations))


@contextmanager
def new_data_set(destination: Location, what: str) -> Iterator[Path]:
    """A scratch folder, whose files all move to the destination at the end, or none of them."""
    if destination.children():  # the archives have the official names, and must never replace the official ones
        raise BinvqaError(f"{destination}: not empty; {what} needs a place of its own")
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
        files = sorted(Path(folder).iterdir())
        try:
            for file in files:
                (destination / file.name).move_from(file)
        except BaseException:  # half a data set would pass for a whole one, and block the next try
            for file in files:
                (destination / file.name).delete()
            raise
