"""Writes a finished run. Its manifest comes first and run.json last, and only then may latest.json move."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import msgspec

from binvqa.config import Settings
from binvqa.engine.cache import CachedFile, Unit
from binvqa.engine.keys import library_version, source_key
from binvqa.engine.runner import JobRunner
from binvqa.errors import StorageError
from binvqa.pipeline.sets import Experiment
from binvqa.pipeline.training import WEIGHTS, Trained
from binvqa.progress import say
from binvqa.report.files import report_files
from binvqa.runs.changes import compare
from binvqa.runs.manifests import MANIFEST, RUN_FORMAT, File, RunManifest
from binvqa.runs.record import FORMAT, DataSummary, Results, Run, StoredFile, StoredModel, UsersModel
from binvqa.runs.store import RECORD, RESULTS, advance_latest
from binvqa.runs.yardstick import YARDSTICK, read_past
from binvqa.storage import Location
from binvqa.storage.formats import to_json
from binvqa.user_code import UserCode

_VERSIONED = ("binvqa", "ray", "torch", "spacy", "en_core_web_lg", "gensim", "numpy", "pyarrow", "scikit-learn")


class Finished(NamedTuple):
    folder: Location
    run: Run
    results: Results


class Publisher:
    def __init__(self, runner: JobRunner, command: str, settings: Settings, inputs: DataSummary) -> None:
        self.runner, self.settings, self.folder = runner, settings, runner.output / f"runs/{runner.claim.id}"
        self.copies: dict[str, tuple[str, CachedFile]] = {}  # by content, so that equal files are kept once
        names = (*_VERSIONED, "transformers") if inputs.description.photos else _VERSIONED
        versions = {"python": sys.version.split()[0]} | {name: library_version(name) for name in names}
        self.run = Run(
            format=FORMAT,
            id=runner.claim.id,
            command=command,
            preset=settings.preset,
            settings=settings.record(),
            departures=settings.departures(),
            versions=versions | {"binvqa's source": source_key()},
            inputs=inputs,
            devices=f"{settings.workers} {'GPU' if runner.device == 'cuda' else 'CPU'} for each trial",
            timings=runner.seconds,
            units=sorted(runner.finished),
            built=sorted(runner.built),
            models=[],
            vectors=None,
            encoders={},
        )

    def _keep(self, path: str, file: CachedFile) -> StoredFile:
        return StoredFile(self.copies.setdefault(file.key, (path, file))[0], file.key)

    def add_models(self, experiment: Experiment, trained: Trained) -> None:
        """With all that `ask` needs besides the weights."""
        run = self.run
        for trial, unit in trained.units.items():
            folder = "/".join(filter(None, ("models", trial.train, trial.variant.replace("/", " "))))
            fitted = experiment.inputs[trial.variant, trial.train].context.fitted
            weights = self._keep(f"{folder}/{trial.member}-seed{trial.seed}.safetensors", unit[WEIGHTS])
            kept = self._keep(f"{folder}/{fitted.location.name}", fitted) if fitted else None
            run.models.append(StoredModel(*trial, weights, kept, unit.info.seconds))
        if experiment.vectors:
            run.vectors = self._keep("models/vectors.safetensors", experiment.vectors.file)
        run.encoders = {  # "auto" is settled anew by the machine that `ask` runs on, which may lack bf16
            variant: {role: network | {"precision": self.settings.precision} for role, network in networks.items()}
            for variant, networks in experiment.encoders.items()
        }
        for name, member in experiment.grid.members.items():
            if isinstance(code := member.source, UserCode):
                run.users_models[name] = UsersModel(code.file, code.own_key)
                run.versions[f"{name}'s source"] = code.own_key[:8]

    def publish(self, scores: Unit[None], figures: Unit[None]) -> Finished:
        run, output, files = self.run, self.runner.output, {RESULTS: scores[RESULTS].read()}
        results = msgspec.json.decode(files[RESULTS], type=Results)
        previous, yardstick, passed_over = read_past(output, run)
        if previous:
            run.previous, (run.changes, run.drops) = previous.id, compare(previous, yardstick, run, results)
        elif self.settings.fail_on_drop:
            say(f"warning: no earlier good run of {run.command} on this data, so no cell could drop")
        run.changes += passed_over
        run.accepted = not (self.settings.fail_on_drop and run.drops)
        if run.accepted:
            files[YARDSTICK] = to_json(yardstick.after(run, results.rows), indent=-1)
        files |= report_files(run, results, figures["figures.json"].json())
        for name in ("results.parquet", "predictions.parquet"):
            self._keep(name, scores[name])
        self._store(files, to_json(run))
        if run.accepted:
            advance_latest(output, run.id)
        self.runner.claim.file.delete()
        return Finished(self.folder, run, results)

    def _store(self, files: dict[str, bytes], record: bytes) -> None:
        copies = dict(self.copies.values())
        written = {path: File(file.key) for path, file in copies.items()}
        written |= {path: File.of(data) for path, data in (files | {RECORD: record}).items()}
        try:
            (self.folder / MANIFEST).write(to_json(RunManifest(RUN_FORMAT, self.run.id, written), indent=-1))
            with ThreadPoolExecutor(8) as pool:
                jobs = [pool.submit(file.copy_to, self.folder / path) for path, file in copies.items()]
                jobs += [pool.submit((self.folder / path).write, data) for path, data in files.items()]
            for job in jobs:
                job.result()
            (self.folder / RECORD).write(record)
        except BaseException:
            with suppress(StorageError):
                self.folder.remove([RECORD, *written, MANIFEST])
            raise
