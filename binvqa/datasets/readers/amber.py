"""AMBER (Wang et al. 2023): queries and their annotations are in separate files, joined by id."""

from binvqa.datasets.dataset import OPEN, Benchmark
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.table import Table

_GENERATIVE = "generative"
AMBER = Benchmark("AMBER", positive="no")


def _get_dimension(annotation_type: str) -> str:
    """Map a type to the dimension under which the paper reports it."""
    if annotation_type == "discriminative-hallucination":
        return "existence"
    return "attribute" if annotation_type.startswith("discriminative-attribute") else "relation"


class AmberReader(Reader):
    name = "AMBER"

    def complete_tables(self, tables: list[Table]) -> None:
        annotations = [
            table for table in tables if table.has_columns("id", "type", "truth") and not table.find_role("question")
        ]
        queries = [table for table in tables if table.has_columns("id", "query") and not table.find_role("answer")]
        for table in tables:  # as VLMEvalKit saves it
            if any(name.startswith("discriminative-") for name in set(table.get_role_texts("category"))):
                table.benchmark = AMBER
        if len(annotations) != 1 or not queries:
            return
        (source,) = annotations
        ids, types, truths = (source.get_texts(source.find(name)) for name in ("id", "type", "truth"))
        by_id = dict(zip(ids, zip(types, truths, strict=True), strict=True))
        for table in queries:
            found = [by_id.get(id_, ("", "")) for id_ in table.get_texts(table.find("id"))]
            table.set_role("answer", [truth for _, truth in found])
            table.set_role("category", [_get_dimension(kind) for kind, _ in found])
            table.exclusions |= {index: OPEN for index, (kind, _) in enumerate(found) if kind == _GENERATIVE}
            table.benchmark, table.annotations = AMBER, source
        tables.remove(source)
