"""HallusionBench (Guan et al. 2024): sets of questions, each asked about an original figure and its edited copies."""

import re

from binvqa.datasets.dataset import GROUPING_PREFIX, Benchmark, Figure
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.table import Table

_KEY_COLUMNS = ("category", "subcategory", "set_id", "figure_id", "question_id")
_VLMEVALKIT_INDEX = re.compile(r"(V[DS])_([^_]+)_\d+_(\d+)_(\d+)_(\d+)")  # the first number is visual_input
HALLUSIONBENCH = Benchmark(
    "HallusionBench",
    (
        Figure("aAcc", ("exact_match",)),
        Figure("fAcc", (f"{GROUPING_PREFIX}figure",)),
        Figure("qAcc", ("group_accuracy",)),
    ),
)


class HallusionBenchReader(Reader):
    """`question_id` counts within a figure, so a row's id is all of its key columns. A group is one question."""

    name = "HallusionBench"

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            if table.has_columns(*_KEY_COLUMNS):
                keys = list(zip(*(table.get_texts(table.find(name)) for name in _KEY_COLUMNS), strict=True))
                table.roles.setdefault("answer", table.find("gt_answer"))
                table.set_role("id", list(map("_".join, keys)))
            elif table.find("index") and all(
                matches := list(map(_VLMEVALKIT_INDEX.fullmatch, table.get_role_texts("id")))
            ):
                keys = [match.groups() for match in matches if match]
            else:
                continue
            table.benchmark = HALLUSIONBENCH
            table.set_role("original id", list(map("_".join, keys)))
            table.set_role("group", ["_".join((*key[:3], key[4])) for key in keys])
            # Figure 0 of a VS set is no figure: the question is asked without an image, and fAcc leaves it out.
            figures = ["" if (key[0], key[3]) == ("VS", "0") else "_".join(key[:4]) for key in keys]
            table.groupings["figure"] = figures
            if not table.find_role("image"):
                table.set_role("image", figures)
            if "" in figures and table.find_role("prediction"):
                table.notes.append(
                    f"In {table.path}, {figures.count(''):,} questions have no image. HallusionBench's own script asks "
                    "a language model to judge replies, and accepts an unsure reply to these; here it is wrong."
                )
