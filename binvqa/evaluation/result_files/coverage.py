"""Chooses the parts of the truth that the answers are about, and accounts for every answer that does not fit."""

from binvqa.datasets.dataset import OTHER_SPLIT, REPEATED, TRAIN, Dataset
from binvqa.datasets.description import Part
from binvqa.datasets.problems import format_examples
from binvqa.datasets.readers.column_aliases import KNOWN_COLUMNS, normalize_column_name
from binvqa.datasets.readers.table import RowOrder
from binvqa.datasets.split_names import normalize_split_name
from binvqa.errors import BinvqaError, DataError
from binvqa.evaluation.result_files.join import BY_ID, BY_ORDER, MAX_MISMATCHED_SHARE, Joiner, Match
from binvqa.evaluation.result_files.keys import AnswerKeys, QuestionKeys, normalize_id, normalize_question
from binvqa.evaluation.result_files.result_set import parse_row_numbers

UNMATCHED, MISMATCHED = "answers to no question of the data", "answers to another question than their id has"
Matches = dict[Part, Match]


def select_parts(dataset: Dataset, split: str | None, source: str) -> list[Part]:
    """Return the parts of `dataset` that `split` names, or all if it is None."""
    if not split:
        return list(dataset.parts)
    tokens = set(map(normalize_split_name, split.replace("-", " ").split()))
    parts = [part for part in dataset.parts if part.split == normalize_split_name(split)]
    if not (parts := parts or [part for part in dataset.parts if tokens <= set(part)]):
        raise BinvqaError(f"{source}: has no split {split!r}; it has {', '.join(map(str, dataset.parts))}")
    return parts


def choose_parts(dataset: Dataset, matches: list[Matches], source: str) -> list[Part]:
    """Return the part that explains the most answers, and the other splits of its set that other answers are about.

    Sets and splits may share ids. Train is scored only if nothing else is answered.
    """
    parts = list(matches[0])
    counts = {part: sum(found[part].covered_count + len(found[part].ambiguous) for found in matches) for part in parts}
    shares = {part: counts[part] / len(matches) / len(dataset.parts[part]) for part in parts}
    if not any(counts.values()):
        return [max(parts, key=lambda part: (len(matches[0][part].mismatched), part.split != TRAIN))]
    parts = [part for part in parts if counts[part]]
    if all(shares[part] == 1 for part in parts):  # the balanced set is the harder test, and sorts first
        parts = [part for part in parts if part.set == min(other.set for other in parts)]
    best, *others = sorted(parts, key=lambda part: (-counts[part], -shares[part]))
    chosen = [best]
    for part in (part for part in others if part.set == best.set):
        rivals = [other for other in chosen if any(set(m[part].answers) & set(m[other].answers) for m in matches)]
        if not rivals:
            chosen.append(part)
        elif (counts[part], shares[part]) == (counts[rivals[0]], shares[rivals[0]]):
            raise DataError(f"{source}: the answers fit both {rivals[0]} and {part}; choose one with --split")
    return [part for part in parts if part in chosen and (part.split != TRAIN or len(chosen) == 1)]


class Coverage:
    """How `answers` cover the `scored` parts, given their `matches` to each part of the truth."""

    def __init__(self, answers: AnswerKeys, matches: Matches, scored: list[QuestionKeys]) -> None:
        self.answers, self.matches, self.scored = answers, matches, scored
        self.source, self.dataset = answers.results.source, scored[0].dataset
        self.ids = matches[scored[0].part].ids
        self.exclusions = self._explain_answers()

    def name_answers(self, indices: list[int], prefix: str = "id ") -> str:
        names = dict.fromkeys(self.ids[index] if self.ids else f"row {index + 1}" for index in indices[:50])
        return f"{prefix if self.ids else ''}{format_examples(list(names))}"

    def _explain_answers(self) -> list[str]:
        """Return for each answer why it is not scored, or the empty string if it has a scored question."""
        exclusions, scored_parts = [UNMATCHED] * len(self.answers), [questions.part for questions in self.scored]
        for part in sorted(self.matches, key=scored_parts.__contains__):
            match, is_scored = self.matches[part], part in scored_parts
            for answer, _ in match.mismatched if is_scored else ():
                exclusions[answer] = MISMATCHED
            for answer in match.answers:
                exclusions[answer] = "" if is_scored else OTHER_SPLIT
        if UNMATCHED not in exclusions:
            return exclusions
        reasons = self._find_excluded_questions()
        return [reasons.get(answer, own) if own == UNMATCHED else own for answer, own in enumerate(exclusions)]

    def _find_excluded_questions(self) -> dict[int, str]:
        """Return by answer the reason for which the data's reader has excluded its question."""
        questions, files = self.scored[0], self.dataset.files
        if (records := self.matches[questions.part].records) is not None:
            tables = self.answers.results.tables if len(records) != sum(map(len, questions.tables.values())) else None
            own = [file for file in files if file.table in (tables or questions.tables.values())]
            reasons = [reason or OTHER_SPLIT for file in own for reason in file.exclusions]
            return dict(zip(records, reasons, strict=False))
        by_key = {}
        for file in files:
            prompts = file.table.get_role_texts("question") if file.table else [""] * len(file.ids)
            for id_, prompt, part, reason in zip(file.ids, prompts, file.parts, file.exclusions, strict=True):
                if reason != REPEATED and (reason or part not in self.matches):
                    by_key[normalize_id(str(id_)) if self.ids else normalize_question(prompt)] = reason or OTHER_SPLIT
        keys = map(normalize_id, self.ids) if self.ids else map(normalize_question, self.answers.prompts)
        return {answer: by_key[key] for answer, key in enumerate(keys) if key and key in by_key}

    def check(self, subset: bool) -> list[str]:
        """Raise unless each question has its answer, or `subset` is set. Return the notes for the report."""
        missing, notes = [], []
        for questions in self.scored:
            match = self.matches[questions.part]
            self._check_doubts(match, questions, subset)
            self._check_hidden_ids(match, questions)
            covered = set(match.rows) if match.covered_count < len(questions) else range(len(questions))
            missing += [
                (questions.ids[row], questions.paths[row]) for row in range(len(questions)) if row not in covered
            ]
            notes += self._describe_match(match)
        extra = [answer for answer, reason in enumerate(self.exclusions) if reason == UNMATCHED]
        unmatched = f"{len(extra):,} answers match no question of the data ({self.name_answers(extra)})"
        total = sum(map(len, self.scored))
        if missing and (not subset or len(missing) == total or self._is_shifted(extra)):
            parts = " and ".join(str(questions.part) for questions in self.scored)
            paths = list(dict.fromkeys(path for _, path in missing if path))
            where = f"; in {format_examples(paths)}" if paths and len(self.dataset.files) > 1 else ""
            lines = [
                f"{self.source}: {len(missing):,} of the {total:,} {f'{parts} ' if len(self.dataset.parts) > 1 else ''}"
                f"questions are missing an answer (id {format_examples([id_ for id_, _ in missing[:6]])}{where})",
                *([unmatched] if extra else []),
            ]
            raise DataError(f"{'; '.join(lines)}. {self._build_advice(len(missing) == total, extra)}")
        return [*notes, *([f"In {self.source}, {unmatched}, and are not scored."] if extra else [])]

    def _describe_match(self, match: Match) -> list[str]:
        answers, notes = self.answers, []
        if match.method != BY_ID and answers.table.order is not RowOrder.SIGNIFICANT:
            unchecked = "" if answers.has_prompts else ", which nothing in them could confirm"
            notes.append(f"The answers in {self.source} were matched to the questions by {match.method}{unchecked}.")
        if match.reworded:
            notes.append(
                f"In {self.source}, {len(match.reworded):,} prompts do not hold their question's words "
                f"({self.name_answers(match.reworded)}), such as {answers.prompts[match.reworded[0]][:80]!r}."
            )
        if mismatched := [answer for answer, _ in match.mismatched]:
            notes.append(
                f"In {self.source}, {len(mismatched):,} {MISMATCHED} ({self.name_answers(mismatched)}) are not scored, "
                f"such as {answers.prompts[mismatched[0]][:80]!r}."
            )
        return notes

    def _is_shifted(self, extra: list[int]) -> bool:
        """Whether the unconfirmed ids seem to count from 0 where the truth's count from 1, or the reverse."""
        truth_ids = [id_ for questions in self.scored for id_ in questions.ids]
        if not extra or not self.ids or self.answers.has_prompts or not all(map(str.isdecimal, truth_ids + self.ids)):
            return False
        return abs(min(map(int, self.ids)) - min(map(int, truth_ids))) == 1

    def _is_order_evident(self) -> bool:
        """Whether --by-order would pair every question with an answer that is evidently its own."""
        questions = self.scored[0]
        if len(self.scored) > 1:
            return False
        match = Joiner(self.answers, questions, True).join()
        if match.covered_count < len(questions):
            return False
        if self.answers.has_prompts:
            return len(match.reworded) <= len(self.matches[questions.part].reworded)
        own_ids = self.answers.table.get_role_texts("id")
        numbers, truth_numbers = parse_row_numbers(own_ids), parse_row_numbers(questions.ids)
        is_counter = numbers is not None and (
            numbers == sorted(numbers) or self.answers.table.order is RowOrder.ARBITRARY
        )
        is_truth_sorted = truth_numbers is None or truth_numbers == sorted(truth_numbers)
        return len(set(questions.paths)) == 1 and (not any(own_ids) or (is_counter and is_truth_sorted))

    def _build_advice(self, is_all_missing: bool, extra: list[int]) -> str:
        """Name an option only if it gives the right figure."""
        truth_ids, table = set(self.scored[0].ids), self.answers.table
        for column in table.columns if is_all_missing else ():
            if (
                len(ids := set(table.get_texts(column))) > len(table) / 2
                and ids <= truth_ids
                and not table.find_role("id")
            ):
                return f"The column {column} seems to hold the ids; if so, pass --map id={column}"
        is_shifted = self._is_shifted(extra)
        cause = "One file counts from 0 and the other from 1. " if is_shifted else ""
        if (extra or is_all_missing) and self._is_order_evident():
            return f"{cause}If the answers are in the order of the truth, --by-order pairs them so"
        if not is_all_missing and not is_shifted and (not extra or self.answers.has_prompts):
            return "Pass --subset to score only the questions that every model answered"
        if is_all_missing and not self.ids:
            return "The answers do not follow the truth row by row, in number or in their questions; save their ids"
        return f"{cause}Check that --data is what the model was asked, and save each answer with its question's id"

    def _check_hidden_ids(self, match: Match, questions: QuestionKeys) -> None:
        """A match by position must not contradict a column that both files have, and whose name is unknown."""
        table, is_positional = self.answers.table, match.method == BY_ORDER or not questions.has_ids
        if not is_positional or not questions.tables or table.order is RowOrder.SIGNIFICANT or self.answers.has_prompts:
            return
        for name in next(iter(questions.tables.values())).columns:
            if normalize_column_name(name) in KNOWN_COLUMNS or not name:
                continue
            cells = questions.get_cells(lambda truth, name=name: truth.find(name)) or []  # type: ignore[misc]
            own = table.get_texts(table.find(name)) if table.find(name) else self.ids
            is_key = (
                own and len(set(cells)) == len(questions) > 1 and len(set(cells).intersection(own)) > len(cells) / 2
            )
            if own and is_key and any(own[a] != cells[row] for a, row in zip(match.answers, match.rows, strict=True)):
                raise DataError(
                    f"{self.source}: the answers fit both the positions of the truth's rows and its column {name}, "
                    f"which differ. If that column holds the ids, pass --map id={name}"
                )

    def _check_doubts(self, match: Match, questions: QuestionKeys, subset: bool) -> None:
        answers = self.answers
        is_few = len(match.mismatched) <= MAX_MISMATCHED_SHARE * (len(match.answers) + len(match.mismatched))
        if match.mismatched and not (subset and is_few):
            answer, row = match.mismatched[0]
            if self._is_order_evident():
                advice = "--by-order ignores the ids, and the prompts confirm that order"
            else:
                advice = "--subset scores the others" if is_few else "check that --data is what the model was asked"
            raise DataError(
                f"{self.source}: {len(match.mismatched):,} answers are to another question or image than their id has "
                f"in the truth ({self.name_answers([answer for answer, _ in match.mismatched])}). The first is to "
                f"{answers.prompts[answer][:80]!r} on {answers.images[answer] or 'an unnamed image'}, and the truth "
                f"has {questions.questions[row][:80]!r} on {questions.images[row] or 'none'}; {advice}"
            )
        if match.ambiguous:
            raise DataError(
                f"{self.source}: {len(match.ambiguous):,} answers each fit several questions, because the truth "
                f"repeats their {match.method} ({self.name_answers(match.ambiguous)}). Give the answers a column with "
                "the category, the image or the question; or put them in a directory, in files named as the truth's "
                "are; or pass one file as --data"
            )
