"""The report's plots, each as an SVG for the page and a PDF for a paper."""

import base64
import io
import warnings
from typing import NamedTuple, TypedDict

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from binvqa.report.canvas import BLUE, GREY, data_uri
from binvqa.report.tables import FRACTION
from binvqa.runs.record import Results

Curve = tuple[str, str, list[dict[str, float]]]  # model, training set, history
_ORANGE = "#e07b00"
PALETTE = (
    BLUE,
    _ORANGE,
    "#17793a",
    "#a23bb5",
    "#c9252d",
    "#0f9fb0",
    "#7a5230",
    "#1d2330",
    "#e377c2",
    "#9aa514",
    "#7fb2f0",
    "#f2b880",
    "#84c99a",
    GREY,
)
_WIDTH = 9.5  # inches; across a two-column page, the text is then about 7 points high
_LONGEST_NAME = 60  # characters


class Plot(TypedDict):
    svg: str  # a data URI
    pdf: str  # in base 64


class Point(NamedTuple):
    name: str
    series: str
    panel: str
    value: float
    low: float
    high: float


def _finished(figure: Figure, colours: dict[str, str], generated: bool) -> Plot:
    """Adds the legend, and renders the figure."""
    handles = [Line2D([], [], color=colour, marker="o") for colour in colours.values()]
    figure.legend(handles, list(colours), ncols=min(len(colours), 4), loc="upper right", frameon=False)
    if generated:
        figure.text(0.01, 1 - 0.25 / figure.get_figheight(), "Generated scenes", color=GREY, weight="bold")
    pdf = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3 fonts
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Plot(svg=data_uri(figure), pdf=base64.b64encode(pdf.getvalue()).decode())


def _trained_on(train: str) -> str:
    return f"trained on {train}" if train else "not trained here"


def _train_colours(trains: list[str]) -> dict[str, str]:
    """The main training set, which comes last, is blue."""
    return dict.fromkeys(map(_trained_on, trains), _ORANGE) | {_trained_on(trains[-1]): BLUE}


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME // 2 - 1]}…{name[-_LONGEST_NAME // 2 :]}"


def dots(points: list[Point], colours: dict[str, str], label: str, generated: bool, zero: bool = False) -> Plot:
    """A line a name, on which each series has its colour."""
    names, _, panels = (list(dict.fromkeys(str(point[field]) for point in points)) for field in range(3))
    share_lines = len({point[:2] for point in points}) > len(names)
    above = 0.4 + 0.2 * -(-len(colours) // 4)  # inches, for the legend and the titles
    height = 0.6 + above + max(0.24, 0.08 * len(colours)) * len(names)
    figure = Figure((_WIDTH, height))
    left = (0.3 + 0.068 * max(len(_short(name)) for name in names)) / _WIDTH
    margins = {"left": left, "right": 0.98, "top": 1 - above / height, "bottom": 0.5 / height, "wspace": 0.12}
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False, gridspec_kw=margins)[0], panels, strict=True):
        for number, (series, colour) in enumerate(colours.items()):
            shown = [point for point in points if (point.series, point.panel) == (series, panel)]
            offset = 0.7 * (number - (len(colours) - 1) / 2) / len(colours) if share_lines else 0
            y = [names.index(point.name) + offset for point in shown]
            axes.hlines(y, [point.low for point in shown], [point.high for point in shown], colour)
            axes.plot([point.value for point in shown], y, "o", color=colour, markersize=3.5)
        if not zero and not any(point.high for point in points if point.panel == panel):  # blind models on pairs
            axes.set_xlim(-1, 20)
        if zero:
            axes.axvline(0, color=GREY, linewidth=1)
        axes.hlines(range(len(names)), 0, 1, "#e8ebf0", linewidth=0.8, zorder=0, transform=axes.get_yaxis_transform())
        axes.set(ylim=(len(names) - 0.4, -0.6), yticks=[])
        axes.set_title(_short(panel), size=9)
        axes.xaxis.set_major_locator(MaxNLocator(max(3, 8 // len(panels)), steps=[1, 2, 5, 10]))
        if panel == panels[0]:
            axes.set_yticks(range(len(names)), list(map(_short, names)))
    figure.supxlabel(f"{label}, 95% interval", x=(left + 0.98) / 2, y=0.05 / height, size=9)
    return _finished(figure, colours, generated)


def _accuracy_label(results: Results) -> str:
    return f"{'exact match' if any(row.metric == 'exact_match' for row in results.rows) else 'accuracy'} (%)"


def interval_plot(results: Results) -> Plot:
    points = [Point(r.name, _trained_on(r.train), f"Test: {r.test}", r.mean, r.low, r.high) for r in results.rows]
    colours = _train_colours(list(dict.fromkeys(row.train for row in results.rows)))
    return dots(points, colours, _accuracy_label(results), results.generated)


def paired_plot(results: Results) -> Plot:
    points = [
        Point(f"{c.model} − {c.against}", _trained_on(c.train), f"Test: {c.test}", c.difference, c.low, c.high)
        for c in results.comparisons
    ]
    colours = _train_colours(list(dict.fromkeys(c.train for c in results.comparisons)))
    return dots(points, colours, "difference (points)", results.generated, zero=True)


def training_size_plot(results: Results, train: str, plain_fraction: float, questions: int) -> Plot:
    """The second paper's figure 32, from the axis train_fraction. The plain rows were trained on `plain_fraction`."""
    rows = [row for row in results.rows if row.train == train]
    models = list(dict.fromkeys(row.model for row in rows if row.variant.startswith(FRACTION)))[-len(PALETTE) :]
    tests, colours = list(dict.fromkeys(row.test for row in rows)), dict(zip(models[::-1], PALETTE, strict=False))
    above = 0.45 + 0.2 * -(-len(colours) // 4)
    figure = Figure((_WIDTH, height := 2.9 + above))
    margins = {"left": 0.07, "right": 0.98, "top": 1 - above / height, "bottom": 0.6 / height, "wspace": 0.25}
    panels = figure.subplots(1, len(tests), squeeze=False, gridspec_kw=margins)[0]
    for axes, test in zip(panels, tests, strict=True):
        axes.set(title=f"Test: {test}", xscale="log")
        for model, colour in colours.items():
            by_share = {
                float(row.variant.removeprefix(FRACTION) or plain_fraction): row
                for row in rows
                if (row.model, row.test) == (model, test) and (not row.variant or row.variant.startswith(FRACTION))
            }
            shares = sorted(by_share)
            axes.plot(shares, [by_share[share].mean for share in shares], "o-", color=colour, markersize=3.5)
            axes.vlines(
                shares, [by_share[share].low for share in shares], [by_share[share].high for share in shares], colour
            )
            axes.set_xticks(shares, [f"{100 * share:g}%" for share in shares])
        axes.xaxis.set_minor_locator(NullLocator())
    panels[0].set_ylabel(f"{_accuracy_label(results)}, 95% interval")
    figure.supxlabel(f"share of the {questions:,} {train} questions that was trained on, on a log scale", size=9)
    return _finished(figure, colours, results.generated)


def learning_curves(curves: list[Curve], generated: bool) -> Plot:
    models, trains = (list(dict.fromkeys(str(curve[field]) for curve in curves)) for field in range(2))
    lines, colours = (len(models) + 3) // 4, _train_colours(trains)
    height = 0.7 + 1.8 * lines
    figure = Figure((_WIDTH, height))
    layout = figure.add_gridspec(
        lines, 4, left=0.06, right=0.99, top=1 - 0.6 / height, bottom=0.5 / height, hspace=0.5, wspace=0.3
    )
    for number, model in enumerate(models):
        axes = figure.add_subplot(layout[number], title=model)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        for _, train, history in (curve for curve in curves if curve[0] == model):
            for loss, style in (("train_loss", ":"), ("validation_loss", "-")):
                epochs, losses = [e["epoch"] for e in history], [e[loss] for e in history]
                axes.plot(epochs, losses, style, color=colours[_trained_on(train)], linewidth=1)
    figure.supxlabel("epoch; validation loss is solid and training loss dotted, one line a seed", size=9)
    return _finished(figure, colours, generated)
