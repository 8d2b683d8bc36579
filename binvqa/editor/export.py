"""`binvqa export`: what the editor collected, as the official archives of a balanced set."""

import sqlite3
from collections import Counter
from contextlib import ExitStack
from typing import Any

import msgspec

from binvqa.datasets.dataset import YES_NO
from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.datasets.scene import content_key
from binvqa.datasets.set_writer import SetWriter, new_data_set
from binvqa.drawing import instances
from binvqa.editor.database import Database
from binvqa.editor.source import Question, Source
from binvqa.editor.store import question_of, step_of
from binvqa.editor.voting import majority, tally_of
from binvqa.errors import BinvqaError, DataError
from binvqa.progress import progress
from binvqa.storage import Location
from binvqa.storage.formats import from_json

FORMAT = 1
_OFFICIAL_VOTERS = 10
_DESCRIPTION = "Complementary scenes made in binvqa's editor. The originals keep their own licence and credit."


def export(source: Source, database: Database, destination: Location) -> list[str]:
    """Returns a line about each split."""
    with database.transaction() as db:
        tasks = db.execute(
            """SELECT * FROM tasks LEFT JOIN steps ON task = id AND number = step
            WHERE state IN ('done', 'impossible') ORDER BY split, question_id"""
        ).fetchall()
    if not tasks:
        raise BinvqaError(f"{database.path}: no task is finished yet, so there is nothing to export")
    source.require([question_of(task) for task in tasks], database.path)
    info = {"description": _DESCRIPTION, "binvqa_export": FORMAT, "generated": source.generated}
    counts = {split: Counter[str]() for split in ("train", "val")}
    with new_data_set(destination, "an export") as folder, progress("Exporting", len(tasks)) as advance:
        for split in sorted({task["split"] for task in tasks}):
            with ExitStack() as files:
                writer = SetWriter(folder, split, info, balanced=True, files=files)
                for task in tasks:
                    if task["split"] == split:
                        counts[split][_write_task(writer, source, task)] += 1
                        advance(1)
                writer.close()
    return [_summary(split, count) for split, count in counts.items()]


def _write_task(writer: SetWriter, source: Source, task: sqlite3.Row) -> str:
    """Writes the original and any complement, and says what became of the task."""
    question = question_of(task)
    (content, scene), (question_type, answers) = source.scene(question), source.labels(question)
    writer.add(*_records(question, question_type, answers), content)
    if task["state"] == "impossible":
        return "impossible"
    if content_key(scene) != task["original"]:
        raise DataError(
            f"{source.location}: scene {question.image_id} is not the one that was edited for question "
            f"{question.question_id}. Give the data that the store began with"
        )
    step, tally, id_ = step_of(task), tally_of(task), COMPLEMENT + question.question_id
    complement = question._replace(question_id=id_, image_id=id_, answer=majority(tally, question.target))
    # VQA's training complements, on which nobody voted either, repeat the intended answer.
    votes = list(Counter(tally).elements()) or [question.target] * _OFFICIAL_VOTERS
    record, annotation = _records(complement, question_type, votes if answers else [])  # all rows have them, or none
    marks = {
        "voted": task["votes"] > 0,
        "tally": tally,
        "intended_answer": question.target,
        "suggested": step.suggested,
    }
    file = instances.with_present(from_json(content, dict, f"scene {question.image_id}"), step.objects)
    file |= {key: id_ for key in ("id", "image_id") if key in file}
    writer.add(record, annotation | marks, msgspec.json.encode(file))
    if not task["votes"]:
        return "unvoted"
    return "confirmed" if complement.answer == question.target else "failed"


def _records(question: Question, question_type: str, answers: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    ids: dict[str, Any] = {"question_id": question.question_id, "image_id": question.image_id}
    annotation = ids | {
        "question_type": question_type,
        "answer_type": YES_NO,
        "multiple_choice_answer": question.answer,
    }
    if answers:
        annotation["answers"] = [{"answer": answer, "answer_id": id_} for id_, answer in enumerate(answers, 1)]
    return ids | {"question": question.text}, annotation


def _summary(split: str, count: Counter[str]) -> str:
    if not count:
        return f"{split}: nothing is finished yet, and `binvqa ablations` needs both splits"
    return (
        f"{split}: {count.total():,} originals, {count.total() - count['impossible']:,} with a complement "
        f"({count['confirmed']:,} confirmed by the votes so far, {count['failed']:,} failed, "
        f"{count['unvoted']:,} without votes)"
    )
