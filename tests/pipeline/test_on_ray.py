"""The command on its embedded Ray, undisturbed and with faults, against the numbers of the reference run."""

import ipaddress
import json
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest
import ray

from binvqa.runs.clean import clean
from binvqa.storage import locate
from tests.support import (
    QUICK_FLAGS,
    TRIAL,
    assert_same_numbers,
    descendant,
    editing,
    finish,
    latest,
    logged,
    present,
    run_here,
    start,
    unpack,
    wait_for,
    warm_copy,
)

pytestmark = pytest.mark.slow

CALLBACK = """
import json
from ray import tune

class Listener(tune.Callback):
    def on_trial_result(self, iteration, trials, trial, result, **info):
        with open({file!r}, "a") as file:
            print(json.dumps([str(trial), result["epoch"], result["validation_loss"]]), file=file)

callback = Listener()
"""


def job(data, output, *flags):
    return start("ablations", "--data", data, "--output", output, *QUICK_FLAGS, *flags)


def untrained_copy(reference, folder):
    output = warm_copy(reference, folder)
    shutil.rmtree(output / "cache/train")
    return output


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def assert_gone(processes):
    alive = psutil.wait_procs(processes, timeout=15)[1]
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def assert_on_loopback(processes):
    sockets = [c for c in psutil.net_connections() if c.pid in {p.pid for p in processes} and c.status == "LISTEN"]
    addresses = {ipaddress.ip_address(socket.laddr.ip.removeprefix("::ffff:")) for socket in sockets}
    assert addresses
    assert all(address.is_loopback for address in addresses)


def test_a_killed_data_worker_and_a_killed_trial_change_nothing(data, reference, tmp_path):
    (tmp_path / "watch.py").write_text(CALLBACK.format(file=str(tmp_path / "heard")))
    process = job(data, tmp_path, "--callbacks", f"{tmp_path}/watch.py:callback")
    operators = "ray::MapBatches(read_questions)->MapBatches(add_tuples)->MapBatches(join)"
    wait_for(lambda: descendant(process, operators), process).kill()
    wait_for(lambda: descendant(process, TRIAL), process).kill()
    started = family(process)
    assert_on_loopback(started)
    out, err = finish(process)
    assert latest(tmp_path)["rows"] == latest(reference.folder.parent.parent)["rows"]
    assert out == (tmp_path / "runs" / latest(tmp_path, "run.json")["id"] / "report.md").read_text() + "\n"
    assert "Training: done" in err
    assert not [*tmp_path.rglob("*.pkl"), *tmp_path.rglob("checkpoint")]
    assert_gone(started)

    heard = {
        (name, epoch): loss for name, epoch, loss in map(json.loads, (tmp_path / "heard").read_text().splitlines())
    }
    networks = [model for model in reference.run.models if model.member not in ("prior", "ngram")]
    assert heard.keys() == {(f"{m.member}/{m.train}/seed {m.seed}", epoch) for m in networks for epoch in (1, 2)}
    trial = "relational/balanced/seed 1"
    on_board = dict(logged(min(tmp_path.glob("logs/*/tensorboard")) / trial, "validation_loss"))
    assert on_board == pytest.approx({epoch: heard[trial, epoch] for epoch in (1, 2)})


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_killed_or_interrupted_driver_leaves_nothing_running_and_is_resumed(data, reference, tmp_path, how, code):
    output = untrained_copy(reference, tmp_path / "out")
    process = job(data, output)
    wait_for(lambda: len(list(output.glob("cache/train/*/manifest.json"))) > 8, process)
    started = family(process)
    agents = [descendant(process, f"ray::{name}Agent") for name in ("Dashboard", "RuntimeEnv")]
    process.send_signal(how)
    assert "SIGTERM" not in finish(process, code)[1]  # the heading of a native stack
    for agent in agents if how == signal.SIGKILL else ():
        agent.kill()  # orphaned, they would take a minute to give up
    assert_gone(started)
    assert latest(output, "run.json")["id"] == reference.run.id
    finished = {f"train/{file.parent.name}" for file in output.glob("cache/train/*/manifest.json")}

    resumed = run_here(data, output)
    assert resumed.results == reference.results
    assert resumed.run.built
    assert not finished & set(resumed.run.built)


def test_termination_while_ray_starts(data, tmp_path):
    process = job(data, tmp_path)
    wait_for(lambda: descendant(process, str(Path(ray.__file__).parent / "core/src/ray/raylet")), process)
    started = family(process)
    process.terminate()
    finish(process, 143)
    assert_gone(started)


def test_two_runs_at_once_with_clean_beside_them(data, reference, tmp_path):
    processes = [job(data, tmp_path, "--models", "ngram,blind-q,tuple+a-img") for _ in range(2)]
    wait_for(lambda: (tmp_path / "cache/join").exists(), processes[0])
    while all(process.poll() is None for process in processes):
        clean(locate(tmp_path), keep=None)
        time.sleep(0.2)
    for process in processes:
        finish(process)
    assert_same_numbers(tmp_path, reference)
    first, second = sorted((tmp_path / "runs").iterdir())
    assert latest(tmp_path, "run.json")["id"] == second.name
    assert (first / "predictions.parquet").read_bytes() == (second / "predictions.parquet").read_bytes()


def test_two_train_workers_learn_and_a_killed_one_changes_nothing(data, reference, tmp_path):
    def train(output):
        flags = (
            "--model",
            "relational",
            "--workers",
            2,
            "--device",
            "cpu",
            "--set",
            "max_epochs=25",
            "--set",
            "min_steps=100",
        )
        return start("train", "--data", data, "--output", warm_copy(reference, tmp_path / output), *flags)

    def joined():
        worker = descendant(process, "ray::RayTrainWorker")
        return worker if worker and len([c for c in worker.net_connections() if c.status == "LISTEN"]) > 1 else None

    finish(train("calm"))
    process = train("killed")
    worker = wait_for(joined, process)
    assert_on_loopback(family(process))
    wait_for(lambda: list((tmp_path / "killed").glob("cache/train/*/checkpoint")), process)
    worker.kill()
    finish(process)
    runs = [latest(tmp_path / output, "run.json") for output in ("calm", "killed")]
    assert runs[0]["models"][0]["weights"] == runs[1]["models"][0]["weights"]
    assert len(logged(min(tmp_path.glob("calm/logs/*/tensorboard/relational/balanced/*")), "train_loss")) > 10
    assert runs[0]["devices"] == "2 CPU for each trial"
    assert next(row["mean"] for row in latest(tmp_path / "calm")["rows"] if row["test"] == "pairs") > 15


def test_a_failed_trial_fails_the_job(data, reference, tmp_path):
    output = warm_copy(reference, tmp_path / "out")
    _, err = finish(
        job(data, output, "--models", "blind-tuple", "--set", "optimizer=sgd", "--set", "learning_rate=1e30"), 1
    )
    assert err.splitlines()[-1].startswith("error: training diverged")
    assert latest(output, "run.json")["id"] == reference.run.id


def test_a_bad_scene_found_in_a_worker_gets_one_message_on_one_core(data, tmp_path):
    with editing(unpack(data, tmp_path / "data"), "*val2015_000000000081.json") as scene:
        present(scene)[0]["y"] = float("nan")
    process = job(tmp_path / "data", tmp_path / "out")
    psutil.Process(process.pid).cpu_affinity(psutil.Process().cpu_affinity()[:1])
    out, err = finish(process, 1)
    assert out == ""
    assert "has up to 1" in err
    assert err.count("error: ") == 1
    assert "000000000081.json: object 'Doll" in err
