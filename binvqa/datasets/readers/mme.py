"""MME (Fu et al. 2023): fourteen tasks, with one yes and one no question about each picture.

A task's file has no header. Each line has a picture, a question, the truth and perhaps a reply, between tabs. The
benchmark's own directories instead have a file for each picture, without the first column.
"""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from binvqa.datasets.dataset import Benchmark, Figure
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.column_aliases import ALIASES, normalize_column_names
from binvqa.datasets.readers.document import TITLE_LINES, Document
from binvqa.datasets.readers.labels import parse_yes_no
from binvqa.datasets.readers.roles import find_question_column, find_truth_column
from binvqa.datasets.readers.table import Table
from binvqa.errors import DataError

TASKS = {
    "perception": (
        *("existence", "count", "position", "color", "posters"),
        *("celebrity", "scene", "landmark", "artwork", "ocr"),
    ),
    "cognition": ("commonsense_reasoning", "numerical_calculation", "text_translation", "code_reasoning"),
}
_PICTURE = r"[^\t]*\.(?:jpe?g|png|webp|bmp|gif|txt)"  # LLaVA's converter names a picture after its text file
_TASK_LINE = re.compile(rf'"?({_PICTURE})"? *\t([^\t]+)\t[ "]*(yes|no)[ ."]*(?:\t(.*))?', re.IGNORECASE)
_PICTURE_LINE = re.compile(r"()([^\t]+ answer yes or no\. *)\t *(yes|no)\s*()", re.IGNORECASE)
_LINE_START = re.compile(rf'"?{_PICTURE}"?\s|[^\t]*\t[^\t]*\t', re.IGNORECASE)
_NEWLINE = re.compile(r"\r\n?|\n")
_LONE_QUESTION = "MME pictures with only one question"


def read_official_answer(reply: str) -> str | None:
    """Read `reply` as MME's own script does."""
    return next((answer for answer in ("yes", "no") if answer in reply.lower()[:4]), None)


MME = Benchmark(
    "MME",
    tuple(Figure("mme_score", ("exact_match", "group_accuracy"), tasks, test=name) for name, tasks in TASKS.items()),
    official_rule=(read_official_answer, "reads only an answer's first four characters"),
)


class MmeReader(Reader):
    name = "MME"

    def read_table(self, document: Document) -> Table | None:
        head = _NEWLINE.split(document.text[: 2**16])[:TITLE_LINES]
        start = next((index for index, line in enumerate(head) if _match_line(line)), None)
        titles = normalize_column_names(name for line in head[:start] for name in line.replace('"', "").split("\t"))
        if start is None or titles & normalize_column_names(ALIASES["question"]):
            return None
        rows = _read_lines(document)
        table = Table.from_rows(document.path, list(rows.values()), list(rows))
        table.unit, table.benchmark = "line", MME
        return table

    def complete_tables(self, tables: list[Table]) -> None:
        """Group each picture's two questions. lmms-eval names the picture in question_id, and VLMEvalKit by path."""
        tasks = {task for names in TASKS.values() for task in names}
        for table in tables:
            categories = table.get_role_texts("category")
            is_certain = table.benchmark is MME
            if not is_certain and (table.find_role("group") or not set(map(str.lower, categories)) <= tasks):
                continue
            for column in filter(None, (table.find("question_id"), table.find_role("image"), table.find_role("id"))):
                pictures = [f"{task}/{name}" for task, name in zip(categories, table.get_texts(column), strict=True)]
                answers = _collect_answers(table, pictures)
                if is_certain or all(sorted(found.values()) == ["no", "yes"] for found in answers.values()):
                    table.benchmark = MME
                    table.set_role("group", pictures)
                    if not table.find_role("image"):
                        table.set_role("image", table.get_texts(column))
                    table.bad_rows |= {i: _LONE_QUESTION for i, key in enumerate(pictures) if len(answers[key]) == 1}
                    break


def _collect_answers(table: Table, pictures: list[str]) -> dict[str, dict[tuple[str, str], str]]:
    """Return the true answers to the distinct rows of each of `pictures`."""
    answers: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    questions, truths = table.get_texts(find_question_column(table)), table.get_cells(find_truth_column(table))
    for picture, question, truth in zip(pictures, questions, map(parse_yes_no, truths), strict=True):
        answers[picture][question, truth] = truth
    return answers


def _match_line(line: str) -> re.Match[str] | None:
    return (_TASK_LINE.fullmatch(line) or _PICTURE_LINE.fullmatch(line)) if "\t" in line else None


def _unquote_cell(cell: str) -> str:
    """Undo the quoting of a spreadsheet."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def _read_lines(document: Document) -> dict[int, dict[str, str]]:
    """Return the rows by line number. A line that starts with no picture continues the reply above it."""
    file, rows, previous = PurePosixPath(document.path), {}, dict[str, str]()
    directories = [name for name in file.parent.parts if name != "questions_answers_YN"]
    for number, line in enumerate(_NEWLINE.split(document.text), 1):
        if fields := _match_line(line):
            picture, question, truth, reply = (_unquote_cell(cell or "") for cell in fields.groups())
            task = file.stem if picture else "".join(directories[-1:])
            id_ = f"{task}/{picture or file.stem}"  # as LLaVA and lmms-eval name it; both questions share it
            rows[number] = previous = {"question_id": id_, "question": question, "truth": truth, "prediction": reply}
            previous |= {"image": id_.lower(), "category": task}
        elif line.strip() and (_LINE_START.match(line) or (rows and not previous["prediction"])):
            if rows or re.match(_PICTURE, line):
                raise DataError(
                    f"{document.path}, line {number}: not a picture, a question and Yes or No, between tabs"
                )
        elif line.strip() and rows:
            previous["prediction"] += f"\n{line}"
    return rows
