"""Who works on which question, and every step of their edits."""

import sqlite3
import time
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from binvqa.drawing.instances import Instance
from binvqa.editor.database import Database
from binvqa.editor.source import Question
from binvqa.errors import BinvqaError

MAX_NAME_CHARACTERS = 60
UNDO_STEPS = 200


class Conflict(BinvqaError):
    """The page is out of date, and should ask for its task again."""


class Step(NamedTuple):
    objects: list[Instance]
    suggested: bool  # whether it began as the model's suggestion


class Draft(NamedTuple):
    task: int
    revision: int
    question: Question
    step: Step | None  # None while the scene is the original
    can_undo: bool
    can_redo: bool


class Claim(NamedTuple):
    """What a page believes that it is working on."""

    name: str
    task: int
    revision: int


def question_of(task: sqlite3.Row) -> Question:
    return Question(*(task[name] for name in ("split", "question_id", "image_id", "question", "answer")))


def step_of(row: sqlite3.Row) -> Step:
    return Step(msgspec.json.decode(zlib.decompress(row["objects"])), bool(row["suggested"]))


def person_named(db: sqlite3.Connection, name: str) -> int:
    """Case and spacing do not make another person."""
    name = " ".join(unicodedata.normalize("NFKC", name).split())
    visible = "".join(letter for letter in name if letter.isprintable())
    if not visible.strip() or len(name) > MAX_NAME_CHARACTERS:
        raise BinvqaError(f"Give a name of 1 to {MAX_NAME_CHARACTERS} characters.")
    db.execute("INSERT OR IGNORE INTO people (folded, name) VALUES (?, ?)", (visible.casefold(), visible))
    return db.execute("SELECT id FROM people WHERE folded = ?", (visible.casefold(),)).fetchone()[0]


class Store:
    """A person holds one task at a time. After `hold_seconds` without an action, it may go to someone else."""

    def __init__(self, database: Database, hold_seconds: float, clock: Callable[[], float] = time.time) -> None:
        self.database, self.hold_seconds, self.clock = database, hold_seconds, clock

    def begun(self) -> list[Question]:
        with self.database.transaction() as db:
            return [question_of(task) for task in db.execute("SELECT * FROM tasks WHERE state != 'open'")]

    def set_worklist(self, questions: list[Question]) -> None:
        with self.database.transaction() as db:
            db.execute("UPDATE tasks SET rank = NULL")
            db.executemany(
                """INSERT INTO tasks (split, question_id, image_id, question, answer, rank) VALUES (?, ?, ?, ?, ?, ?)
                ON CONFLICT (split, question_id) DO UPDATE SET image_id = excluded.image_id,
                    question = excluded.question, answer = excluded.answer, rank = excluded.rank""",
                [(*question, rank) for rank, question in enumerate(questions)],
            )

    def take(self, name: str) -> Draft | None:
        """The task that this person holds, or else the most biased one that is free."""
        with self.database.transaction() as db:
            person, now = person_named(db, name), self.clock()
            task = db.execute("SELECT * FROM tasks WHERE state = 'held' AND person = ?", (person,)).fetchone()
            if not task and (task := _first_free(db, person, now)):
                _release(db, task["id"])
                db.execute("INSERT OR IGNORE INTO shown (person, task) VALUES (?, ?)", (person, task["id"]))
            if not task:
                return None
            self._hold(db, task["id"], person)
            return _draft(db, task["id"])

    def _hold(self, db: sqlite3.Connection, task: int, person: int) -> None:
        until = self.clock() + self.hold_seconds
        db.execute("UPDATE tasks SET state = 'held', person = ?, until = ? WHERE id = ?", (person, until, task))

    @contextmanager
    def _changing(self, claim: Claim) -> Iterator[tuple[sqlite3.Connection, sqlite3.Row]]:
        with self.database.transaction() as db:
            task = _claimed(db, claim)
            self._hold(db, claim.task, task["person"])
            db.execute("UPDATE tasks SET revision = revision + 1 WHERE id = ?", (claim.task,))
            yield db, task

    def draft(self, claim: Claim) -> Draft:
        with self.database.transaction() as db:
            return _draft(db, _claimed(db, claim)["id"])

    def add_step(self, claim: Claim, step: Step) -> Draft:
        packed = zlib.compress(msgspec.json.encode(step.objects))
        with self._changing(claim) as (db, task):
            number = task["step"] + 1
            db.execute(
                "DELETE FROM steps WHERE task = ? AND number NOT BETWEEN ? AND ?",
                (claim.task, number - UNDO_STEPS, number - 1),
            )
            db.execute("INSERT INTO steps VALUES (?, ?, ?, ?)", (claim.task, number, step.suggested, packed))
            db.execute("UPDATE tasks SET step = ? WHERE id = ?", (number, claim.task))
            return _draft(db, claim.task)

    def travel(self, claim: Claim, steps: int) -> Draft:
        """Undo with -1, and redo with 1."""
        with self._changing(claim) as (db, task):
            if _has_step(db, claim.task, task["step"] + steps):
                db.execute("UPDATE tasks SET step = step + ? WHERE id = ?", (steps, claim.task))
            return _draft(db, claim.task)

    def finish(self, claim: Claim, original: str) -> None:
        """The scene as it is now becomes the complement."""
        with self._changing(claim) as (db, task):
            db.execute("DELETE FROM steps WHERE task = ? AND number != ?", (claim.task, task["step"]))
            db.execute("UPDATE steps SET number = 1 WHERE task = ?", (claim.task,))
            db.execute("UPDATE tasks SET state = 'done', step = 1, original = ? WHERE id = ?", (original, claim.task))

    def call_impossible(self, claim: Claim) -> None:
        with self._changing(claim) as (db, _):
            db.execute("UPDATE tasks SET state = 'impossible' WHERE id = ?", (claim.task,))

    def skip(self, claim: Claim) -> None:
        with self._changing(claim) as (db, task):
            _release(db, claim.task)
            db.execute("UPDATE shown SET skipped = 1 WHERE person = ? AND task = ?", (task["person"], claim.task))

    def skipped(self, name: str) -> int:
        """How many open tasks this person has skipped."""
        with self.database.transaction() as db:
            return db.execute(
                """SELECT count(*) FROM shown JOIN tasks ON tasks.id = task
                WHERE shown.person = ? AND skipped AND state = 'open' AND rank IS NOT NULL""",
                (person_named(db, name),),
            ).fetchone()[0]

    def forget_skips(self, name: str) -> None:
        with self.database.transaction() as db:
            db.execute("UPDATE shown SET skipped = 0 WHERE person = ?", (person_named(db, name),))

    def take_back(self, name: str, task: int) -> None:
        """Reopens what this person has finished or called impossible, unless a voter has seen it."""
        with self.database.transaction() as db:
            person = person_named(db, name)
            finished = "SELECT 1 FROM tasks WHERE id = ? AND person = ? AND state IN ('done', 'impossible')"
            if not db.execute(finished, (task, person)).fetchone():
                raise BinvqaError("That is not a task that you have finished.")
            if db.execute("SELECT 1 FROM ballots WHERE task = ?", (task,)).fetchone():
                raise BinvqaError("Voting on that scene has begun, so it cannot be taken back.")
            if held := db.execute("SELECT * FROM tasks WHERE state = 'held' AND person = ?", (person,)).fetchone():
                if held["step"]:
                    raise BinvqaError("Finish or skip the scene that you have begun first.")
                _release(db, held["id"])
            self._hold(db, task, person)

    def set_aside(self, task: int) -> None:
        """Takes a task off the worklist until the next start."""
        with self.database.transaction() as db:
            _release(db, task)
            db.execute("UPDATE tasks SET rank = NULL WHERE id = ?", (task,))


def _first_free(db: sqlite3.Connection, person: int, now: float) -> sqlite3.Row | None:
    wanted = """rank IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM shown WHERE shown.person = :person AND task = tasks.id AND skipped)
        ORDER BY rank LIMIT 1"""
    found = [  # two queries, since each can follow the index
        task
        for free in ("state = 'open'", "state = 'held' AND until < :now")
        for task in db.execute(f"SELECT * FROM tasks WHERE {free} AND {wanted}", {"person": person, "now": now})
    ]
    return min(found, key=lambda task: task["rank"], default=None)


def _release(db: sqlite3.Connection, task: int) -> None:
    db.execute("DELETE FROM steps WHERE task = ?", (task,))
    db.execute(
        "UPDATE tasks SET state = 'open', person = NULL, until = NULL, step = 0, revision = revision + 1 WHERE id = ?",
        (task,),
    )


def _claimed(db: sqlite3.Connection, claim: Claim) -> sqlite3.Row:
    held = "SELECT * FROM tasks WHERE id = ? AND state = 'held' AND person = ?"
    if not (task := db.execute(held, (claim.task, person_named(db, claim.name))).fetchone()):
        raise Conflict("That task is no longer yours: it is finished, or it lay idle and went to someone else.")
    if task["revision"] != claim.revision:
        raise Conflict("The scene was changed in another window. This is how it stands now.")
    return task


def _has_step(db: sqlite3.Connection, task: int, number: int) -> bool:
    """The original is in reach only while the first step is remembered."""
    stored = "SELECT 1 FROM steps WHERE task = ? AND number = ?"
    return number >= 0 and bool(db.execute(stored, (task, max(number, 1))).fetchone())


def _draft(db: sqlite3.Connection, task_id: int) -> Draft:
    task = db.execute("SELECT * FROM tasks WHERE id = ?", (task_id,)).fetchone()
    step = db.execute("SELECT * FROM steps WHERE task = ? AND number = ?", (task_id, task["step"])).fetchone()
    can_undo, can_redo = (_has_step(db, task_id, task["step"] + steps) for steps in (-1, 1))
    return Draft(task_id, task["revision"], question_of(task), step_of(step) if step else None, can_undo, can_redo)
