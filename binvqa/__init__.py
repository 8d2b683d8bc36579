"""Yes/no visual question answering, and how much of a score is language bias."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from binvqa.answering.loading import load
    from binvqa.pipeline.compare import compare
else:
    _MODULES = {"load": "binvqa.answering.loading", "compare": "binvqa.pipeline.compare"}

    def __getattr__(name: str) -> Any:
        """Each is imported on first use, so that the command line starts at once."""
        if name not in _MODULES:
            raise AttributeError(f"module 'binvqa' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)


__all__ = ["compare", "load"]
