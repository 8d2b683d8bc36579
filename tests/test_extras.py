"""`make install` leaves out the extras for photos and the editor, which the tests' own environment has."""

import subprocess
import sys

from tests.support import ROOT

CODE = """
import importlib, pathlib, sys
from binvqa.cli import _EDITOR_PACKAGES, _PHOTO_PACKAGES

sys.modules.update(dict.fromkeys([*_EDITOR_PACKAGES, *_PHOTO_PACKAGES]))
for file in sorted(pathlib.Path("binvqa").rglob("[!_]*.py")):
    try:
        importlib.import_module(".".join(file.with_suffix("").parts))
    except ModuleNotFoundError:
        print(file.relative_to("binvqa"))
"""
FOR_EXTRAS = ("photos/", "vlm/", "editor/", "pipeline/vlm.py", "answering/regions.py")


def test_only_the_code_for_photos_and_the_editor_needs_their_packages():
    needing = subprocess.check_output([sys.executable, "-c", CODE], cwd=ROOT, text=True).split()
    assert "photos/siglip.py" in needing
    assert [file for file in needing if not file.startswith(FOR_EXTRAS)] == []
