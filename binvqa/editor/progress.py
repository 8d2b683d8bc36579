"""How far the work has come, how well the voters agree, and how balanced the set now is."""

from collections import Counter, defaultdict
from math import comb
from typing import Any

from binvqa.datasets.readers.vqa.questions import COMPLEMENT
from binvqa.editor.source import Source
from binvqa.editor.store import question_of
from binvqa.editor.voting import Voting, majority, tally_of

OUTCOMES = ("confirmed", "failed", "voting", "impossible", "todo")


def _share(part: float, whole: float) -> float | None:
    return round(100 * part / whole, 2) if whole else None


class Progress:
    def __init__(self, source: Source, voting: Voting) -> None:
        self.database, self.wanted = voting.store.database, voting.wanted
        # The data may hold an earlier export, whose complements must not count twice.
        ours = {(question.split, COMPLEMENT + question.question_id) for question in voting.store.begun()}
        self.given = Counter((q.split, q.answer) for q in source.questions() if (q.split, q.question_id) not in ours)

    def figures(self) -> dict[str, Any]:
        with self.database.transaction() as db:
            # Each row stands for `alike` tasks, which have the same answer, state and votes.
            groups = db.execute(
                """SELECT *, count(*) AS alike FROM tasks WHERE state IN ('done', 'impossible')
                GROUP BY split, answer, state, yes, no, maybe"""
            ).fetchall()
            (todo,) = db.execute(
                "SELECT count(*) FROM tasks WHERE state IN ('open', 'held') AND rank IS NOT NULL"
            ).fetchone()
            edits = dict(db.execute("SELECT person, count(*) FROM tasks WHERE state = 'done' GROUP BY person"))
            votes = dict(db.execute("SELECT person, count(*) FROM ballots WHERE answer != 'skip' GROUP BY person"))
            names = dict(db.execute("SELECT id, name FROM people"))
        outcomes, agreement = Counter({"todo": todo}), Counter[str]()
        splits: dict[str, Counter[str]] = defaultdict(Counter)
        for task in groups:
            question, tally, alike = question_of(task), tally_of(task), task["alike"]
            split = splits[question.split]
            split["originals"] += alike
            split[f"original {question.answer}"] += alike
            if task["state"] == "impossible":
                outcomes["impossible"] += alike
                continue
            answer = majority(tally, question.target)
            split["complements"] += alike
            split[f"complement {answer}"] += alike
            if answer == question.target:
                split["opposites"] += alike
            verdict = "confirmed" if answer == question.target else "failed"
            outcomes[verdict if task["votes"] >= self.wanted else "voting"] += alike
            agreement["votes"] += alike * task["votes"]
            agreement["as intended"] += alike * tally[question.target]
            agreement["couples"] += alike * comb(task["votes"], 2)
            agreement["agreeing couples"] += alike * sum(comb(count, 2) for count in tally.values())
        people = [
            {"name": names[person], "edits": edits.get(person, 0), "votes": votes.get(person, 0)}
            for person in edits.keys() | votes.keys()
        ]
        return {
            "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
            "votes": agreement["votes"],
            "votes_wanted": self.wanted,
            "as_intended": _share(agreement["as intended"], agreement["votes"]),
            "agreement": _share(agreement["agreeing couples"], agreement["couples"]),
            "splits": [self._balance(split, splits[split]) for split in sorted({split for split, _ in self.given})],
            "people": sorted(people, key=lambda person: (-person["edits"], -person["votes"], person["name"])),
        }

    def _balance(self, split: str, counts: Counter[str]) -> dict[str, Any]:
        rows = counts["originals"] + counts["complements"]
        given, given_yes = sum(n for (its, _), n in self.given.items() if its == split), self.given[split, "yes"]
        return {
            "split": split,
            "rows": rows,
            "yes": _share(counts["original yes"] + counts["complement yes"], rows),
            "without_opposite": _share(rows - 2 * counts["opposites"], rows),
            "all_rows": given + counts["complements"],
            "all_yes_before": _share(given_yes, given),
            "all_yes": _share(given_yes + counts["complement yes"], given + counts["complements"]),
        }
