"""Nothing damaged is used or published, and a job that cannot start leaves no trace."""

import json
import shutil

import pytest

from binvqa.errors import BinvqaError
from binvqa.storage import Folder, folder
from tests.runs.support import damage, folder_of, job, snapshot
from tests.support import built_stages, call


@pytest.mark.parametrize(
    "pattern", ["train/*/*/weights.safetensors", "evaluate/*/*/predictions.parquet", "predict/*/*/*.parquet"]
)
@pytest.mark.parametrize("stamps", ["change", "stay"])
def test_a_damaged_file_is_rebuilt(data, small, out, monkeypatch, pattern, stamps):
    if stamps == "stay":  # as when a disk rots
        listed = folder._listed
        monkeypatch.setattr(folder, "_listed", lambda *arguments: listed(*arguments)._replace(stamp="fixed"))
    job(data, out)  # notes the stamps of the copy
    damage(min(out.glob(f"cache/{pattern}")))
    if pattern.startswith("predict"):  # so that something reads it
        shutil.rmtree(out / "cache/evaluate")
    healed = job(data, out)
    assert pattern.partition("/")[0] in built_stages(healed)
    expected, found = snapshot(folder_of(small)), snapshot(folder_of(healed))
    assert all(found[name] == expected[name] for name in expected if name.endswith((".parquet", ".safetensors")))
    assert len(list((out / "runs").iterdir())) == 3
    assert job(data, out).run.built == []


def test_a_manifest_that_is_wrong_but_still_json_is_rebuilt(data, small, out):
    file = min(out.glob("cache/join/*/manifest.json"))
    manifest = json.loads(file.read_text())
    manifest["info"]["rows"] = dict.fromkeys(manifest["info"]["rows"], 7)
    file.write_text(json.dumps(manifest))
    assert job(data, out).run.inputs.rows == small.run.inputs.rows


def test_an_unchanged_cache_is_not_read_again(data, out, monkeypatch):
    job(data, out)  # the copy's files have new stamps
    read, seen = Folder.read_if_present, []
    monkeypatch.setattr(Folder, "read_if_present", lambda self: seen.append(self.uri) or read(self))
    job(data, out)
    assert {uri.rpartition("/")[2] for uri in seen if "/cache/predict/" in uri} == {"manifest.json"}


def test_a_refused_job_is_not_in_the_history(data, tmp_path, capsys):
    for flags in (["--models", "blind"], ["--preset", "paper"]):
        assert "error" in call(capsys, "ablations", "--data", data, "--output", tmp_path, *flags)[0]
    assert json.loads(call(capsys, "runs", "--output", tmp_path, "--json")[1]) == []


def test_a_full_disk_leaves_no_half_run(data, small, out, monkeypatch):
    write = Folder.write

    def until_full(self, content):
        if self.name == "report.html":
            with self._replacing():
                raise OSError(28, "No space left on device")
        write(self, content)

    monkeypatch.setattr(Folder, "write", until_full)
    with pytest.raises(BinvqaError, match="No space left"):
        job(data, out)
    assert [run.name for run in (out / "runs").iterdir()] == [small.run.id]


def test_generate_can_be_repeated_after_a_full_disk(tmp_path, capsys, monkeypatch):
    move = shutil.move

    def until_full(source, target):
        if source.name.startswith("scene"):
            raise OSError(28, "No space left on device")
        move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", until_full)
        assert "No space left" in call(capsys, "generate", tmp_path, "--scenes", 10)[0]
    assert call(capsys, "generate", tmp_path, "--scenes", 10)[0] == 0
