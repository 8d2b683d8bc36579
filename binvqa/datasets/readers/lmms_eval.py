"""The sample logs of lmms-eval, and of lm-evaluation-harness, from which it descends."""

from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.document import Document
from binvqa.datasets.readers.labels import parse_yes_no
from binvqa.datasets.readers.table import NotATableError, Table


class SummaryError(NotATableError):
    """The file of aggregate scores that lies beside the sample logs."""


class LmmsEvalReader(Reader):
    """Since version 0.4 a line has no `doc`, and only a task's metrics may repeat its question_id and category.

    `doc_id` is the one id that is distinct. Several GPUs may log it twice, and each `filter` logs it once more.
    """

    name = "lmms-eval"

    def read_table(self, document: Document) -> Table | None:
        if document.json_keys and document.json_keys.keys() >= {"results", "configs"}:
            raise SummaryError(f"{document.path}: lmms-eval's summary; the answers are in its samples files")
        if not document.has_json_keys("doc_id", "filtered_resps") or (table := document.table) is None:
            return None
        # A task's `target` may be an explanation, or only the name of the field that holds the truth.
        truths = table.find_all(["target", "gt_answer", "ground_truth", "answer"])
        parsed = [column for column in truths if any(map(parse_yes_no, table.get_cells(column)))]
        table.roles |= {
            "id": "doc_id",
            "question": table.find("question", "input", "arg_0"),
            "answer": next(iter(parsed or truths), None),
            "prediction": "filtered_resps",
            "model": "filter" if len(set(table.get_texts(table.find("filter")))) > 1 else None,
        }
        table.has_open_questions = True
        ids = table.get_texts("doc_id")
        table.select_rows(sorted(range(len(table)), key=lambda index: (len(ids[index]), ids[index])))
        return table
