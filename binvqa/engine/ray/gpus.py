"""Which of this machine's GPUs torch can compute on. It also counts those whose driver or chip is too old for it.

Each is tried in a process of its own, so that the driver holds no GPU memory and outlives a crash in CUDA.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from typing import NamedTuple

TRIAL_SECONDS = 120


class LocalGpus(NamedTuple):
    precisions: dict[str, str]  # the best for each GPU that works, by its name in CUDA_VISIBLE_DEVICES
    problem: str = ""  # why another does not


@cache
def local_gpus() -> LocalGpus:
    if not shutil.which("nvidia-smi"):  # spares importing torch
        return LocalGpus({})
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=TRIAL_SECONDS, env=environment)
    except subprocess.TimeoutExpired:
        return LocalGpus({}, f"CUDA gave no answer in {TRIAL_SECONDS} seconds")
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return LocalGpus({}, f"trying CUDA ended with code {done.returncode} ({last_line})")
    return LocalGpus(*json.loads(done.stdout.splitlines()[-1]))


def _try_each() -> LocalGpus:
    import torch

    from binvqa.precision import best_precision

    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:count] if visible else map(str, range(count))
    precisions, problem = {}, "" if count else f"torch {torch.__version__} sees none"
    for index, name in enumerate(names):
        try:
            ones = torch.ones(2, 2, device=f"cuda:{index}")
            (ones @ ones).sum().item()
            precisions[name] = best_precision(f"cuda:{index}")
        except RuntimeError as error:
            cause = str(error).strip().partition("\n")[0]
            problem = f"torch {torch.__version__} cannot compute on GPU {name} ({cause})"
    return LocalGpus(precisions, problem)


if __name__ == "__main__":
    print(json.dumps(_try_each()))
