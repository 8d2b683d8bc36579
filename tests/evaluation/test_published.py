import msgspec

from binvqa.evaluation.job_results import ResultsBuilder
from binvqa.evaluation.predictions import System
from binvqa.evaluation.published import published, why_not_official
from binvqa.pipeline.rows import read_rows
from binvqa.report.notes import notes
from tests.support import prepared


def test_the_papers_figure_needs_official_data(reference):
    counts = {"unbalanced train": 24396, "unbalanced val": 12321, "balanced train": 22055, "balanced val": 11328}
    official = msgspec.structs.replace(reference.run.inputs, generated=False, rows=counts)
    assert why_not_official(official) == ""
    for change in (
        {"generated": True},
        {"rows": counts | {"balanced val": 11316}},
        {"majority_only": ["balanced val"]},
    ):
        assert why_not_official(msgspec.structs.replace(official, **change))
    builder, rows = (
        ResultsBuilder(official.description, published(official)),
        read_rows(prepared(reference).inputs["", "balanced"].tests["balanced"]),
    )
    answers = [rows.select(["answer"]).append_column("probability", [[1.0] * len(rows)])]
    builder.add_test(
        "balanced", rows, {System(name, "", "balanced"): answers for name in ("q+tuple+a-img", "relational")}, {}
    )
    assert [row.paper for row in builder.results.rows if row.test == "pairs"] == [34.73, None]
    assert all(row.paper is None for row in reference.results.rows)


def test_a_row_or_two_short_keeps_the_papers_figures_and_says_so(reference):
    data = msgspec.structs.replace(reference.run.inputs, generated=False, rows={"unbalanced train": 24395})
    assert published(data) == data.description.published != []
    told = notes(msgspec.structs.replace(reference.run, inputs=data), reference.results)
    assert "The paper's figures are for 24,396 unbalanced train rows; this data has 24,395." in told
