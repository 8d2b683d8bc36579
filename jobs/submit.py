"""`make submit`: wraps `ray job submit`, sends the user's own files along, and exits with the job's own code.

usage: submit.py JOB OPTION...    JOB names a script in jobs/. The cluster is RAY_ADDRESS, or http://127.0.0.1:8265.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import requests
import yaml
from ray.exceptions import AuthenticationError
from ray.job_submission import JobStatus, JobSubmissionClient

from binvqa.config import parse_assignments
from binvqa.errors import BinvqaError
from binvqa.settings_file import read_settings_file
from binvqa.user_code import UserCode, names_code

JOBS = Path(__file__).resolve().parent
GPU_JOBS = ("photos", "vlm")  # the scene models train in less time than a GPU node takes to start
# Never keys: anyone who can list the jobs can read their environment. Nodes use their instance role.
FORWARDED = (
    *("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION"),
    *("AWS_REQUEST_CHECKSUM_CALCULATION", "AWS_RESPONSE_CHECKSUM_VALIDATION"),
)
CODE_FLAGS = {"model": "models", "models": "models", "callbacks": "callbacks"}  # and the setting that each one sets
USER_FILES = "user_files"  # in the job's folder


class JobFolder:
    """What travels with a job: the scripts and settings in jobs/, and the user's files that its options name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._origins: list[Path] = []
        for file in (*JOBS.rglob("*.py"), *JOBS.rglob("*.yaml")):
            self._copy(file, file.relative_to(JOBS))

    def _copy(self, file: Path, inside: Path) -> None:
        (self.path / inside).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self.path / inside)

    def add(self, origin: Path, names: list[str]) -> str:
        """Takes these files from a folder, and returns the first one's path in the job. Neighbours stay neighbours."""
        if origin not in self._origins:
            self._origins.append(origin)
        inside = Path(USER_FILES, str(self._origins.index(origin)))
        for name in names:
            self._copy(origin / name, inside / name)
        return str(inside / names[0])

    def add_code(self, listed: Any) -> list[Any]:
        """A list of models or callbacks, with each file.py:name as the job will find it."""
        items = listed.split(",") if isinstance(listed, str) else listed
        return [self._added(item.strip()) if isinstance(item, str) else item for item in items]

    def _added(self, item: str) -> str:
        path, colon, name = item.rpartition(":") if ":" in item else (item, "", "")
        if not names_code(item) or not (file := on_this_machine(path)):
            return item
        return f"{self.add(file.parent, list(UserCode.read(f'{file}{colon}{name}').sources))}:{name}"


def on_this_machine(path: str) -> Path | None:
    """None for a file on S3, and for an absolute path that can only be the cluster's."""
    typed = Path(path).expanduser()
    if file := next((file for file in (JOBS / typed, typed) if file.is_file()), None):
        return file.absolute()
    if path.startswith(("/", "s3://")):
        return None
    raise BinvqaError(f"{path}: no such file in {Path.cwd()} or in {JOBS}")


def job_options(job: str, options: list[str], folder: JobFolder) -> list[str]:
    """The options as the job needs them: with a device, and with paths into its own folder."""
    parser = ArgumentParser(prog="make submit", add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "--settings")
    for flag in ("set", "output", "device", *CODE_FLAGS):
        parser.add_argument(f"--{flag}", action="append", default=[])
    known, others = parser.parse_known_args(options)
    if not known.output:
        raise BinvqaError("give OUTPUT, such as s3://bucket/results: the job's own folder is deleted after it")

    settings = {}
    if known.config and (file := on_this_machine(known.config)):
        settings, known.config = read_settings_file(str(file)), folder.add(file.parent, [file.name])
    elif known.config and known.config.startswith("s3://"):
        settings = read_settings_file(known.config)
    settings |= parse_assignments(known.set)

    if not known.device and "device" not in settings:
        known.device = ["gpu" if job in GPU_JOBS else "cpu"]
    flags = vars(known) | {"config": [known.config] if known.config else []}
    for flag, setting in CODE_FLAGS.items():
        flags[flag] = [",".join(folder.add_code(listed)) for listed in flags[flag]]
        if flags[flag]:  # a flag overrides the setting
            settings.pop(setting, None)
    for setting in dict.fromkeys(CODE_FLAGS.values()):
        if isinstance(settings.get(setting), str | list):  # the job itself explains any other value
            listed = [item for item in folder.add_code(settings[setting]) if item != ""]
            flags["set"].append(f"{setting}={json.dumps(listed, ensure_ascii=False, default=str)}")
    return others + [f"--{flag}={value}" for flag, values in flags.items() for value in values]


def runtime_env(folder: JobFolder) -> dict[str, Any]:
    env = yaml.safe_load((JOBS / "runtime-env.yaml").read_text())
    forwarded = {name: os.environ[name] for name in FORWARDED if name in os.environ}
    return env | {
        "working_dir": str(folder.path),
        "excludes": [*env["excludes"], f"!/{USER_FILES}/**"],
        "env_vars": env.get("env_vars", {}) | forwarded,
    }


def connect(address: str) -> JobSubmissionClient:
    try:
        try:
            return JobSubmissionClient(address)
        except AuthenticationError as error:  # a kind of ConnectionError, raised also before anything is contacted
            requests.get(f"{address.rstrip('/')}/api/authentication_mode", timeout=30).raise_for_status()
            raise BinvqaError(
                f"the cluster at {address} and this machine do not share a token; copy ~/.ray/auth_token from its head "
                "or from the machine that ran `ray up`. For a cluster without tokens, set RAY_AUTH_MODE=disabled"
            ) from error
    except (OSError, RuntimeError) as error:  # also when another kind of server has the port
        raise BinvqaError(
            f"no Ray cluster answers at {address}; run `ray dashboard cluster.yaml`, or set RAY_ADDRESS"
        ) from error


def submit(job: str, options: list[str], folder: JobFolder) -> int | str:
    if not (JOBS / f"{job}.py").is_file():
        raise BinvqaError(f"JOB={job}: there is no jobs/{job}.py")
    options = job_options(job, options, folder)
    address, job_id = os.environ.get("RAY_ADDRESS", "http://127.0.0.1:8265"), f"binvqa-{uuid.uuid4().hex[:8]}"
    client = connect(address)

    def stop(*_: object) -> None:
        client.stop_job(job_id)
        sys.exit(143)

    signal.signal(signal.SIGTERM, stop)  # a time limit ends the job; Ctrl-C only stops following it
    command = [sys.executable, "-m", "ray.scripts.scripts", "job", "submit", "--address", address]
    command += ["--submission-id", job_id, "--runtime-env-json", json.dumps(runtime_env(folder))]
    subprocess.run([*command, "--", "python", f"{job}.py", *options], cwd=JOBS.parent, check=False)

    # The command above exits 0 for a stopped job, 1 for any failure, and may lose the log before the job ends.
    try:
        while not (info := client.get_job_info(job_id)).status.is_terminal():
            time.sleep(5)
    except (RuntimeError, OSError) as error:
        raise BinvqaError(f"the job was not submitted, or the cluster is gone: {error}") from error
    if info.status == JobStatus.SUCCEEDED:
        return 0
    return max(0, info.driver_exit_code or 0) or f"error: the job ended as {info.status}"


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="binvqa-job-") as staged:
            sys.exit(submit(sys.argv[1], sys.argv[2:], JobFolder(Path(staged))))
    except BinvqaError as error:
        sys.exit(f"error: {error}")
