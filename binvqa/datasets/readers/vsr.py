"""Visual Spatial Reasoning (Liu et al. 2023): true or false captions about two objects in a photo."""

from binvqa.datasets.dataset import Benchmark
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.table import Table


class VsrReader(Reader):
    """The rows have no ids, and the paper reports accuracy by relation."""

    name = "VSR"

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            if table.has_columns("caption", "label", "relation"):
                columns = {"question": "caption", "answer": "label", "category": "relation"}
                table.roles = {role: table.find(name) for role, name in columns.items()} | table.roles
                table.benchmark = Benchmark(self.name)
