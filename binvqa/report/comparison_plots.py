"""The plots of `binvqa compare`."""

from binvqa.evaluation.findings import Findings
from binvqa.report.canvas import BLUE, GREY
from binvqa.report.plots import PALETTE, Plot, Point, dots


def comparison_plots(findings: Findings, tests: list[str], categories: list[str]) -> dict[str, Plot]:
    """Accuracy and the lead over the best blind baseline, with a panel for each of `tests`; and many `categories`."""
    accuracy = [row for row in findings.rows if row.metric == findings.metric]
    ranked = [row.model for row in sorted(accuracy, key=lambda row: -row.mean) if row.test == tests[0]]
    blind = findings.bias[0].baseline
    label, generated = "VQA accuracy (%)" if findings.metric == "vqa_accuracy" else "accuracy (%)", findings.generated
    kinds = {"model": BLUE, "blind baseline": GREY}
    points = [
        Point(r.model, "model" if r.model in findings.models else "blind baseline", r.test, r.mean, r.low, r.high)
        for r in accuracy
        if r.test in tests
    ]
    leads = [
        Point(c.model, f"lead over {blind}", c.test, c.difference, c.low, c.high)
        for c in findings.comparisons
        if c.test in tests and c.against == blind
    ]
    plots = {
        "intervals": dots(points, kinds, label, generated),
        "paired": dots(leads, {f"lead over {blind}": BLUE}, "difference (points)", generated, zero=True),
    }
    if categories:
        colours = dict(zip((model for model in ranked if model in findings.models), PALETTE[:3], strict=False))
        points = [
            Point(row.test, row.model, "By category", row.mean, row.low, row.high)
            for row in accuracy
            if row.test in categories and row.model in (*colours, blind)
        ]
        plots["categories"] = dots(points, colours | {blind: GREY}, label, generated)
    return plots
