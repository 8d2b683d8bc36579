"""Votes on finished scenes, by people who do not know the intended answer."""

import sqlite3
from typing import Literal, NamedTuple

from binvqa.editor.source import Question
from binvqa.editor.store import Conflict, Step, Store, person_named, question_of, step_of

Vote = Literal["yes", "no", "maybe", "skip"]
ANSWERS = ("yes", "no", "maybe")  # maybe: the scene does not tell, or the question makes no sense for it

# A ballot that is out counts, so that no scene gets more votes than are wanted.
_HAS_ROOM = """votes < :wanted AND votes + (
    SELECT count(*) FROM ballots INDEXED BY ballots_out
    WHERE task = tasks.id AND answer IS NULL AND until >= :now AND ballots.person != :person
) < :wanted"""


class Ballot(NamedTuple):
    task: int
    question: Question
    step: Step


def tally_of(task: sqlite3.Row) -> dict[str, int]:
    return {answer: task[answer] for answer in ANSWERS}


def majority(tally: dict[str, int], target: str) -> str:
    """A tie does not confirm an edit. Without any vote, the intended answer stands."""
    if not any(tally.values()):
        return target
    return max(ANSWERS, key=lambda answer: (tally[answer], answer != target))


class Voting:
    def __init__(self, store: Store, wanted: int) -> None:
        self.store, self.wanted = store, wanted

    def _values(self, db: sqlite3.Connection, name: str) -> dict[str, float]:
        return {"person": person_named(db, name), "now": self.store.clock(), "wanted": self.wanted}

    def take(self, name: str) -> Ballot | None:
        """The scene that this person is looking at, or else the one that is nearest to having all its votes."""
        with self.store.database.transaction() as db:
            values = self._values(db, name)
            out = "SELECT task FROM ballots INDEXED BY ballots_out WHERE answer IS NULL AND person = :person"
            task = db.execute(f"SELECT * FROM tasks WHERE id IN ({out}) AND {_HAS_ROOM}", values).fetchone()
            db.execute(f"DELETE FROM ballots WHERE person = :person AND task IN ({out})", values)
            if not task:
                task = db.execute(
                    f"""SELECT * FROM tasks INDEXED BY tasks_to_vote_on WHERE state = 'done'
                    AND NOT EXISTS (SELECT 1 FROM ballots WHERE ballots.person = :person AND task = tasks.id)
                    AND NOT EXISTS (SELECT 1 FROM shown WHERE shown.person = :person AND task = tasks.id)
                    AND {_HAS_ROOM} ORDER BY votes DESC, rank LIMIT 1""",
                    values,
                ).fetchone()
            if not task:
                return None
            until = values["now"] + self.store.hold_seconds
            db.execute("INSERT INTO ballots VALUES (?, ?, NULL, ?)", (values["person"], task["id"], until))
            step = db.execute("SELECT * FROM steps WHERE task = ?", (task["id"],)).fetchone()
            return Ballot(task["id"], question_of(task), step_of(step))

    def cast(self, name: str, task: int, vote: Vote) -> None:
        with self.store.database.transaction() as db:
            values = self._values(db, name) | {"task": task, "vote": vote}
            mark = "UPDATE ballots SET answer = :vote WHERE person = :person AND task = :task AND answer IS NULL"
            if not db.execute(mark, values).rowcount:
                raise Conflict("You have voted on that scene already, or it was not given to you.")
            count = f"""UPDATE tasks SET yes = yes + (:vote = 'yes'), no = no + (:vote = 'no'),
                maybe = maybe + (:vote = 'maybe') WHERE id = :task AND {_HAS_ROOM}"""
            if not db.execute(count, values).rowcount:
                raise Conflict("Others have given that scene its votes in the meantime.")
