"""binvqa touches only what it wrote, whatever else users do in an output location."""

import json
import os
import shutil
from random import Random

import pytest

from binvqa.runs.clean import clean
from binvqa.storage import locate
from tests.cluster.seaweed import seaweed
from tests.runs.support import damage, folder_of, job, put, snapshot, unpack_format_1
from tests.support import call, editing, latest, warm_copy

OLD_ID = "20240501T093000.000Z-abcd"
LOOKALIKES = [
    "active/thesis.tex",
    "active/list.json",
    f"active/{OLD_ID}.json",
    "runs/notes.txt",
    "runs/20240501T0930-mine/data.csv",
    f"runs/{OLD_ID}/report.md",
    "runs/theirs/run.json",
    f"cache/pip/{'a' * 24}/{'b' * 12}/wheel",
    f"cache/pip/{'a' * 24}/manifest.json",
    "cache/train/notes.txt",
    ".lock",
]


def test_lookalikes_survive_and_stop_nothing(data, out, capsys):
    mine = [put(out / path) for path in LOOKALIKES]
    second = job(data, out)
    assert second.run.previous
    listed = json.loads(call(capsys, "runs", "--output", out, "--json")[1])
    assert [run["state"] for run in listed] == ["latest", "complete"]
    assert call(capsys, "clean", "--output", out, "--keep", 1)[1].startswith("Removed 1 runs and 0 cache units (")
    assert [file.read_bytes() for file in mine] == [b"mine"] * len(mine)


def test_clean_counts_all_that_it_removes(data, out):
    job(data, out, models="prior")
    claim = put(out / f"active/{OLD_ID}.json", b'{"units": []}')
    before, planned = snapshot(out), clean(locate(out), 1, dry_run=True)
    assert snapshot(out) == before
    assert clean(locate(out), 1) == planned
    assert planned.bytes == sum(map(len, before.values())) - sum(map(len, snapshot(out).values()))
    assert (planned.runs, planned.claims, claim.exists()) == (1, 1, False)


def _linked_away(run):
    run.symlink_to(run.rename(run.parents[2] / "archive"))


def _linked_file(run):
    (run / "report.md").symlink_to((run / "report.md").rename(run.parents[2] / "report.md"))


def _noted(run):
    with editing(run, "run.json") as record:
        record["note"] = "for the paper"


CHANGES = {  # each returns the run's new folder, if it has one
    "renamed with a suffix": lambda run: run.rename(f"{run}-camera-ready"),
    "renamed": lambda run: run.rename(run.with_name("camera-ready")),
    "given a file": lambda run: put(run / "models/notes.txt") and None,
    "given a hidden folder": lambda run: put(run / ".git/HEAD") and None,
    "with an edited report": lambda run: (run / "tables.tex").write_text("mine") and None,
    "with edited predictions": lambda run: damage(run / "predictions.parquet"),
    "with a note in its record": _noted,
    "with a cut record": lambda run: (run / "run.json").write_text("{") and None,
    "without its record": lambda run: (run / "run.json").unlink(),
    "with a cut manifest": lambda run: (run / "manifest.json").write_text("{") and None,
    "moved, and linked back": _linked_away,
    "with a linked file": _linked_file,
    "linked to": lambda run: (run.parent / "best").symlink_to(run.name),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("age", ["new", "format 1"])
def test_a_run_that_a_user_changed_stays_whole(data, small, tmp_path, capsys, change, age):
    if age == "new":
        output = warm_copy(small, tmp_path / "out")
        job(data, output)
    else:
        output = unpack_format_1(tmp_path)
    run = min((output / "runs").iterdir())
    run = CHANGES[change](run) or run
    before = snapshot(run)
    for arguments in (["runs"], ["clean"], ["clean", "--keep", 1]):
        assert call(capsys, *arguments, "--output", output)[0] == 0
    assert snapshot(run) == before
    if age == "new":
        assert job(data, output).run.id == latest(output, "run.json")["id"]


def test_a_copy_stays_and_its_original_goes(data, small, out):
    run = out / "runs" / small.run.id
    before = snapshot(shutil.copytree(run, f"{run} copy") and run)
    job(data, out)
    assert clean(locate(out), 1).runs == 1
    assert not run.exists()
    assert snapshot(run.with_name(f"{run.name} copy")) == before


def test_files_and_links_in_a_cache_unit_survive_it(data, out, tmp_path):
    job(data, out, models="prior")
    attempts = [file.parent for file in out.glob("cache/train/*/*/weights.safetensors")]
    mine = [put(folder / "mine.txt") for attempt in attempts for folder in (attempt, attempt.parent)]
    for number, unit in enumerate(sorted(out.glob("cache/evaluate/*"))):
        unit.symlink_to(unit.rename(tmp_path / f"elsewhere{number}"))
    elsewhere = [snapshot(folder) for folder in sorted(tmp_path.glob("elsewhere*"))]
    assert clean(locate(out), 1).units
    assert all(file.exists() for file in mine)
    assert len(list(out.glob("cache/train/*/*/weights.safetensors"))) == len(attempts) / 2
    assert [snapshot(folder) for folder in sorted(tmp_path.glob("elsewhere*"))] == elsewhere


def test_each_data_set_keeps_its_runs(data, small, out, tmp_path):
    other = [job(shutil.copytree(data, tmp_path / "other", dirs_exist_ok=True), out) for _ in range(2)]
    clean(locate(out), 1)
    assert sorted(os.listdir(out / "runs")) == [small.run.id, other[1].run.id]


def test_each_command_keeps_its_runs(data, small, out):
    trained = [job(data, out, command="train", models="prior") for _ in range(2)]
    assert [finished.run.previous for finished in trained] == ["", trained[0].run.id]
    clean(locate(out), 1)
    assert sorted(os.listdir(out / "runs")) == [small.run.id, trained[1].run.id]


def test_a_run_without_its_results_stops_nothing(data, small, out, capsys):
    (out / "runs" / small.run.id / "results.json").unlink()
    for arguments in (["runs"], ["clean", "--keep", 1]):
        assert call(capsys, *arguments, "--output", out)[0] == 0
    assert job(data, out).run.id == latest(out, "run.json")["id"]


def test_a_damaged_run_is_not_the_one_good_run_that_is_kept(data, small, out):
    damage(next(folder_of(job(data, out)).rglob("*.safetensors")))
    assert clean(locate(out), 1).runs == 0


def test_runs_share_no_bytes(data, out):
    first, second = folder_of(job(data, out)), folder_of(job(data, out))
    before = snapshot(first)
    for name in snapshot(second):
        damage(second / name)
    assert snapshot(first) == before
    assert job(data, out).run.built == []


@pytest.mark.parametrize(
    "pointer", ["", "[1]", '{"run": "runs/camera-ready"}', '{"run": "runs/29990101T000000.000Z-abcd"}']
)
def test_a_damaged_or_dangling_pointer_stops_nothing(data, out, capsys, pointer):
    (out / "latest.json").write_text(pointer)
    for arguments in (["runs"], ["clean", "--keep", 1]):
        assert call(capsys, *arguments, "--output", out)[0] == 0
    assert job(data, out).run.id == latest(out, "run.json")["id"]


def test_a_job_that_died_while_storing_its_run_is_cleaned_up(data, out):
    run = folder_of(job(data, out))
    (run / "run.json").unlink()
    put(run / f".{'0' * 32}.tmp")
    put(out / f"active/{run.name}.json", b'{"units": []}')
    assert clean(locate(out), None).runs == 1
    assert not run.exists()


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.cluster)])
def location(request, out, tmp_path):
    if request.param == "folder":
        yield locate(out)
    else:
        with seaweed(tmp_path / "weed") as server:
            yield locate(server.upload(out))


@pytest.mark.parametrize("seed", range(2))
def test_no_mix_of_jobs_cleaning_and_changes_loses_a_file(data, small, location, seed):
    random, mine, latest_id = Random(seed), {}, small.run.id

    def paths(prefix):
        return [file.path for file in location.files() if file.path.startswith(prefix) and "/." not in file.path]

    def write(path, content):
        (location / path).write(content)
        mine[path] = content

    def a_run():
        return random.choice(paths("runs/")).split("/")[1]

    def run_a_job():
        nonlocal latest_id
        models = random.choice(["prior", "prior,ngram"])
        finished = job(data, location, models=models, fail_on_drop=True)
        assert finished.results.rows == [row for row in small.results.rows if row.model in models]
        latest_id = finished.run.id
        assert latest(location, "run.json")["id"] == latest_id

    def clean_up():
        before = paths(f"runs/{latest_id}/")
        clean(location, random.choice([None, 1, 2]))
        assert paths(f"runs/{latest_id}/") == before

    def add_a_file():
        write(f"{random.choice(paths('')).rpartition('/')[0]}/mine-{len(mine)}.json".lstrip("/"), b"{}")

    def edit_a_run():
        write(random.choice(paths("runs/")), b"edited %d" % len(mine))

    def copy_a_run(and_delete=False):
        name, suffix = a_run(), len(mine)
        for path in paths(f"runs/{name}/"):
            write(path.replace(name, f"{name}-{suffix}"), (location / path).read())
            if and_delete:
                (location / path).delete()
                mine.pop(path, None)

    def damage_the_cache():
        file = location / random.choice([path for path in paths("cache/") if path not in mine and "illus" not in path])
        file.write(file.read()[:-8] + b"DAMAGED!")

    changes = [add_a_file, edit_a_run, copy_a_run, lambda: copy_a_run(and_delete=True), damage_the_cache]
    for action in [*random.choices([run_a_job, clean_up, *changes], [3, 3, 2, 1, 1, 1, 1], k=30), run_a_job]:
        action()
        assert {path: (location / path).read_if_present() for path in mine} == mine
