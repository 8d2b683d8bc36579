"""What a user's code reads besides its own files: packages, and data files. Both count in its cache key."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from binvqa.engine.keys import library_version

_INSTALLED = {"site-packages", "dist-packages"}
_distributions = cache(metadata.packages_distributions)


def _hash(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def package_key(name: str) -> list[str]:
    """An installed package counts by its version. One that is edited in place counts by its Python files."""
    if name in {"", "binvqa", "__main__", *sys.stdlib_module_names} or not (spec := find_spec(name)):
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""] if place]
    if all(_INSTALLED.intersection(place.parts) for place in places):
        return sorted(map(library_version, _distributions().get(name, ())))
    return [_hash(file) for place in places for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]


def strings_in_code(text: str) -> list[str]:
    constants = [node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
    return list(strings_in(constants))


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def file_key(text: str, folder: Path) -> str:
    """A hash of the file that the text names, from the folder or from the current one. Empty if it names none."""
    # Most texts are no paths, and os.path, unlike Path, accepts them all.
    path = os.path.expanduser(text) if text.startswith("~/") else text
    places = {os.path.join(folder, path), path}
    return "".join(sorted({_hash(Path(p)) for p in places if os.path.isfile(p) and os.access(p, os.R_OK)}))
