"""A job's logs, under logs/<id>/: each trial's losses for TensorBoard, and Ray's warnings."""

import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from binvqa.runs.manifests import MANIFEST, RUN_FORMAT, File, RunManifest
from binvqa.storage import Location
from binvqa.storage.formats import to_json
from binvqa.torchless import without_torch

LOGS, RAY_LOG = "logs", "ray.log"
FLUSH_SECONDS = 5


class Logs:
    """Nothing on S3 can be appended to, so each flush adds an event file. TensorBoard reads a folder's in order."""

    def __init__(self, output: Location, run_id: str) -> None:
        self.id, self.folder, self._written = run_id, output / f"{LOGS}/{run_id}", dict[str, File]()
        self._local = TemporaryDirectory(prefix="binvqa-logs-")
        self.ray_log = Path(self._local.name) / RAY_LOG  # a local file, which a flush copies
        self._epochs: dict[str, list[tuple[float, int, dict[str, float]]]] = defaultdict(list)  # by trial
        self._flushed = -float(FLUSH_SECONDS)

    def add_epoch(self, trial: str, epoch: int, losses: dict[str, float]) -> None:
        self._epochs[trial].append((time.time(), epoch, losses))
        if time.monotonic() - self._flushed >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        files = {RAY_LOG: self.ray_log.read_bytes()} if self.ray_log.exists() else {}
        while self._epochs:
            trial, epochs = self._epochs.popitem()
            name = f"events.out.tfevents.{int(time.time())}.{len(self._written):06}"
            files[f"tensorboard/{trial}/{name}"] = self._events(epochs)
        files = {path: data for path, data in files.items() if data and File.of(data) != self._written.get(path)}
        if files:  # the manifest comes first, so that `clean` knows whatever a killed job leaves
            self._written |= {path: File.of(data) for path, data in files.items()}
            (self.folder / MANIFEST).write(to_json(RunManifest(RUN_FORMAT, self.id, self._written), indent=-1))
        for path, data in files.items():
            (self.folder / path).write(data)
        self._flushed = time.monotonic()

    def close(self) -> None:
        with self._local:
            self.flush()

    def _events(self, epochs: list[tuple[float, int, dict[str, float]]]) -> bytes:
        with without_torch():  # every trial waits while the driver imports
            from tensorboardX.proto.event_pb2 import Event
            from tensorboardX.record_writer import RecordWriter
            from tensorboardX.summary import scalar

        file = Path(self._local.name) / "events"
        writer = RecordWriter(str(file))
        for when, epoch, losses in epochs:
            for name, loss in losses.items():
                writer.write(Event(wall_time=when, step=epoch, summary=scalar(name, loss)).SerializeToString())
        writer.close()
        return file.read_bytes()
