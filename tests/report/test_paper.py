"""What a paper takes from a run."""

import re

import pandas as pd
from msgspec.structs import replace

from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.datasets.readers.vqa.sets import describe
from binvqa.evaluation.audit import audit_data
from binvqa.report.files import markdown_report, report_files
from binvqa.report.latex import latex_file, latex_table, latex_text
from binvqa.report.paper_tables import analysis_table, balance_table, wins_table
from binvqa.report.plots import interval_plot
from binvqa.report.tables import Table
from binvqa.report.tuning_tables import axis_tables, search_tables
from binvqa.runs.record import Balance, Tried, TypeScore
from binvqa.storage import locate


def official(reference, photos=False):
    description = describe(photos, generated=False)
    return replace(reference.run.inputs, generated=False, description=description, rows=description.official_rows)


def test_predictions_can_be_studied_without_the_data(reference):
    stored = pd.read_parquet(str(reference.folder / "predictions.parquet"))
    stored = stored.query("model == 'relational' and train == test == 'balanced' and seed == 0")
    pairs = stored.dropna(subset="group").groupby("group")
    assert (pairs.size() == 2).all()
    assert (pairs.question.nunique() == 1).all()
    assert (pairs.question_id.max() - COMPLEMENT).astype(str).tolist() == list(pairs.groups)
    originals = stored[stored.question_id < COMPLEMENT]
    assert (originals.image.astype(int) == originals.question_id // 10).all()
    opposite = pairs.filter(lambda pair: set(pair.truth) == {"yes", "no"})
    right = (opposite.answer == opposite.truth).groupby(opposite.group).all()
    (row,) = [r for r in reference.results.rows if (r.model, r.train, r.test) == ("relational", "balanced", "pairs")]
    assert round(100 * right.mean(), 4) == row.per_seed[0]


def test_each_figure_is_a_pdf_without_type_3_fonts(reference):
    for name in ("intervals", "paired", "curves"):
        pdf = (reference.folder / f"figures/{name}.pdf").read()
        assert pdf.startswith(b"%PDF")
        assert b"/Type3" not in pdf


def test_latex_has_distinct_labels_the_paired_tests_and_the_best_in_bold(reference):
    text = (reference.folder / "tables.tex").read().decode()
    labels = re.findall(r"\\label\{(.*?)\}", text)
    assert len(labels) == len(set(labels)) == text.count(r"\caption")
    assert "tab:paired-tests-generated-scenes" in labels
    best = max(row.mean for row in reference.results.rows if row.train == row.test == "balanced")
    assert rf"\textbf{{{best:.2f} (" in text


def test_a_table_takes_one_column_or_two_and_is_split_before_it_outgrows_a_page():
    def floats(columns, rows):
        table = Table("T", "n", ["Model", *["12.34 (11.1–13.3)"] * columns], [["m", *"1" * columns]] * rows)
        return re.findall(r"\\begin\{(table\*?)\}", latex_table(table))

    assert floats(2, 3) == ["table"]
    assert floats(5, 3) == ["table*"]
    assert floats(12, 3) == ["table*"] * 2
    assert floats(1, 100) == ["table"] * 3
    assert "tab:t:2" in latex_file([Table("T", "n", ["a"], [["b"]])] * 2, [])


def test_latex_sets_any_name():
    assert latex_text("[é] *−1 -2.0 v-1 猫") == "{[}é] {*}$-$1 $-$2.0 v-1 (U+732B)"


def test_balance_is_the_audits_and_the_papers_needs_the_official_rows(reference, data):
    audit = next(found for found in audit_data(locate(data), False) if found.part == "balanced val")
    shares = audit.unbalanced_share, audit.without_complement_share, audit.in_failed_pair_share
    assert balance_table(reference.results, reference.run.inputs)[0].rows[1:] == [
        ["balanced", str(audit.questions), *(f"{share:.2f}" for share in shares)]
    ]
    results = replace(reference.results, balance=[Balance("balanced", 11_328, 20, 5, 15)])
    assert balance_table(results, official(reference))[0].rows[1][2:] == ["20.48", "5.93", "14.55"]


def test_section_5_4_has_the_papers_row_only_on_official_data(reference):
    assert analysis_table(reference.results, official(reference))[0].rows[-1][3:] == [
        "86.30",
        "95.00",
        "79.20",
        "81.06",
    ]
    assert "86.30" not in str(analysis_table(reference.results, reference.run.inputs))


def test_win_shares(reference):
    means = {"baseline": (1, 2, 3, 4), "nlor-m": (2, 3, 3, 1)}
    scores = [TypeScore(m, "coco", "all", str(n), 9, mean) for m in means for n, mean in enumerate(means[m])]
    results = replace(reference.results, by_question_type=scores)
    ours = ["nlor-m alone", "baseline 25%, nlor-m 50%, tie 25%", "50.0"]
    assert wins_table(results, reference.run.inputs)[0].rows == [ours]
    assert wins_table(results, official(reference, photos=True))[0].rows == [[*ours, "41.5"]]


def test_axes_stand_beside_validation_and_train_fraction_gives_figure_32(reference):
    def with_variant(rows, mean):
        own = [row for row in rows if (row.model, row.train) == ("relational", "balanced")]
        return rows + [replace(row, variant="train_fraction=0.5", mean=mean) for row in own]

    results = reference.results
    results = replace(results, rows=with_variant(results.rows, 1.0), validation=with_variant(results.validation, 101.0))
    (table,) = axis_tables(results)
    assert table.header == ["Model", "Validation", "Test: unbalanced", "Test: balanced", "Test: pairs"]
    assert [cell.split()[0] for cell in table.rows[1]] == ["relational", "101.00", "1.00", "1.00", "1.00"]
    assert table.best == {(1, 1)}
    figures = {"intervals": (plot := interval_plot(results)), "paired": plot}
    assert "figures/training_size.pdf" in report_files(reference.run, results, figures)
    assert not (reference.folder / "figures/training_size.pdf").files()


def test_a_searchs_trials_are_listed_best_first(reference):
    trials = [Tried("m", "t", {"rate": 1 / n}, n, loss, loss == 0.2) for n, loss in ((1, None), (2, 0.3), (3, 0.2))]
    assert search_tables(replace(reference.results, search=trials))[0].rows == [
        ["0.333", "3", "0.2000", "chosen"],
        ["0.5", "2", "0.3000", ""],
        ["1", "1", "diverged", ""],
    ]


def test_a_run_that_trained_nothing_speaks_of_no_training(reference):
    description = reference.run.inputs.description
    description = replace(description, trains={}, tests=[replace(description.tests[0], train="")], prior_note="")
    row = replace(reference.results.rows[0], train="", per_seed=[1.0])
    rows = [replace(row, model="org/vlm blind", mean=51.0), replace(row, model="org/vlm", mean=75.0)]
    test = replace(reference.results.comparisons[0], model="org/vlm", against="org/vlm blind", train="")
    results = replace(
        reference.results,
        rows=rows,
        comparisons=[test],
        blind=["org/vlm blind"],
        calibration=[],
        analysis=[],
        unseen_sentences=[],
        balance=[],
    )
    text = markdown_report(
        replace(reference.run, inputs=replace(reference.run.inputs, description=description, aligned_by={})), results
    )
    assert "the question alone (org/vlm blind) scores 51.0" in text
    assert "Paired tests" in text
    assert not re.search("(?i)trained on|preset|seed", text)
