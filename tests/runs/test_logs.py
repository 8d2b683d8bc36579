"""Logs and checkpoints: what they hold, and what `clean` makes of them."""

import subprocess
import sys

from binvqa.runs.checkpoints import Checkpoint
from binvqa.runs.claims import Claim
from binvqa.runs.clean import clean
from binvqa.runs.logs import Logs
from binvqa.storage import locate
from tests.support import logged, warm_copy


def test_the_first_epoch_is_written_at_once_and_the_rest_in_order(tmp_path):
    logs, trial = Logs(locate(tmp_path), "id"), tmp_path / "logs/id/tensorboard/a/seed 0"
    logs.add_epoch("a/seed 0", 1, {"train_loss": 0.5})
    assert logged(trial, "train_loss") == [(1, 0.5)]
    logs.add_epoch("a/seed 0", 2, {"train_loss": 0.25})
    logs.ray_log.write_text("a warning")
    logs.close()
    assert logged(trial, "train_loss") == [(1, 0.5), (2, 0.25)]
    assert (tmp_path / "logs/id/ray.log").read_text() == "a warning"


def written(unit, data):
    checkpoint = Checkpoint(unit)
    checkpoint.write(data)
    checkpoint._wait()
    return checkpoint


def test_a_damaged_checkpoint_is_not_used(tmp_path):
    checkpoint = written(locate(tmp_path), b"one\ntwo")
    assert checkpoint.read() == b"one\ntwo"
    sound = checkpoint.file.read()
    for damaged in (sound[:-1], sound.replace(b"two", b"tw0"), b""):
        checkpoint.file.write(damaged)
        assert checkpoint.read() is None


def test_clean_removes_only_its_own_logs_and_checkpoints_that_nothing_names(reference, tmp_path):
    output = locate(warm_copy(reference, tmp_path / "out"))
    running, gone = Claim(output), Claim(output)
    running.add([f"train/{'a' * 24}"])
    gone.file.delete()
    for run_id in (reference.run.id, running.id, gone.id):
        logs = Logs(output, run_id)
        logs.add_epoch("trial", 1, {"train_loss": 1})
        logs.close()
    (output / f"logs/{gone.id}/notes.txt").write(b"mine")
    (output / "logs/mine/ray.log").write(b"mine")
    for name in "ab":
        written(output / f"cache/train/{name * 24}", b"state")
    (output / f"cache/train/{'c' * 24}/checkpoint").write(b"mine")
    before = {file.path for file in output.contents()}
    clean(output, keep=None)
    removed = sorted(before - {file.path for file in output.contents()})
    assert [path.partition("events.out")[0] for path in removed] == [
        f"cache/train/{'b' * 24}/checkpoint",
        f"logs/{gone.id}/manifest.json",
        f"logs/{gone.id}/tensorboard/trial/",
    ]


def test_writing_losses_does_not_import_torch(tmp_path):
    code = f"""
import sys
from binvqa.runs.logs import Logs
from binvqa.storage import locate
Logs(locate({str(tmp_path)!r}), "id").add_epoch("trial", 1, {{"train_loss": 0.5}})
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(list(tmp_path.rglob("events.out.*"))) == 1
