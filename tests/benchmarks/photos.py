"""The photo section of `make bench`: cold jobs beside the plain script, and the private oneDNN operators' gain."""

import json
import time
from unittest.mock import patch

import numpy as np
import torch

from binvqa.photos import layers, weights
from binvqa.photos.retrieval import Retriever
from binvqa.precision import torch_dtype
from binvqa.processes import local_cpus
from tests.benchmarks import inputs, plain_photos
from tests.benchmarks.measure import binvqa
from tests.benchmarks.training import PRECISIONS

PHOTOS, PLAIN_PHOTOS = 200, 12
JOBS = {"all models": (), "likeness alone": ("--models", "likeness")}


def _owlvit_seconds(precision):
    retriever, photo, times = Retriever(weights.RETRIEVER, "cpu", precision), np.zeros((640, 640, 3), np.uint8), []
    for _ in range(4):
        started = time.perf_counter()
        next(retriever.retrieve([photo], [[["a dog"]]]))
        times.append(time.perf_counter() - started)
    return min(times)


def photos(bench):
    data = inputs.photos(bench.work, bench.photo_source, PHOTOS // 2)
    for precision in PRECISIONS:
        torch.set_num_threads(local_cpus())
        plain = plain_photos.seconds_a_photo(data, "val", PLAIN_PHOTOS, torch_dtype(precision))
        print(f"{PHOTOS} photos in {precision}; the plain script's regions and features: {plain:.3f} s a photo")
        for name, flags in JOBS.items():
            output = bench.fresh("out")
            whole = binvqa("photos", "--data", data, "--output", output, "--set", f"precision={precision}", *flags)
            timings = json.loads(next(output.glob("runs/*/run.json")).read_text())["timings"]
            ours = timings["Looking at photos"] / PHOTOS
            print(f"  {name}, cold: {whole}")
            print(f"    regions and features, loading included: {ours:.3f} s a photo, {plain / ours:.1f}x as fast")
        torch.set_num_threads(1)
        with patch.object(layers, "_can_pack", lambda weight: False):
            public = _owlvit_seconds(precision)
        gain = public / _owlvit_seconds(precision)
        print(f"  OWL-ViT on one core: {public:.3f} s; oneDNN's operators make it {gain:.2f}x as fast")
