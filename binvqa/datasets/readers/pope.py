"""POPE (Li et al. 2023): three splits that ask whether an object is in a photo."""

import re

from binvqa.datasets.dataset import Benchmark, Figure
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.generic import expand_categories
from binvqa.datasets.readers.roles import find_question_column
from binvqa.datasets.readers.table import Table

SPLITS = ("adversarial", "popular", "random")
_QUESTION = re.compile(r"Is there an? .* in the iman?ge\?")  # the first release has the typo "imange"
POPE = Benchmark("POPE", (Figure("mean_f1", ("f1",), SPLITS, is_mean=True),))


class PopeReader(Reader):
    """Each split is a file whose ids start at 1. Other tools save the splits in one table, with a category."""

    name = "POPE"

    def read_table(self, document: Document) -> Table | None:
        if not document.has_json_keys("question_id", "image", "text", "label") or (table := document.table) is None:
            return None
        if not _QUESTION.match(table.get_texts("text")[0]):
            return None
        table.roles |= {"question": "text", "answer": "label"}
        return table

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            categories = table.get_role_texts("category")
            listed = {name: [part.strip() for part in name.split(",")] for name in set(categories)}
            names = {part.lower() for parts in listed.values() for part in parts}
            if not names <= {"", *SPLITS} or (names <= {""} and not any(s in table.path.lower() for s in SPLITS)):
                continue
            if any(map(_QUESTION.search, table.get_texts(find_question_column(table)))):
                table.benchmark = POPE
                if any(len(parts) > 1 for parts in listed.values()):  # VLMEvalKit saves a shared question once
                    expand_categories(table, [listed[name] for name in categories])
