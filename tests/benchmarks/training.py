"""The sections of `make bench` that train: one model, and the paper's grid."""

import json
import shutil
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from binvqa.columns import concat_columns
from binvqa.datasets.pairs import find_opposite_pairs
from binvqa.evaluation.accuracy import score_answers
from binvqa.grid import MEMBERS
from binvqa.language.lexicon import Lexicon
from binvqa.models.answers import YES_NO
from binvqa.models.model import Context, Session, new_model
from binvqa.precision import best_precision
from binvqa.processes import local_cpus
from tests.benchmarks import inputs, plain_training
from tests.benchmarks.measure import binvqa
from tests.support import latest

SCENES = 50_000
SETS = ("unbalanced", "balanced")
ENSEMBLES = {"blind-q+tuple": "", "q+tuple+h-img": "h_img", "q+tuple+a-img": "a_img"}
PAPERS_GRID = ",".join(["prior", "ngram", *ENSEMBLES])
PRESETS = ("default", "quick")  # by default ours trains on, well past the plain script's accuracy
PRECISIONS = tuple(dict.fromkeys([best_precision("cpu"), "fp32"]))


class Prepared(NamedTuple):
    data: Path
    output: Path
    tables: dict[tuple[str, str], pa.Table]  # by the training set that the features were fitted on, and the rows
    context: Context


def read_prepared(data, output, shards):
    kinds = "questions", "labels", "features", "split"
    tables = {
        (shard["fitted_on"], shard["rows"]): concat_columns(
            [pa.concat_tables(map(pq.read_table, shard[kind])) for kind in kinds if kind in shard]
        ).sort_by("question_id")
        for shard in shards
    }
    vectors, fitted = (next(output.glob(f"cache/{stage}/*/*/*.safetensors")) for stage in ("vectors", "fit"))
    return Prepared(data, output, tables, Context(Lexicon.from_bytes(vectors.read_bytes()), fitted.read_bytes()))


@cache
def prepared(bench):
    """Scenes that their questions are about, so that there is something to learn."""
    data, output = inputs.scenes(bench.work, SCENES, full_size=False), bench.fresh("prepared")
    shards = json.loads(binvqa("prepare", "--data", data, "--output", output).stdout)["shards"]
    return read_prepared(data, output, shards)


def model(bench):
    *_, tables, context = prepared(bench)
    rows = tables["balanced", "train"]
    torch.set_num_threads(1)
    plain = plain_training.train(rows, context.lexicon, "q", "a_img")[1]
    seconds, target = min(plain, key=lambda epoch: epoch[1])
    print(f"one q+a-img on one core, {len(rows):,} rows")
    print(f"  plain script: {plain[-1][0] / len(plain):.2f} s an epoch; best loss {target:.3f}, after {seconds:.1f} s")
    for precision in PRECISIONS:
        network, started = new_model(MEMBERS["q+a-img"].having({"precision": precision}), context), time.perf_counter()
        losses = [epoch["validation_loss"] for epoch in network.learn(network.prepare(rows), Session())]
        each = (time.perf_counter() - started) / len(losses)
        print(f"  ours in {precision}: {each:.2f} s an epoch; best loss {min(losses):.3f}")
        if epochs := next((number for number, loss in enumerate(losses, 1) if loss <= target), 0):
            print(f"    as low as the plain script in {epochs * each:.1f} s, {seconds / (epochs * each):.1f}x as fast")


def plain_grid(tables, lexicon):
    """Its score in each cell: model, training set and test."""
    cells = {}
    for train in SETS:
        for name, kind in ENSEMBLES.items():
            nets = [plain_training.train(tables[train, "train"], lexicon, words, kind)[0] for words in ("q", "tuple")]
            for test in SETS:
                rows = tables[train, f"{test} val"]
                summed = sum(plain_training.logits(net, plain_training.examples(rows, lexicon, kind)) for net in nets)
                answers = np.array(YES_NO)[summed.argmax(1)]
                cells[name, train, test] = 100 * score_answers(rows, [pa.chunked_array([answers])]).mean()
                if test == "balanced":
                    right = answers == rows["answer"].to_numpy()
                    cells[name, train, "pairs"] = 100 * right[find_opposite_pairs(rows)].all(1).mean()
    return cells


def _our_grid(bench, *settings, cores=None):
    data, output = prepared(bench).data, shutil.copytree(prepared(bench).output, bench.fresh("out"))
    job = ["ablations", "--data", data, "--seeds", 1, "--models", PAPERS_GRID, "--output", output]
    job += [word for setting in settings for word in ("--set", setting)]
    measured = binvqa(*job, cores=cores)
    print(f"  {' '.join(settings)}, {cores or 'all'} cores: {measured}; again, unchanged: {binvqa(*job).seconds:.1f} s")
    return measured.seconds, {(row["model"], row["train"], row["test"]): row for row in latest(output)["rows"]}


def grid(bench):
    *_, tables, context = prepared(bench)
    print("the paper's grid, one seed, after prepare")
    ours = {
        f"{preset} {precision}": _our_grid(bench, f"precision={precision}", f"preset={preset}")
        for precision in PRECISIONS
        for preset in PRESETS
    }
    alone = _our_grid(bench, f"precision={PRECISIONS[0]}", "preset=quick", cores=1)[0]
    print(f"  all cores are {alone / ours[f'quick {PRECISIONS[0]}'][0]:.2f}x as fast as one")
    torch.set_num_threads(local_cpus())
    started = time.perf_counter()
    plain = plain_grid(tables, context.lexicon)
    seconds = time.perf_counter() - started
    for cell, score in plain.items():
        shown = ["{} {mean:.1f} ({low:.1f}-{high:.1f})".format(how, **rows[cell]) for how, (_, rows) in ours.items()]
        print("    {}, {} -> {}:".format(*cell), f"plain {score:.1f},", ", ".join(shown))
    print(f"  plain script: {seconds:.1f} s")
    for how, (taken, rows) in ours.items():
        higher = sum(rows[cell]["low"] > score for cell, score in plain.items())
        lower = sum(rows[cell]["high"] < score for cell, score in plain.items())
        print(f"  {how}: {seconds / taken:.1f}x as fast; of {len(plain)} cells, higher in {higher}, lower in {lower}")
