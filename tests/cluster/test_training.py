"""A user's model through `make submit`, on two nodes and S3: searched, and trained though a worker is killed."""

from collections import Counter

import pytest

from binvqa.storage import locate
from tests.cluster.support import outcome, submit
from tests.support import ROOT, latest

pytestmark = pytest.mark.cluster

# It notes each step, and the second of two workers kills itself once, in the middle of its fifth epoch.
FRAGILE = """
import os, pathlib, signal, torch
from base import MyModel
from binvqa.models import progress

progress.CHECKPOINT_SECONDS = 0

class Fragile(MyModel):
    steps = 0

    def after_step(self, learning_rate, steps_per_epoch):
        if not torch.distributed.is_initialized() or torch.distributed.get_rank() != 1:
            return
        self.steps += 1
        with open({folder!r} + "/steps", "a") as file:
            print(os.getpid(), steps_per_epoch, file=file)
        if self.steps == 4 * steps_per_epoch + 2 and (fuse := pathlib.Path({folder!r}, "fuse")).exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
"""
EPOCHS = 7
SETTINGS = f"""
seeds: 1
train_sets: balanced
max_epochs: {EPOCHS}
batch_size: 64
search: {{learning_rate: {{log: [0.001, 0.01]}}, width: [16, 32]}}
search_trials: 3
"""


def test_a_users_model_is_searched_and_a_killed_worker_resumes_from_s3(cluster, s3, data, tmp_path):
    def run():
        """The results, the weights' hash, and the epochs that each process of the second worker ran."""
        flags = f"--config {tmp_path}/settings.yaml --models {tmp_path}/fragile.py:Fragile"
        log, code = outcome(submit(cluster, remote, output, "WORKERS=2", f"ARGS={flags}"))
        assert code == 0, log
        steps = Counter((tmp_path / "steps").read_text().splitlines())
        (tmp_path / "steps").unlink()
        epochs = [round(count / int(process.split()[1])) for process, count in steps.items()]
        assert latest(output, "run.json")["devices"] == "2 CPU for each trial"
        return latest(output), latest(output, "run.json")["models"][0]["weights"]["sha256"], epochs

    (tmp_path / "base.py").write_text((ROOT / "jobs/my_model.py").read_text())
    (tmp_path / "fragile.py").write_text(FRAGILE.format(folder=str(tmp_path)))
    (tmp_path / "settings.yaml").write_text(SETTINGS)
    remote, output = s3.upload(data), f"{s3.uri}/own model"
    results, weights, epochs = run()
    assert epochs == [EPOCHS]
    assert {row["model"] for row in results["rows"]} == {"Fragile"}
    assert sorted(row["epochs"] for row in results["search"]) == [2, 3, EPOCHS]
    assert [row["epochs"] for row in results["search"] if row["chosen"]] == [EPOCHS]

    # Only the final training is done again.
    cache = locate(f"{output}/cache/train")
    cache.remove(file.path for file in cache.contents())
    (tmp_path / "fuse").touch()
    *same, (before, after) = run()
    assert same == [results, weights]
    assert before == 4
    assert after in (EPOCHS - 4, EPOCHS - 3)  # the last checkpoint may still have been on its way
