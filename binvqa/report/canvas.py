"""Matplotlib figures as data URIs, without pyplot's global state."""

import io

import matplotlib
from matplotlib.figure import Figure

from binvqa.drawing.files import as_uri

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # users' text stays text
        "svg.fonttype": "none",
        "svg.hashsalt": "binvqa",
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)
RED, BLUE, GREY = "#c9252d", "#1f5fd0", "#8a92a1"


def data_uri(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return as_uri(file.getvalue(), "svg")
