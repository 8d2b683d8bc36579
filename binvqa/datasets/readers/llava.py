"""The answer files of LLaVA's evaluation scripts, which many other models' scripts copy."""

from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.table import Table

_OWN_KEYS = ("answer_id", "model_id")
_POPE_SPLITS = ("adversarial", "random", "popular")  # in the order of their ids
_POPE_ID_STRIDE, _POPE_SPLIT_ROWS = 10_000_000, 3000


class LlavaReader(Reader):
    """`prompt` is the question and `text` the reply. For POPE, the ids of each split start ten million higher."""

    name = "LLaVA"

    def read_table(self, document: Document) -> Table | None:
        has_signature = any(document.has_json_keys("question_id", "prompt", "text", key) for key in _OWN_KEYS)
        if not has_signature or (table := document.table) is None:
            return None
        table.roles |= {"question": "prompt", "prediction": "text"}
        return table

    def complete_tables(self, tables: list[Table]) -> None:
        for table in tables:
            ids = table.get_texts(table.find("question_id")) if table.has_columns("prompt", "text") else []
            if not any(len(id_) == len(str(_POPE_ID_STRIDE)) for id_ in ids) or not all(map(str.isdecimal, ids)):
                continue
            splits, own_ids = zip(*(divmod(int(id_), _POPE_ID_STRIDE) for id_ in ids), strict=True)
            if max(splits) < len(_POPE_SPLITS) and max(own_ids) <= _POPE_SPLIT_ROWS:
                table.set_role("original id", list(own_ids))
                if not table.find_role("category"):
                    table.set_role("category", [_POPE_SPLITS[split] for split in splits])
