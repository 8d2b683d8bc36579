"""The job that asks a vision-language model each question with its picture, and again without.

A shard of pictures flows through Ray Data: CPU tasks decode it, an actor that holds the model answers its questions,
and the answers become a unit of the cache. A question that several rows or sets repeat is asked once.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from PIL import Image

from binvqa.columns import cut_by_id, numbers
from binvqa.config import Settings
from binvqa.datasets.dataset import ReadOptions
from binvqa.datasets.description import Part, describe_set
from binvqa.datasets.entries import Entry, readers
from binvqa.datasets.pictures import UNTRAINED
from binvqa.datasets.readers.column_aliases import parse_column_map
from binvqa.engine.cache import Attempt, CachedFile, Unit
from binvqa.engine.keys import library_version
from binvqa.engine.runner import JobRunner, Runner
from binvqa.engine.stage import DRIVER, LARGE_NETWORK, TASK, Rows, Step, stage
from binvqa.evaluation.predictions import System
from binvqa.models.answers import yes_no
from binvqa.photos.images import open_photo
from binvqa.pipeline.files import Files
from binvqa.pipeline.publish import Finished, Publisher
from binvqa.pipeline.reading import Dataset, open_dataset
from binvqa.pipeline.rows import read_rows, with_kinds
from binvqa.pipeline.scoring import Answered, evaluate, illustrate
from binvqa.pipeline.sets import summarise
from binvqa.pipeline.shards import Joined, join_shards
from binvqa.storage import Location
from binvqa.vlm.pinned import Pinned, pin
from binvqa.vlm.settings import VlmSettings

if TYPE_CHECKING:
    from binvqa.vlm.model import Vlm

PICTURES_PER_STEP, BYTES_PER_STEP = 32, 16 * 2**20  # of files; decoded, they take some twenty times as much
QUESTIONS_PER_STEP = 512  # without pictures
BELIEFS, PREDICTIONS = "beliefs.parquet", "predictions.parquet"
BLIND = " blind"  # ends the name of the row without pictures
T = TypeVar("T")


class Network(NamedTuple):
    """Which weights, and how to ask them."""

    pinned: Pinned
    settings: VlmSettings
    device: str
    precision: str


class Query(NamedTuple):
    picture: Entry | None
    question: str


class Gathered(msgspec.Struct):
    evasive: int  # rows on which the model more likely begins with another word than with yes or no


@cache
def _running(network: Network) -> "Vlm":
    from binvqa.vlm.model import Vlm  # imports torch, which planning the job does not need

    return Vlm(*network)


@stage(TASK)
def decode_pictures(files: Files) -> pa.Table:
    entries = files.entries
    pictures = [open_photo(read(), entry.path) for entry, read in zip(entries, readers(entries), strict=True)]
    pixels = pa.array((picture.tobytes() for picture in pictures), pa.large_binary())
    return pa.table({"size": [picture.size for picture in pictures], "pixels": pixels})


@stage(LARGE_NETWORK)
def beliefs(out: Attempt, pictures: pa.Table, questions: list[list[str]], network: Network) -> None:
    """The actor stores the shard itself: a task after it could wait long for a CPU, and the work would be at risk."""
    from binvqa.vlm.passes import Asked

    asked = [
        Asked(Image.frombytes("RGB", size.as_py(), pixels.as_buffer()), about)
        for size, pixels, about in zip(pictures["size"], pictures["pixels"], questions, strict=True)
    ]
    out.table(BELIEFS, pa.table(_running(network).answer(asked)._asdict()))


@stage(LARGE_NETWORK)
def blind_beliefs(out: Attempt, questions: list[str], network: Network) -> None:
    out.table(BELIEFS, pa.table(_running(network).answer_blind(questions)._asdict()))


@stage(DRIVER)
def gather_beliefs(out: Attempt, shards: list[CachedFile], places: list[int]) -> Gathered:
    """A test set's predictions, in the order of its rows. `places` count through all the shards."""
    found = pa.concat_tables(shard.table() for shard in shards).take(places)
    out.table(PREDICTIONS, yes_no(numbers(found, "p_yes")))
    return Gathered(int(np.sum(numbers(found, "p_either") < 0.5)))


def _find_network(runner: Runner, settings: Settings) -> Network:
    chosen = VlmSettings(*(getattr(settings, f"vlm_{name}") for name in VlmSettings._fields))
    return Network(pin(settings.vlm_model), chosen, runner.device, runner.precision(settings.precision))


def _cut(items: Iterable[tuple[T, str, int]], most: int) -> list[list[T]]:
    """Shards by a hash of each item's name, and up to `most` by its weight, so that a new item changes one shard."""
    by_hash, weights = defaultdict(list), defaultdict[int, int](int)
    for item, name, weight in sorted(items, key=lambda triple: triple[1]):
        by_hash[hashed := zlib.crc32(name.encode())].append(item)
        weights[hashed] += weight
    return [[item for hashed in some for item in by_hash[hashed]] for some in cut_by_id(weights, most)]


class Asking(NamedTuple):
    """Finished shards, and the place of each query's answer among all their rows."""

    shards: list[CachedFile]
    places: dict[Query, int]

    @classmethod
    def of(cls, units: list[Unit[None]], in_order: Iterable[Query]) -> "Asking":
        return cls([unit[BELIEFS] for unit in units], {query: place for place, query in enumerate(in_order)})


def _ask_blind(runner: Runner, queries: list[Query], network: Network) -> Asking:
    distinct = {query.question for query in queries}
    shards = [sorted(some, key=len) for some in _cut(((text, text, 1) for text in distinct), QUESTIONS_PER_STEP)]
    units = runner.run("Answering without pictures", [Step(blind_beliefs, some, network) for some in shards])
    return Asking.of(units, (Query(None, question) for some in shards for question in some))


def _ask_with_pictures(runner: Runner, queries: list[Query], network: Network) -> Asking:
    about = defaultdict(list)
    for picture, question in sorted(dict.fromkeys(queries), key=lambda query: query.question):
        if picture:
            about[picture].append(question)
    least = BYTES_PER_STEP // PICTURES_PER_STEP
    shards = _cut(((picture, picture.checksum, max(least, picture.size)) for picture in about), BYTES_PER_STEP)
    steps = [
        Rows(decode_pictures, Files(some)).into(beliefs, [about[picture] for picture in some], network)
        for some in shards
    ]
    in_order = (Query(picture, question) for some in shards for picture in some for question in about[picture])
    return Asking.of(runner.run("Answering with pictures", steps), in_order)


def _queries(dataset: Dataset, joined: Joined, part: Part) -> list[Query]:
    """One for each row."""
    pictures, rows = dataset.readable_images(part.split), read_rows(with_kinds(joined.parts[part], "questions"))
    return [
        Query(pictures[row["image_id"]], row["question"]) for row in rows.select(["image_id", "question"]).to_pylist()
    ]


def _answer(
    runner: Runner, dataset: Dataset, joined: Joined, name: str, network: Network
) -> tuple[list[Answered], list[str]]:
    """Each test set's predictions, and what a reader should know about them."""
    tests = dataset.ingested.info.description.test_sets
    seeing = {test.name: _queries(dataset, joined, test.part) for test in tests}
    blind = {test: [Query(None, query.question) for query in queries] for test, queries in seeing.items()}
    every = [query for queries in seeing.values() for query in queries]
    models = {  # the quick one first, so that a model that cannot run fails early
        name + BLIND: (blind, _ask_blind(runner, every, network)),
        name: (seeing, _ask_with_pictures(runner, every, network)),
    }
    answered, notes = [Answered(test.name, joined.parts[test.part], []) for test in tests], _describe(name, network)
    for test in answered:
        for model, (queries, asking) in models.items():
            step = Step(gather_beliefs, asking.shards, [asking.places[query] for query in queries[test.name]])
            unit = runner.one("Gathering answers", step)
            test.answers.append((System(model, "", UNTRAINED), [[unit[PREDICTIONS]]]))
            if unit.info.evasive:
                notes.append(
                    f"On {unit.info.evasive:,} of the {len(queries[test.name]):,} questions of "
                    f"{describe_set(test.name)}, "
                    f"{model} would more likely begin with another word than yes or no. The likelier of the two counts "
                    "all the same."
                )
    return answered, notes


def _describe(name: str, network: Network) -> list[str]:
    tiles = "on" if network.settings.tiles else "off"
    return [
        f"{name} is at revision {network.pinned.revision[:12]}, in {network.precision}, with the prompt "
        f'"{network.settings.prompt}" and vlm_tiles {tiles}. Its answer is the likelier first word, yes or no.',
        "A pretrained model may have seen these questions, pictures and answers; many were trained on VQA and COCO.",
    ]


def _job(runner: JobRunner, data: Location, settings: Settings) -> Finished:
    name, network = settings.vlm_model, _find_network(runner, settings)  # first, so that a wrong name costs no work
    dataset = open_dataset(runner, data, ReadOptions("pictures", column_map=parse_column_map(settings.column_map)))
    joined = join_shards(runner, dataset, settings.skip_bad_rows, parse=False)
    summary = summarise(dataset, joined, left_out=[], vectors=None)
    answered, notes = _answer(runner, dataset, joined, name, network)
    summary.notes += notes
    summary.files[name] = network.pinned.revision
    scores = runner.one("Scoring", Step(evaluate, [], answered, [], summary.description, [], [name + BLIND], []))
    figures = runner.one("Drawing", Step(illustrate, scores["results.json"], [], None, None, None))
    publisher = Publisher(runner, "vlm", settings, summary)
    publisher.run.devices = "an actor for each GPU" if network.device == "cuda" else "one actor on CPUs"
    publisher.run.versions["transformers"] = library_version("transformers")
    return publisher.publish(scores, figures)


def run_vlm(data: Location, output: Location, settings: Settings, use_ray: bool = True) -> Finished:
    runner = JobRunner(output, settings, use_ray)
    return runner.carry_out(partial(_job, runner, data, settings))
