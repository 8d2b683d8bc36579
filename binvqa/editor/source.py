"""The data set that is being balanced: its original questions, and their scene files, each read when it is needed."""

from typing import NamedTuple

import pyarrow as pa

from binvqa.datasets.dataset import ReadOptions
from binvqa.datasets.entries import Entry, list_entries
from binvqa.datasets.loading import load_training_data
from binvqa.datasets.problems import Problems
from binvqa.datasets.scene import Scene
from binvqa.datasets.scene_file import check_size, read_scene
from binvqa.errors import DataError
from binvqa.progress import say
from binvqa.storage import Location


class Question(NamedTuple):
    split: str
    question_id: int
    image_id: int
    text: str
    answer: str  # for the original scene

    @property
    def target(self) -> str:
        """The answer that the complement is to have."""
        return "no" if self.answer == "yes" else "yes"


class SceneBytes(NamedTuple):
    content: bytes
    scene: Scene


class Source:
    def __init__(self, data: Location, skip_bad_rows: bool = False) -> None:
        problems = Problems()
        read = load_training_data(list_entries(data, problems), problems, ReadOptions("scenes", photos=False))
        problems.raise_errors(skip_bad_rows)
        for line in problems.describe_dropped():
            say(line)
        if not read.images or read.description.scenes != "clipart":
            raise DataError(
                f"{data}: the editor needs clipart scene files with annotated yes/no questions, in VQA's layout; "
                "`binvqa download abstract` and `binvqa generate` write such data"
            )
        self.location, self.dataset, self.generated = data, read, read.description.generated
        self._files: dict[tuple[str, int], Entry] = {(i.split, i.image_id): i.entry for i in read.images}
        # A question that both sets have is here once.
        self._rows: dict[tuple[str, int], tuple[Question, pa.Table, int]] = {}
        for part, rows in read.parts.items():
            columns = (rows[name].to_pylist() for name in ("question_id", "image_id", "question", "answer"))
            for row, values in enumerate(zip(*columns, strict=True)):
                self._rows[part.split, values[0]] = Question(part.split, *values), rows, row

    def questions(self) -> list[Question]:
        return [question for question, _, _ in self._rows.values()]

    def worklist(self) -> list[Question]:
        """What `binvqa audit` lists, the most biased question first."""
        from binvqa.evaluation.worklist import build_worklists

        wanted = [(part.split, item) for part, items in build_worklists(self.dataset).items() for item in items]
        wanted.sort(key=lambda pair: -pair[1].bias)
        return [self._rows[split, int(item.question_id)][0] for split, item in wanted]

    def require(self, questions: list[Question], store: object) -> None:
        """Work is never attached to another question than the one that it was done for."""
        for question in questions:
            found = self._rows.get((question.split, question.question_id))
            if not found or found[0] != question:
                raise DataError(
                    f"{store}: holds work on other data. {self.location} has no {question.split} question "
                    f"{question.question_id} that reads {question.text!r} with the answer {question.answer}. "
                    "Give the data that the store began with, or a new store"
                )

    def labels(self, question: Question) -> tuple[str, list[str]]:
        """Its question_type, and its voters' answers if the data has them."""
        _, rows, row = self._rows[question.split, question.question_id]
        return rows["question_type"][row].as_py(), rows["answers"][row].as_py()

    def scene(self, question: Question) -> SceneBytes:
        entry = self._files.get((question.split, question.image_id)) or self._files["", question.image_id]
        check_size(entry.size, entry.path)
        content = entry.read()
        return SceneBytes(content, read_scene(content, entry.path))
