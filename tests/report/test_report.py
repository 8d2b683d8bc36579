import csv
import json
import re

import msgspec
from PIL import Image

from binvqa.report.files import markdown_report
from binvqa.report.latex import latex_table
from binvqa.report.notes import headline
from binvqa.report.tables import Table
from binvqa.report.writers import markdown_table, to_csv
from tests.support import editing, run_here, unpack, warm_copy


def test_every_file_says_that_the_scenes_are_generated(reference):
    for name in ("report.html", "report.md", "tables.tex"):
        assert "(generated scenes)" in (reference.folder / name).read().decode()
    rows = list(csv.DictReader((reference.folder / "tables.csv").read().decode().splitlines()))
    assert [(float(row["mean"]), row["generated"]) for row in rows] == [
        (row.mean, "True") for row in reference.results.rows
    ]


def test_the_page_has_every_section_and_needs_no_other_file(reference):
    page = (reference.folder / "report.html").read().decode()
    for section in (
        "Table 1",
        "Table 3",
        "Section 5.4",
        "Section 5.5",
        "Paired tests",
        "Calibration",
        "never had",
        "gets wrong",
        "Learning curves",
        "top words",
    ):
        assert section in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


def test_the_papers_figures_stand_under_the_preset_and_its_substitutions(reference):
    rows = [msgspec.structs.replace(row, paper=12.34) for row in reference.results.rows]
    text = markdown_report(reference.run, msgspec.structs.replace(reference.results, rows=rows))
    assert (
        text.index("Preset default. Substitutions: max_epochs = 2")
        < text.index("vectors for word2vec")
        < text.index("| 12.34")
    )


def test_the_headline_names_the_metric_the_prior_and_the_pairs(reference):
    means = {(r.model, r.test): r.mean for r in reference.results.rows if r.train == "balanced"}
    line = headline(reference.results, reference.run.inputs.description)[1]
    assert line.startswith(
        "On the generated balanced set, by VQA accuracy, the question alone (blind-q+tuple) scores "
        f"{means['blind-q+tuple', 'balanced']:.1f}, against {means['prior', 'balanced']:.1f} for the prior"
    )
    assert "The question alone gets 0.0% of the pairs" in line
    rows = [row for row in reference.results.rows if row.model != "prior"]
    line = headline(msgspec.structs.replace(reference.results, rows=rows), reference.run.inputs.description)[0]
    prior = next(row.mean for row in reference.results.rows if row.model == "prior")
    assert f"against {prior:.1f} for the best constant answer" in line


def test_questions_are_escaped_and_official_pictures_are_used(data, reference, tmp_path):
    folder, attack = unpack(data, tmp_path / "data"), "<script>alert(1)</script> $x^$"
    for kind, field in (("questions", "question"), ("annotations", "question_type")):
        with editing(folder, f"*val2017_{kind}.json") as content:
            for record in content[kind]:
                record[field] += attack
                if kind == "questions":
                    Image.new("RGB", (70, 40), "teal").save(
                        folder / f"abstract_v002_val2015_{record['image_id']:012}.png"
                    )
    finished = run_here(folder, warm_copy(reference, tmp_path / "out"), models="q+tuple+a-img")
    page = (finished.folder / "report.html").read().decode()
    assert "<script" not in page
    assert "?&lt;script&gt;alert(1)" in page
    assert "data:image/jpeg" in page
    assert json.loads((finished.folder / "results.json").read())["generated"]


def test_text_stays_text_in_each_format():
    table = Table("T", "n", ["a"], [[r"x|<b>[y](z) 5% & \input{f}"]])
    assert r"x\|\<b>\[y](z)" in markdown_table(table)
    assert r"5\% \& \textbackslash{}input\{f\}" in latex_table(table)
    assert to_csv(["a"], [["=1+1"], ["-2"], [-2]]).split() == [b"a", b"'=1+1", b"'-2", b"-2"]
