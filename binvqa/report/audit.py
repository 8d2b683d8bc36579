"""An audit as Markdown, and its worklist as CSV."""

from binvqa.datasets.description import UNSPLIT
from binvqa.evaluation.audit import Audit
from binvqa.report.bias_tables import build_bias_table, build_input_table
from binvqa.report.tables import METRICS, Table
from binvqa.report.writers import markdown_table, markdown_text, to_csv

SHOWN = 10


def _format_title(audit: Audit) -> str:
    name = "All questions" if audit.part == UNSPLIT else audit.part
    return f"{name} (generated)" if audit.generated else name


def _tables(audit: Audit) -> list[Table]:
    name, metric = _format_title(audit), METRICS[audit.metric]
    figures = [
        ["Yes/no questions", f"{audit.questions:,}"],
        ["Answered yes", f"{audit.yes_share:.2f}%"],
        ["Negated", f"{audit.negated_share:.2f}%"],
        ["Without a scene that has the opposite answer", f"{audit.unbalanced_share:.2f}%"],
    ]
    if audit.pairs:
        figures += [
            ["... because no complement was made", f"{audit.without_complement_share:.2f}%"],
            ["... because the pair's answers are not opposite", f"{audit.in_failed_pair_share:.2f}%"],
        ]
        if audit.true_pairs or not audit.unchecked_pairs:
            figures.append(["True pairs", f"{audit.true_pairs:,} of {audit.pairs:,}"])
        if audit.unchecked_pairs:
            name_of_row = "Unchecked pairs: opposite as intended, but nobody voted"
            figures.append([name_of_row, f"{audit.unchecked_pairs:,} of {audit.pairs:,}"])
    figures += [[f"Blind: {baseline}", f"{score:.2f}%"] for baseline, score in audit.blind.items()]
    openings = [[item.opening, str(item.questions), item.answer, f"{item.accuracy:.2f}%"] for item in audit.openings]
    wanted = [
        [str(item.question_id), item.question, item.answer, f"{item.bias:.3f}"] for item in audit.worklist[:SHOWN]
    ]
    todo = f"the most biased of {len(audit.worklist):,}; --worklist FILE writes all"
    return [
        Table(
            f"{name}: balance",
            f"blind scores are {metric}; trained on {audit.blind_trained_on}",
            ["Figure", "Value"],
            figures,
        ),
        build_bias_table(f"{name}: language bias", audit.bias),
        Table(f"{name}: the most biased openings", metric, ["Opening", "Questions", "Answer", "Accuracy"], openings),
        Table(
            f"{name}: questions that need a complement",
            todo,
            ["question_id", "Question", "Answer", "Bias"],
            wanted,
        ),
        build_input_table(f"{name}: input rows", audit.input),
    ]


def audit_markdown(audits: list[Audit]) -> str:
    sections = []
    for audit in audits:
        sections += [f"# {markdown_text(_format_title(audit))}", *map(markdown_text, [*audit.leaks, *audit.verdict])]
        sections += [markdown_table(table) for table in _tables(audit) if table.rows]
    return "\n\n".join(sections)


def worklist_csv(audits: list[Audit]) -> bytes:
    rows = [
        (audit.part, item.question_id, item.image_id, item.question, item.answer, item.bias, audit.generated)
        for audit in audits
        for item in audit.worklist
    ]
    header = ["part", "question_id", "image_id", "question", "answer", "bias", "generated"]
    return to_csv(header, sorted(rows, key=lambda row: -row[5]))
