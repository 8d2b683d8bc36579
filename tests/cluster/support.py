"""`make submit`, on the `cluster` fixture."""

import subprocess

from tests.support import (
    QUICK_FLAGS,
    ROOT,
)


def submit(cluster, data, output, *variables):
    command = [
        "make",
        "--old-file=install",
        "submit",
        f"DATA={data}",
        f"OUTPUT={output}",
        f"ARGS={' '.join(QUICK_FLAGS)}",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*command, *variables], cwd=ROOT, env=cluster.environment, **pipes)


def outcome(process):
    return process.communicate()[0], process.returncode
