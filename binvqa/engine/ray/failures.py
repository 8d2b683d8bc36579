"""Brings what went wrong inside a Ray worker to the user as one message."""

from collections.abc import Iterator
from contextlib import contextmanager

from ray.exceptions import RayError, RayTaskError

from binvqa.errors import BinvqaError

_KEPT = "finished work is kept for the next run"


def user_error(error: BaseException) -> str:
    """The message of an error that is the user's to cure, or "" for any other."""
    if isinstance(error, MemoryError):
        return f"a worker ran out of memory; {_KEPT}"
    return str(error) if isinstance(error, BinvqaError | OSError) else ""


@contextmanager
def explained(stage: str) -> Iterator[None]:
    """In the driver: a process that keeps dying is the user's to cure too. A fault of ours keeps its traceback."""
    try:
        yield
    except RayTaskError as error:
        if message := user_error(error.cause):
            raise BinvqaError(message) from error
        raise
    except RayError as error:
        cause = " ".join(str(error).split())[:400]
        raise BinvqaError(f"{stage}: a worker kept dying ({cause}); {_KEPT}") from error
