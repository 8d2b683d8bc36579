"""NaturalBench (Li et al. 2024): each sample asks two questions about two photos, with alternating answers."""

from binvqa.datasets.dataset import GROUPING_PREFIX, Benchmark, Figure
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import RowOrder, Table
from binvqa.errors import DataError

_LIST_COLUMNS = ("question", "image", "answer", "question_type")
_QUESTION_TYPES = ("yes_no", "multiple_choice")
_SAMPLE = ((0, 0), (0, 1), (1, 0), (1, 1))  # (question, image), in the order of the official scripts
NATURALBENCH = Benchmark(
    "NaturalBench",
    (
        Figure("Acc", ("exact_match",)),
        Figure("Q-Acc", (f"{GROUPING_PREFIX}question",)),
        Figure("I-Acc", (f"{GROUPING_PREFIX}image",)),
        Figure("G-Acc", ("group_accuracy",)),
    ),
)


class NaturalBenchReader(Reader):
    """A sample is four consecutive rows, or one row of the hub's table. Answers follow the rows' order."""

    name = "NaturalBench"

    def read_table(self, document: Document) -> Table | None:
        items = document.json_items[0]
        if not items or not all(
            isinstance(item, list) and len(item) == 4 and item[3] in _QUESTION_TYPES for item in items
        ):
            return None
        table = document.build_table([dict(zip(_LIST_COLUMNS, item, strict=True)) for item in items])
        table.benchmark = NATURALBENCH
        return table

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            if table.has_columns("question_0", "question_1", "image_0_question_0", "image_1_question_1"):
                _expand_samples(table)
            indices = table.get_texts(table.find("index", "doc_id"))
            is_named = "naturalbench" in table.path.lower() and all(map(str.isdecimal, indices))
            if table.benchmark is NATURALBENCH:
                table.order = RowOrder.SIGNIFICANT
                _add_groups(table, list(range(len(table))))
            elif is_named and not table.find_role("group") and table.find_role("question"):
                _add_groups(table, list(map(int, indices)))


def _expand_samples(table: Table) -> None:
    """Turn each row of the hub's table into its four questions."""
    patterns = {"question": "question_{0}", "image": "image_{1}", "answer": "image_{1}_question_{0}"}
    expanded = {
        role: [
            cell
            for cells in zip(*(table.get_cells(table.find(pattern.format(*at))) for at in _SAMPLE), strict=True)
            for cell in cells
        ]
        for role, pattern in patterns.items()
    }
    table.select_rows([index for index in range(len(table)) for _ in _SAMPLE])
    for role, cells in expanded.items():
        table.set_role(role, cells)
    table.roles.setdefault("id", None)  # its index counts samples, not questions
    table.benchmark = NATURALBENCH


def _add_groups(table: Table, indices: list[int]) -> None:
    """`indices` counts the benchmark's rows from 0."""
    keys = {"group": [f"{table.path} {index // 4}" for index in indices]}
    keys["question"] = [f"{table.path} {index // 2}" for index in indices]
    keys["image"] = [f"{table.path} {index // 4} {index % 2}" for index in indices]
    if len(set(zip(keys["question"], table.get_role_texts("question"), strict=True))) > len(set(keys["question"])):
        if table.benchmark is NATURALBENCH:
            raise DataError(f"{table.path}: NaturalBench asks each question in two consecutive rows, but these differ")
        return
    table.benchmark = NATURALBENCH
    table.set_role("group", keys.pop("group"))
    table.groupings |= keys
