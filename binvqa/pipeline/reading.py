"""The first look at the data: list its files, read its questions, and cut them into shards."""

import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.columns import cut_by_id, numbers
from binvqa.datasets.corrections import read_corrections
from binvqa.datasets.dataset import SOURCE_COLUMNS, ReadOptions
from binvqa.datasets.dataset import Dataset as LoadedData
from binvqa.datasets.description import Description, Part
from binvqa.datasets.entries import PICTURES, Entry, Image, list_files, with_members
from binvqa.datasets.leakage import find_overlaps
from binvqa.datasets.loading import load_picture_tests, load_training_data, select_entries
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.registry import check_column_map
from binvqa.engine.cache import Attempt, CachedFile, Unit
from binvqa.engine.runner import Runner
from binvqa.engine.stage import DRIVER, TASK, Step, stage
from binvqa.errors import DataError
from binvqa.language.parser import load_parser_alone
from binvqa.pipeline.files import Files, ImageList, ListFacts, chunks, fingerprints, with_checksums, write_images
from binvqa.storage import Location

SHARD_SIZE = 6000  # rows and image files together
BATCH_SIZE = 1500  # distinct questions that one step parses
SMALL_BYTES, SMALL_FILES = 100 * 2**20, 100_000  # in all, of data that the driver may read itself
CORRECTIONS = "corrections.msgpack"


@dataclass(frozen=True)
class Shard:
    """Some images of one split, with all the rows about them."""

    rows: CachedFile | None  # none for images that only `check` reads
    images: ImageList  # empty if the rows hold their scenes, or the data has none


class Ingested(msgspec.Struct):
    parts: list[Part]
    description: Description
    holds_scenes: bool  # whether the reader has read them along with the rows
    notes: list[str]
    fingerprints: dict[str, str]
    shards: list[tuple[str, ListFacts]]  # the file of its rows, if it has any, and its images
    texts: list[str]  # the files of distinct questions, if they are to be parsed
    pictures: ListFacts  # those that a gallery may show
    images: int
    problems: dict[str, Any]


def _write_shards(out: Attempt, data: LoadedData) -> list[tuple[str, list[Image]]]:
    """A split's parts are cut together, so that a scene that two of them ask about is read once."""
    shards, unasked = list[tuple[str, list[Image]]](), set(range(len(data.images)))
    for split in dict.fromkeys(part.split for part in data.parts):
        rows = pa.concat_tables(
            rows.append_column("part", pa.repeat(part.file, len(rows)))
            for part, rows in data.parts.items()
            if part.split == split
        ).combine_chunks()
        copies = defaultdict(list)
        for number, image in enumerate(data.images):
            if image.split in ("", split):
                copies[image.image_id].append(number)
        ids = numbers(rows, "image_id")
        weights = Counter(ids.tolist())
        weights.update({image_id: len(copies[image_id]) for image_id in weights})
        order = np.argsort(ids, kind="stable")
        for some in cut_by_id(weights, SHARD_SIZE):
            start, end = np.searchsorted(ids, some[0], "left", order), np.searchsorted(ids, some[-1], "right", order)
            out.table(name := f"{len(shards)}.parquet", data.join_scenes(rows.take(np.sort(order[start:end]))))
            shown = [number for image_id in some for number in copies[image_id]]
            unasked.difference_update(shown)
            shards.append((name, [data.images[number] for number in shown]))
    return shards + [("", some) for some in chunks([data.images[number] for number in sorted(unasked)])]


def _is_parsed(options: ReadOptions) -> bool:
    return options.media == "scenes" and not options.strict


def _write_texts(out: Attempt, data: LoadedData) -> list[str]:
    """The distinct questions in batches. They are cut by their hashes, so a new question changes one batch."""
    by_hash = defaultdict(list)
    for text in sorted({text for rows in data.parts.values() for text in rows["question"].unique().to_pylist()}):
        by_hash[zlib.crc32(text.encode())].append(text)
    names = list[str]()
    for some in cut_by_id({number: len(texts) for number, texts in by_hash.items()}, BATCH_SIZE):
        names.append(f"{len(names)}.texts.parquet")
        out.table(names[-1], pa.table({"question": [text for number in some for text in by_hash[number]]}))
    return names


@stage(TASK)
def ingest(out: Attempt, files: Files, options: ReadOptions) -> Ingested:
    """Reads the questions and answers, and writes them in shards. It only lists scene files and photos."""
    problems = Problems()
    everything = with_members(files.entries, problems)
    if not options.strict:
        problems.raise_errors(skip_bad_rows=True)
    entries = select_entries(everything, options)
    data = (load_picture_tests if options.photos is None else load_training_data)(entries, problems, options)
    if not problems.found:
        check_column_map([file.table for file in data.files if file.table], options.column_map)
    for overlap in (overlap for found in find_overlaps(data).values() for overlap in found):
        (problems.add_skippable if overlap.is_severe and options.strict else data.notes.append)(overlap.message)
    if corrections := data.corrections:
        out.write(CORRECTIONS, msgspec.msgpack.encode(corrections))
    if options.strict:  # a job reads them only if it uses them
        try:
            read_corrections(corrections)
        except DataError as error:
            problems.add_fatal(error)
    else:
        problems.raise_errors(skip_bad_rows=True)  # a broken file may be mended under the same checksum: never cache it
    # A row's place in its file changes whenever a row is added above it, which must not change its shard.
    data.parts = {part: rows.drop_columns(SOURCE_COLUMNS) for part, rows in data.parts.items()}
    number_of = {file.container: number for number, file in enumerate(files.entries)}
    shards = [
        (rows, write_images(out, f"{number}.images", images, number_of))
        for number, (rows, images) in enumerate(_write_shards(out, data))
    ]
    pictures = data.images if options.photos else [Image("", 0, entry) for entry in everything if _is_picture(entry)]
    unread = set(data.unread)
    return Ingested(
        parts=list(data.parts),
        description=data.description,
        holds_scenes=data.scenes is not None,
        notes=data.notes,
        fingerprints=fingerprints([entry for entry in entries if entry.path not in unread]),
        shards=shards,
        texts=_write_texts(out, data) if _is_parsed(options) else [],
        pictures=write_images(out, "pictures", pictures, number_of),
        images=len(data.images),
        problems=problems.to_builtins(),
    )


def _is_picture(entry: Entry) -> bool:
    return entry.path.lower().endswith(PICTURES)


@dataclass
class Dataset:
    location: Location
    files: list[Entry]  # the archives and the loose files
    ingested: Unit[Ingested]
    shards: list[Shard]
    pictures: ImageList
    problems: Problems
    photos: bool  # whether its images are pictures, and not scene files

    def readable_images(self, split: str) -> dict[int, Entry]:
        """By image_id, once the shards have been joined."""
        broken = {problem.message.partition(": ")[0] for problem in self.problems.found}
        images = (image for shard in self.shards for image in shard.images.read() if image.split in ("", split))
        return {image.image_id: image.entry for image in images if image.entry.path not in broken}


def open_dataset(runner: Runner, data: Location, options: ReadOptions) -> Dataset:
    """Unless `options` are strict, a broken file stops it at once. Only `ingest` looks into archives."""
    runner.check_shared([data])
    files = list_files(data)
    hashed = {entry.path: entry for entry in with_checksums(runner, select_entries(files, options))}
    used = [hashed.get(f.path, f) for f in files if f.path in hashed or f.is_archive or _is_picture(f)]
    step = Step(ingest, Files(used, by_path=True), options)
    if runner.on_one_machine and len(used) < SMALL_FILES and sum(file.size for file in used) < SMALL_BYTES:
        step = step.on(DRIVER)  # so that bad input is refused before Ray starts
    elif _is_parsed(options):
        step.meanwhile = load_parser_alone
    ingested = runner.one("Reading questions", step)
    facts, problems = ingested.info, Problems()
    problems.merge(facts.problems)
    shards = [
        Shard(ingested[rows] if rows else None, ImageList.of(ingested, images, used)) for rows, images in facts.shards
    ]
    pictures = ImageList.of(ingested, facts.pictures, used)
    return Dataset(data, files, ingested, shards, pictures, problems, options.media == "pictures")
