"""The names of splits, in a column and in the names of files."""

import re

from binvqa.datasets.scene import as_words

STANDARD_SPLITS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val"}
STANDARD_SPLITS |= {"dev": "dev", "development": "dev", "test": "test", "testing": "test"}
STANDARD_SPLITS |= {"testdev": "testdev", "testmini": "testmini"}


def normalize_split_name(name: str) -> str:
    """Return `name` in lower case, in its standard spelling if it has one, and fit to be part of a file's name."""
    name = re.sub(r"[^\w.]+", "-", name.strip().lower()).strip("-.")[:60]
    return STANDARD_SPLITS.get(name, name)


def find_split_in_path(path: str) -> str:
    """Return the one standard split that the file's name states, or else that its nearest directory states."""
    for name in reversed(path.split("/")):
        if named := {STANDARD_SPLITS[word] for word in re.findall("[a-z]+", as_words(name)) if word in STANDARD_SPLITS}:
            return named.pop() if len(named) == 1 else ""
    return ""
