"""`audit`, `compare` and a job give the same figures for the same rows, however those rows are saved."""

import json
from random import Random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binvqa
from binvqa.datasets.readers.column_aliases import ALIASES, TRUTH
from binvqa.evaluation.audit import BASELINE_LABELS, audit_data
from binvqa.storage import locate
from tests.support import run_here
from tests.worlds import write_table

ROLES = ("id", "question", "answer", "image", "group", "category", "prediction")


def draw_rows(seed, row_count, omitted=()):
    """Frequent and rare questions, with some bias, shared images, groups and repeated rows."""
    rng, rows = Random(seed), []
    for number in range(row_count):
        noun = int(rng.paretovariate(0.6)) % 50
        answer = rng.random() < (0.8 if noun % 2 else 0.3)
        row = {"id": f"q{number}", "question": f"Is there a w{noun}?", "answer": "yes" if answer else "no"}
        row |= {"image": f"{number // 3}.jpg", "group": f"g{number // 2}" if number // 2 % 3 == 0 else ""}
        row |= {"category": rng.choice("ab"), "prediction": "Yes" if answer == (rng.random() < 0.8) else "No"}
        rows.append({role: cell for role, cell in row.items() if role not in omitted})
    return rows


def get_figures(findings):
    return msgspec.to_builtins([findings.rows, findings.comparisons, findings.bias, findings.blind_wrong])


OMITTED = st.sets(st.sampled_from(["id", "image", "group", "category"]))


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(20, 150), OMITTED, st.data())
def test_aliases_and_the_order_of_rows_change_nothing_and_audit_agrees(tmp_path_factory, seed, count, omitted, data):
    directory, rows = tmp_path_factory.mktemp("agreement"), draw_rows(seed, count, omitted)
    write_table(directory / "plain/m.csv", rows)
    expected = binvqa.compare(answers=directory / "plain/m.csv").findings
    spellings = ALIASES | {"answer": (*TRUTH, "answer", "label")}
    names = {role: data.draw(st.sampled_from(spellings[role]), label=role) for role in ROLES}
    shuffled = Random(seed).sample(rows, len(rows))
    write_table(directory / "m.csv", [{names[role].title(): cell for role, cell in row.items()} for row in shuffled])
    assert get_figures(binvqa.compare(answers=directory / "m.csv").findings) == get_figures(expected)
    (audit,) = audit_data(locate(directory / "m.csv"), False)
    assert audit.bias == expected.bias
    assert audit.blind == {label: round(expected.row(name).mean, 2) for name, label in BASELINE_LABELS.items()}


@settings(max_examples=5)
@given(st.integers(0, 999), st.sampled_from([(), ("image",), ("group",), ("image", "group")]))
def test_a_job_agrees_with_audit_and_compare(tmp_path_factory, seed, omitted):
    directory, rows = tmp_path_factory.mktemp("job"), draw_rows(seed, 240, (*omitted, "prediction"))
    write_table(directory / "data/train.csv", rows[:150])
    write_table(directory / "data/test.csv", rows[150:])
    results = run_here(directory / "data", directory / "out", models="prior,ngram", seeds=1).results
    compared = binvqa.compare(directory / "data", directory / "out").findings
    audit = audit_data(locate(directory / "data"), False)[1]
    assert audit.bias == compared.bias
    assert results.bias == [msgspec.structs.replace(compared.bias[0], test="test")]
    assert results.constant["test"] == compared.bias[0].constant
    for row in [*results.rows, *results.metrics]:
        for name in (row.model, f"out/{row.model}"):  # the baseline of that name, and the run's own answers
            found = compared.row(name, metric=row.metric)
            assert (found.mean, found.low, found.high, found.n) == (row.mean, row.low, row.high, row.n)


def test_a_category_gets_the_figures_of_a_file_that_holds_only_that_category(tmp_path):
    rows = draw_rows(0, 400, ["group"])
    write_table(tmp_path / "a.csv", [row for row in rows if row["category"] == "a"])
    whole, alone = binvqa.compare(rows).findings, binvqa.compare(answers=tmp_path / "a.csv").findings
    for name in BASELINE_LABELS:
        assert msgspec.structs.replace(whole.row(name, "a"), test="all") == alone.row(name)


@pytest.mark.parametrize("column", ["Frage Nr", "Bild"])
def test_map_names_a_column_for_every_command(tmp_path, column):
    role = "id" if column == "Frage Nr" else "image"
    rows = draw_rows(1, 60)
    write_table(tmp_path / "data/q.csv", [{column if k == role else k: v for k, v in row.items()} for row in rows])
    found = binvqa.compare(answers=tmp_path / "data/q.csv", map={role: column}).findings
    assert found.bias == binvqa.compare(rows).findings.bias
    finished = run_here(tmp_path / "data", tmp_path / "out", models="ngram", seeds=1, column_map=[f"{role}={column}"])
    assert json.loads((finished.folder / "run.json").read())["settings"]["column_map"] == [f"{role}={column}"]
    assert binvqa.compare(answers=tmp_path / "out").findings.row("out/ngram").mean == finished.results.rows[0].mean
