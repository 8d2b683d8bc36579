import re
from importlib.metadata import version

from binvqa.language.replies import extract_answer
from tests.support import ROOT, call
from tests.test_docs import examples, run


def test_the_manuals_examples_run(tmp_path):
    for language, code in examples("compare.md"):
        run(language, code, tmp_path)
    assert "mine scores 75.0" in (tmp_path / "comparison/report.html").read_text()
    assert "small scores 50.0" in (tmp_path / "my-report/report.html").read_text()


def test_version(capsys):
    assert call(capsys, "--version") == (0, f"binvqa {version('binvqa')}\n")


def test_the_manuals_replies_are_read_as_it_says():
    stated = re.findall(r"`([^`]+)` is (yes|no|unreadable)\b", (ROOT / "docs/compare.md").read_text())
    assert len(stated) > 15
    assert [(reply, extract_answer(reply, "Is there a dog?").answer or "unreadable") for reply, _ in stated] == stated
