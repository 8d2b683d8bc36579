"""When waiting counts against `node_wait_minutes`."""

import pytest
from ray.autoscaler.v2 import schema

from binvqa.engine.ray.deadline import AutoscalerLog, Watcher

GPU, CPU = {"CPU": 1, "GPU": 1}, {"CPU": 1}


def status(cpus=(0, 2), gpus=(0, 0), queued=None, gang=None, size=None):
    """Resources are (used, total). Each kind of demand is for four such bundles."""

    def demand(kind, bundle, *details):
        return [kind([schema.ResourceRequestByCount(bundle, 4)], *details)] if bundle else []

    return schema.ClusterStatus(
        cluster_resource_usage=[schema.ResourceUsage(n, t, u) for n, (u, t) in {"CPU": cpus, "GPU": gpus}.items()],
        resource_demands=schema.ResourceDemandSummary(
            demand(schema.PlacementGroupResourceDemand, gang, ""),
            demand(schema.RayTaskActorDemand, queued),
            demand(schema.ClusterConstraintDemand, size),
        ),
    )


def after(minutes, gpus=True):
    """What is overdue after a minute in each of these states, when two and a half are allowed."""
    watcher = Watcher(2.5, gpus, "", None)
    return [watcher.count(state, 60) for state in minutes][-1]


@pytest.mark.parametrize(
    ("state", "overdue"),
    [
        pytest.param(status(queued=GPU), "GPU", id="no GPU node"),
        pytest.param(status(size=GPU, cpus=(2, 2)), "GPU", id="asked for by size"),
        pytest.param(status(gang=GPU, gpus=(0, 2)), "GPU", id="half the GPUs that a trial needs"),
        pytest.param(status(gang=CPU, cpus=(0.33, 2)), "CPU", id="only waiting trials hold CPUs"),
        pytest.param(status(gang=GPU, gpus=(4, 4), cpus=(3.6, 50)), "", id="a queue behind running trials"),
        pytest.param(status(queued=CPU, cpus=(0.91, 1)), "", id="the head works alone"),
        pytest.param(status(size=GPU, gpus=(0, 4), cpus=(0, 50)), "", id="a size that is met"),
        pytest.param(status(), "", id="the driver works"),
    ],
)
def test_only_work_that_cannot_move_is_overdue(state, overdue):
    assert after([state] * 3) == overdue


def test_work_restarts_the_clock_but_a_withdrawn_request_does_not():
    waiting = status(gang=GPU)
    assert after([waiting, waiting, status(gpus=(4, 4)), waiting]) == ""
    assert after([waiting, waiting, status(), waiting]) == "GPU"


def test_a_job_on_cpus_does_not_mind_another_jobs_wait_for_gpus():
    assert after([status(queued=GPU, size=GPU)] * 3, gpus=False) == ""


def test_the_last_failure_during_the_job_is_kept_and_the_first_is_said(tmp_path, capsys):
    (file := tmp_path / "monitor.log").write_text("INFO -- Failed to launch 1 nodes of type gpu: yesterday\n")
    log = AutoscalerLog(file)
    for text in ("Failed to launch 2 nodes of type gpu: quota\n (no failures)\nRay installation fa", "iled on i-1\n"):
        with file.open("a") as opened:
            opened.write(text)
        log.read_on()
    assert log.last_failure == "Ray installation failed on i-1"
    assert capsys.readouterr().err == "The autoscaler says: Failed to launch 2 nodes of type gpu: quota\n"
