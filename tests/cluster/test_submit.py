"""What `make submit` sends, without a cluster."""

import json
import subprocess
import zipfile

import pytest
from ray._private.runtime_env.packaging import create_package

from binvqa.errors import BinvqaError
from binvqa.user_code import UserCode
from jobs.submit import JobFolder, connect, job_options, runtime_env
from tests.storage.flaky import Proxy, serving
from tests.support import ROOT


@pytest.fixture
def folder(tmp_path):
    return JobFolder(tmp_path / "job")


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The user's folder, which is also their home."""
    (home := tmp_path / "my thesis.v2").mkdir()
    monkeypatch.setenv("HOME", str(home))
    (home / "parts").mkdir()
    (home / "net.py").write_bytes("# coding: latin-1\nfrom parts import layer\nclass Net: name = 'é'".encode("latin-1"))
    for name in ("parts/layer.py", "watch.py", "secrets.py"):
        (home / name).write_text("def board(): ...")
    return home


def options(folder, *given, job="ablations"):
    return [option for option in job_options(job, ["--output", "o", *given], folder) if option != "--output=o"]


def sent(folder):
    return sorted(str(file.relative_to(folder.path)) for file in folder.path.glob("user_files/**/*.*"))


@pytest.mark.parametrize(("job", "device"), [("ablations", "cpu"), ("train", "cpu"), ("photos", "gpu"), ("vlm", "gpu")])
def test_scene_models_take_cpus_and_pictures_gpus(folder, job, device):
    assert options(folder, "--seeds", "2", job=job) == ["--seeds", "2", f"--device={device}"]


def test_make_adds_no_choice_of_its_own(monkeypatch):
    for inherited in ("MAKEFLAGS", "ARGS"):  # from `make test ARGS=...`
        monkeypatch.delenv(inherited, raising=False)

    def command(*variables):
        make = ["make", "--dry-run", "--no-print-directory", "--old-file=install", "submit", *variables]
        return subprocess.check_output(make, cwd=ROOT, text=True).split()[2:]

    assert command() == ["ablations"]
    assert command("DEVICE=gpu", "WORKERS=4") == ["ablations", "--workers", "4", "--device", "gpu"]


def test_the_users_device_holds_wherever_it_is_given(folder, mine):
    (mine / "s.json").write_text('{"Device": "gpu"}')
    assert options(folder, "--device", "gpu") == ["--device=gpu"]
    assert options(folder, "--set", "device=auto") == ["--set=device=auto"]
    assert options(folder, "--settings", "~/s.json") == ["--config=user_files/0/s.json"]
    assert sent(folder) == ["user_files/0/s.json"]


@pytest.mark.parametrize("flag", ["--models", "--model"])
def test_a_model_travels_with_what_it_imports_and_nothing_else(folder, mine, flag):
    given = options(folder, f"{flag}=prior, {mine}/net.py:Net", "--callbacks", "~/watch.py:board")
    assert given[1:] == [f"{flag}=prior,user_files/0/net.py:Net", "--callbacks=user_files/0/watch.py:board"]
    assert sent(folder) == [f"user_files/0/{name}" for name in ("net.py", "parts/layer.py", "watch.py")]
    there = UserCode.read(f"{folder.path}/user_files/0/net.py:Net")
    assert there.sources == UserCode.read(f"{mine}/net.py:Net").sources


def test_code_is_found_in_the_settings_that_win(folder, mine, monkeypatch):
    def last_set(*given):
        assignments = (option.split("=", 2)[1:] for option in options(folder, *given) if option.startswith("--set="))
        return {name: json.loads(value) for name, value in dict(assignments).items()}

    monkeypatch.chdir(mine)
    (mine / "s.yaml").write_text("models: [gone.py:Old]\ncallbacks: watch.py:board")
    callbacks = {"callbacks": ["user_files/0/watch.py:board"]}
    assert last_set("--config", "s.yaml", "--models", "prior") == callbacks
    assert last_set("--config", "s.yaml", "--set", "models=ngram,net.py:Net") == callbacks | {
        "models": ["ngram", "user_files/0/net.py:Net"]
    }
    with pytest.raises(BinvqaError, match=r"gone\.py: no such file"):
        last_set("--config", "s.yaml")


def test_two_files_of_one_name_stay_apart_and_the_heads_own_is_left_alone(folder, mine):
    (mine / "parts/net.py").write_text("class Other: ...")
    given = options(folder, "--models", "~/net.py:Net,~/parts/net.py:Other,/on/the/head.py:Third")
    assert given[1] == "--models=user_files/0/net.py:Net,user_files/1/net.py:Other,/on/the/head.py:Third"
    with pytest.raises(BinvqaError, match=r"write it as file\.py:Name"):
        options(folder, "--models", "~/net.py")


def test_rays_upload_leaves_out_none_of_the_users_files(folder, mine, tmp_path):
    (mine / "id_net.py").write_text("import net")
    (mine / "s.json").write_text('{"models": ["~/id_net.py:Net"]}')
    options(folder, "--config", "~/s.json")
    (folder.path / "id_rsa.yaml").touch()
    create_package(str(folder.path), tmp_path / "job.zip", True, excludes=runtime_env(folder)["excludes"])
    names = zipfile.ZipFile(tmp_path / "job.zip").namelist()
    assert len(sent(folder)) == 4
    assert {"ablations.py", *sent(folder)} <= set(names)
    assert "id_rsa.yaml" not in names


def test_every_file_of_the_package_that_a_job_may_read_is_uploaded(folder, tmp_path):
    package = ROOT / "binvqa"
    create_package(str(package), tmp_path / "code.zip", True, excludes=runtime_env(folder)["excludes"])
    files = {str(file.relative_to(package)) for file in package.rglob("[!.]*") if file.is_file()}
    needed = {name for name in files if not name.startswith("editor/") and "__pycache__" not in name}
    assert needed - set(zipfile.ZipFile(tmp_path / "code.zip").namelist()) == set()


def test_a_stores_options_are_forwarded_but_no_key(folder, monkeypatch):
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hush")
    assert runtime_env(folder)["env_vars"]["AWS_REQUEST_CHECKSUM_CALCULATION"] == "when_required"
    assert "hush" not in str(runtime_env(folder))


@pytest.mark.parametrize("status", [404, 500])
def test_another_kind_of_server_is_no_cluster(status):
    with serving(Proxy) as server, pytest.raises(BinvqaError, match="no Ray cluster answers"):
        server.fault = lambda _: (status, "")
        connect(server.url)
