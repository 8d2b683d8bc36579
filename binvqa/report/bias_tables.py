"""The tables that an audit and a comparison share."""

from binvqa.datasets.dataset import InputCount
from binvqa.evaluation.verdict import format_p_value
from binvqa.report.tables import Table
from binvqa.runs.record import Bias


def build_bias_table(title: str, biases: list[Bias]) -> Table:
    """Return a line for each of `biases`: all rows first, and then any categories."""
    lines = [
        [
            bias.test,
            ", ".join(f"{cue.words} ({cue.answer})" for cue in bias.cues),
            f"{bias.n:,}",
            f"{bias.constant:.2f}",
            f"{bias.blind:.2f}",
            format_p_value(bias.p),
            "yes" if bias.significant else "no",
        ]
        for bias in biases
    ]
    note = "the best blind baseline against the best constant answer"
    if len(biases) > 1:
        note += "; each category is a benchmark of its own, and p is Holm-corrected among the categories"
    return Table(title, note, ["Questions", "Cue words", "n", "Constant", "Blind", "p", "Biased"], lines, keys=2)


def build_input_table(title: str, counts: dict[str, InputCount]) -> Table:
    """Return a line for each file of `counts`."""
    lines = [
        [path, f"{count.rows:,}", f"{count.scored:,}", "; ".join(f"{n:,} {why}" for why, n in count.excluded.items())]
        for path, count in counts.items()
    ]
    return Table(title, "every row is scored, or excluded with a reason", ["File", "Rows", "Scored", "Excluded"], lines)
