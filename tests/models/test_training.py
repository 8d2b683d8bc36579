"""The training loop: going on from a checkpoint, and several workers against one."""

import pickle
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest

from binvqa import grid
from binvqa.models.model import Session, new_model
from tests.support import ROOT

WORKER = """
import pickle, sys, torch
from tests.models.test_training import on_a_worker
folder, rank = sys.argv[1], int(sys.argv[2])
torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
with open(f"{folder}/inputs", "rb") as inputs, open(f"{folder}/{rank}", "wb") as outputs:
    pickle.dump(on_a_worker(*pickle.load(inputs)), outputs)
"""
NETWORKS = ["q+a-img", "relational", "reasoner"]


def learn(name, rows, context, checkpoint=None, pause=0, **settings):
    """The weights, the reported losses, and the checkpoints, which are `pause` seconds apart."""
    model = new_model(grid.MEMBERS[name].having({"max_epochs": 4, "precision": "fp32"} | settings), context)
    reported, saved = [], []
    with patch("binvqa.models.progress.CHECKPOINT_SECONDS", pause):
        history = model.learn(model.prepare(rows), Session("cpu", checkpoint, saved.append, reported.append))
    assert reported == history
    return model.learned(), history, saved


def assert_same_weights(first, second):
    assert first.keys() == second.keys()
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(
    ("name", "optimizer"), [*((name, "adam") for name in NETWORKS), ("blind-q", "sgd"), ("blind-tuple", "rmsprop")]
)
def test_going_on_from_a_checkpoint_ends_with_the_same_weights(rows, context, name, optimizer):
    weights, history, saved = learn(name, rows, context, optimizer=optimizer, decay_per_epoch=0.9)
    assert len(saved) == len(history) - 1 == 3
    resumed, resumed_history, later = learn(name, rows, context, saved[1], optimizer=optimizer, decay_per_epoch=0.9)
    assert (resumed_history, later) == (history, saved[2:])
    assert_same_weights(weights, resumed)


def test_quick_epochs_are_not_all_saved(rows, context):
    weights, _, every = learn("blind-tuple", rows, context)
    same, _, few = learn("blind-tuple", rows, context, pause=3600)
    assert few == every[:1]
    assert_same_weights(weights, same)


def test_standardised_features_are_the_same_after_a_checkpoint(rows, context):
    weights, _, saved = learn("tuple+a-img", rows, context, standardise=True)
    assert_same_weights(weights, learn("tuple+a-img", rows, context, saved[1], standardise=True)[0])


def gradients(name, rows, context):
    """Those of every step of an epoch, as the optimiser sees them. The batches have odd sizes."""
    settings = {"max_epochs": 1, "dropout": 0, "precision": "fp32", "batch_size": 101, "min_batches": 1}
    model, seen = new_model(grid.MEMBERS[name].having(settings | {"learning_rate": 1e-9}), context), []
    rows = model.prepare(rows)
    model.after_step = lambda *_: seen.append(np.concatenate([p.grad.numpy().ravel() for p in model.parameters()]))
    history = model.learn(rows, Session())
    return np.array(seen), history[0]


def on_a_worker(rows, context):
    weights, _, saved = learn("blind-tuple", rows, context)
    resumed = learn("blind-tuple", rows, context, saved[0] if saved else None)[0]  # only the first worker has any
    return {name: gradients(name, rows, context) for name in NETWORKS}, weights, resumed


@pytest.fixture(scope="module")
def two_workers(rows, context, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    (folder / "inputs").write_bytes(pickle.dumps((rows, context)))
    processes = [subprocess.Popen([sys.executable, "-c", WORKER, folder, str(rank)], cwd=ROOT) for rank in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    return [pickle.loads((folder / str(rank)).read_bytes()) for rank in range(2)]


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.slow
def test_two_workers_gradients_equal_one_workers(two_workers, rows, context, name):
    expected, losses = gradients(name, rows, context)
    assert len(expected) > 2 and np.abs(expected).max() > 1e-3
    for found, *_ in two_workers:
        np.testing.assert_allclose(found[name][0], expected, atol=1e-5 * np.abs(expected).max())
        assert found[name][1] == pytest.approx(losses, rel=1e-5)


@pytest.mark.slow
def test_each_worker_gets_its_own_dropout_back_from_a_checkpoint(two_workers):
    for _, weights, resumed in two_workers:
        assert_same_weights(weights, resumed)
        assert_same_weights(weights, two_workers[0][1])
