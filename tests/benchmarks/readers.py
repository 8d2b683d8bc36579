"""Times the reader of each format on generated data: python -m tests.benchmarks.readers [RUN]

Each time is that of `binvqa check`, start-up included. With a run that has `reasoner`, it also answers the graphs.
"""

import csv
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq

from tests.benchmarks.measure import binvqa

THINGS = ("dog", "cat", "table", "chair", "ball", "tree", "man", "woman", "cup", "bench", "car", "lamp")
COLOURS, SHAPES = ("Yellow", "Black", "#0099ff"), ("circle", "square", "triangle")
OBJECTS, QUESTIONS_A_SCENE = 16, 5


def questions(count):
    rng = Random(0)
    return [
        {
            "question_id": number,
            "question": f"Is the {rng.choice(THINGS)} near a {rng.choice(THINGS)} or w{rng.randrange(2000)}?",
            "answer": rng.choice(["yes", "no"]),
            "image": f"s{number // QUESTIONS_A_SCENE}",
            "split": "train" if number < count // 2 else "test",
        }
        for number in range(count)
    ]


def _delimited(rows, file, delimiter):
    with file.open("w", newline="") as opened:
        writer = csv.DictWriter(opened, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


WRITERS = {
    "csv": partial(_delimited, delimiter=","),
    "tsv": partial(_delimited, delimiter="\t"),
    "jsonl": lambda rows, file: file.write_text("".join(json.dumps(row) + "\n" for row in rows)),
    "json": lambda rows, file: file.write_text(json.dumps(rows)),
    "parquet": lambda rows, file: pq.write_table(pa.Table.from_pylist(rows), file),
}


def write_table(folder, count, ending):
    WRITERS[ending](questions(count), folder / f"questions.{ending}")


def write_graphs(folder, count):
    rng = Random(0)

    def thing():
        relations = [{"name": name, "object": str(rng.randrange(OBJECTS))} for name in ("near", "behind", "on")]
        box = {side: rng.randrange(1, 300) for side in "xywh"}
        return box | {"name": rng.choice(THINGS), "attributes": [rng.choice(["red", "old"])], "relations": relations}

    scenes = {
        f"s{number}": {"width": 600, "height": 600, "objects": {str(id_): thing() for id_ in range(OBJECTS)}}
        for number in range(count // QUESTIONS_A_SCENE)
    }
    (folder / "scenes.json").write_text(json.dumps(scenes))
    write_table(folder, count, "csv")


def write_nlvr(folder, count):
    rng = Random(0)

    def shape():
        place = {"x_loc": rng.randrange(70), "y_loc": rng.randrange(70), "size": rng.choice([10, 20, 30])}
        return place | {"type": rng.choice(SHAPES), "color": rng.choice(COLOURS)}

    rows = [
        {
            "sentence": f"There are {number % 7} black squares in a box.",
            "label": rng.choice(["true", "false"]),
            "identifier": f"{number // 4}-{number % 4}",
            "structured_rep": [[shape() for _ in range(4)] for _ in range(3)],
        }
        for number in range(count)
    ]
    WRITERS["jsonl"](rows, folder / "train.json")


FORMATS = {ending: (partial(write_table, ending=ending), (1_000, 100_000)) for ending in WRITERS}
FORMATS |= {"scene graphs": (write_graphs, (1_000, 50_000)), "NLVR": (write_nlvr, (1_000, 20_000))}


def readers(run=None):
    for name, (write, counts) in FORMATS.items():
        for count in counts:
            with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as output:
                write(Path(data), count)
                print(f"check, {name}, {count:,} questions: {binvqa('check', '--data', data)}")
                if run and write is write_graphs:
                    flags = ("--run", run, "--model", "reasoner", "--data", data, "--results", f"{output}/r.json")
                    print(f"  predict with reasoner, the {count // 2:,} of test: {binvqa('predict', *flags)}")


if __name__ == "__main__":
    readers(*sys.argv[1:])
