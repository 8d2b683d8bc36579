"""Finds each answer's question. Nothing is guessed: an answer that fits two rows, or another question, is named."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from rapidfuzz.distance import Levenshtein

from binvqa.datasets.readers.column_aliases import COUNTER, ID
from binvqa.datasets.readers.table import RowOrder
from binvqa.evaluation.result_files.keys import (
    AnswerKeys,
    QuestionKeys,
    collect_words,
    index_keys,
    normalize_id,
    normalize_question,
    pad_words,
)
from binvqa.evaluation.result_files.result_set import parse_row_numbers
from binvqa.language.english import GRAMMATICAL_WORDS

BY_ID, BY_ORDER = "id", "order"
MAX_REWORDED_SHARE = 0.1  # of a file's prompts, which may lack their question while their order still counts
MAX_MISMATCHED_SHARE = 0.25  # of the answers, for --subset to exclude them; more are answers to other data
_PROMPT_BREAKS = re.compile(r"\\n|[?\n:<>\]]|\. ")
_FILLER_WORDS = GRAMMATICAL_WORDS | {"image", "picture", "photo", "photograph", "scene", "see", "visible", "shown"}


@dataclass
class Match:
    """Answer `answers[i]` is to the question in row `rows[i]` of one part."""

    method: str  # in words
    ids: list[str] | None = None  # by answer, if they were used
    answers: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    ambiguous: list[int] = field(default_factory=list)  # answers that fit several rows
    mismatched: list[tuple[int, int]] = field(default_factory=list)  # answers whose id's row asks something else
    unquoted: list[tuple[int, int]] = field(default_factory=list)  # ambiguous answers whose prompt fits no row
    reworded: list[int] = field(default_factory=list)  # matched answers whose prompt lacks the question
    records: list[int] | None = None  # if each row of the truth's files has an answer: those answers, in order

    @cached_property
    def covered_count(self) -> int:
        return len(set(self.rows))


def _stem_content_words(tokens: list[str]) -> set[str]:
    return {token.removesuffix("s").removesuffix("e") for token in tokens if token not in _FILLER_WORDS}


def _is_typo(word: str, others: list[str]) -> bool:
    """POPE's first release has "imange", which some copies correct. In a short word, one letter is no typo."""
    return len(word) > 4 and any(Levenshtein.distance(word, other.removesuffix("e")) <= 1 for other in others)


class Joiner:
    """Joins `answers` to `questions`. With `by_order`, the user vouches that the answers follow the truth's rows."""

    def __init__(self, answers: AnswerKeys, questions: QuestionKeys, by_order: bool) -> None:
        self.answers, self.questions = answers, questions
        self.by_order = by_order or answers.table.order is RowOrder.SIGNIFICANT

    def join(self) -> Match:
        """Return the match by the first kind of key that fits best."""
        if match := self._match_own_truth():
            return match
        best = None
        for answer_ids, question_ids in () if self.by_order else self._list_keys():
            match = self._match_by_id(answer_ids, question_ids) if answer_ids else self._match_without_ids()
            best = max(best or match, match, key=lambda candidate: candidate.covered_count)
            if best.covered_count == len(self.questions):
                break
        return best or self._match_without_ids()

    def _match_own_truth(self) -> Match | None:
        """Where the truth was read from these very tables, each record says which row it became."""
        files = {file.table: file for file in self.questions.dataset.files}
        if not all(table in files for table in self.answers.results.tables):
            return None
        own, part = [files[table] for table in self.answers.results.tables], self.questions.part
        row_of = {id_: row for row, id_ in enumerate(self.questions.rows["question_id"].to_pylist())}
        match = Match(BY_ID, [str(id_) for file in own for id_ in file.ids], records=list(range(len(self.answers))))
        for answer, record in enumerate(
            pair for file in own for pair in zip(file.parts, file.question_ids, strict=True)
        ):
            if record[0] == part and record[1] in row_of:
                match.answers.append(answer)
                match.rows.append(row_of[record[1]])
        return match

    def _list_keys(self) -> Iterator[tuple[list[str] | None, list[str]]]:
        """Yield the answers' ids with the truth's. Any after the first is tried only if that leaves a gap."""
        table, questions, is_run = self.answers.table, self.questions, bool(self.answers.results.run)
        own = table.find_role("id")
        shared = {name: questions.get_cells(lambda truth, name=name: truth.find(name)) for name in table.find_all(ID)}  # type: ignore[misc]
        ranked = sorted(
            ((len(set(ids)), -i, name) for i, (name, ids) in enumerate(shared.items()) if ids), reverse=True
        )
        original_ids = table.get_role_texts("original id") if table.find_role("original id") else None
        truth_columns = [(truth.find_role("id"), truth.find(own or "")) for truth in questions.tables.values()]
        is_same_column = bool(truth_columns) and all(role and role == name for role, name in truth_columns)
        if original_ids and (truth_ids := questions.get_cells(lambda truth: truth.find_role("original id"))):
            yield original_ids, truth_ids
        elif own and (is_same_column or is_run or "id" in table.mapped_roles):
            yield table.get_texts(own), questions.ids
        elif ranked:
            yield table.get_texts(ranked[0][2]), shared[ranked[0][2]] or []
        elif (name := table.find(*ID)) and (questions.has_ids or not self.answers.has_prompts):
            yield table.get_texts(name), questions.ids
        elif own and not self.answers.has_prompts:
            yield table.get_texts(own), questions.ids
        else:
            return
        if original_ids:
            yield original_ids, questions.ids
        if self.answers.has_prompts and is_run:  # it numbered the rows itself if it did not know their id column
            yield table.get_texts(own), list(map(str, questions.offsets + 1))
        if self.answers.has_prompts and own in table.find_all(COUNTER):
            yield None, questions.ids

    def _select_answers(self, ids: list[str] | None) -> list[int]:
        """Return all answers but those that name another split, or that reuse these ids for another category."""
        answers, part = self.answers, self.questions.part
        elsewhere = {name for other in self.questions.dataset.parts for name in other if name} - set(part)
        selected = [answer for answer, split in enumerate(answers.splits) if split not in elsewhere]
        if ids and len(set(ids)) < len(ids):
            labels = set(self.questions.label_words)
            named = {
                name for name in set(answers.categories) if name and any(map(collect_words(name).issubset, labels))
            }
            selected = [answer for answer in selected if not named or answers.categories[answer] in named]
        return selected

    def _match_by_id(self, answer_ids: list[str], question_ids: list[str]) -> Match:
        selected = self._select_answers(answer_ids)
        keyed = self._match_by_key(selected, BY_ID, answer_ids, question_ids)
        self._reject_unrelated_prompts(keyed)
        if not keyed.ambiguous and not keyed.mismatched:
            return keyed
        ordered = self._match_in_order(selected, answer_ids, question_ids)
        doubtful = {answer_ids[answer] for answer in (*keyed.ambiguous, *(answer for answer, _ in keyed.mismatched))}
        return ordered if doubtful <= {answer_ids[answer] for answer in ordered.answers} else keyed

    def _reject_unrelated_prompts(self, match: Match) -> None:
        """Where nearly all prompts quote their question, one that lacks all its content words asks something else."""
        if not 0 < len(match.reworded) + len(match.unquoted) <= MAX_MISMATCHED_SHARE * len(self.answers):
            return
        row_of, rejected = dict(zip(match.answers, match.rows, strict=True)), dict(match.unquoted)
        for answer in match.reworded:
            prompt = self.answers.normalize_prompt(self.answers.prompts[answer])
            if _stem_content_words(self.questions.normalized[row_of[answer]].split()).isdisjoint(
                _stem_content_words(prompt.split())
            ):
                rejected[answer] = row_of[answer]
        kept = [pair for pair in zip(match.answers, match.rows, strict=True) if pair[0] not in rejected]
        match.answers, match.rows = [answer for answer, _ in kept], [row for _, row in kept]
        match.ambiguous = [answer for answer in match.ambiguous if answer not in rejected]
        match.reworded = [answer for answer in match.reworded if answer not in rejected]
        match.mismatched += rejected.items()

    def _match_without_ids(self) -> Match:
        selected, table = self._select_answers(None), self.answers.table
        if table.order is RowOrder.ARBITRARY:  # only the numbers in its ids can give the order
            numbers = parse_row_numbers(table.get_role_texts("id"))
            selected = sorted(selected, key=numbers.__getitem__) if numbers else []
        ordered = self._match_in_order(selected, None, [])
        if ordered.covered_count == len(self.questions) or self.by_order or not self.answers.has_prompts:
            return ordered
        keyed = self._match_by_key(selected, "question and image" if any(self.answers.images) else "question", None, [])
        return max(ordered, keyed, key=lambda match: (match.covered_count, len(match.ambiguous)))

    def _find_rows_by_prompt(self, prompt: str) -> list[int]:
        """Return the rows whose question is `prompt`, or else one of its sentences."""
        by_question = self.questions.by_question
        pieces = map(normalize_question, (prompt, *_PROMPT_BREAKS.split(prompt)))
        return next((by_question[piece] for piece in pieces if piece in by_question), [])

    def _contains_question(self, answer: int, row: int) -> bool:
        prompt = self.answers.prompts[answer]
        if not prompt or prompt == (question := self.questions.questions[row]):
            return True
        if question.endswith("?") and prompt.startswith(question):
            return True
        return self.questions.normalized[row] in self.answers.normalize_prompt(prompt)

    def _is_mismatch(self, answer: int, row: int) -> bool:
        """An image or a prompt that is merely spelt otherwise is no proof. Another row's is, and so is a prompt that
        opens as the question does and lacks one of its content words."""
        image, questions = self.answers.images[answer], self.questions
        if image and image != questions.images[row] and image in questions.by_image:
            return True
        if self._contains_question(answer, row):
            return False
        question, prompt = (
            questions.normalized[row].split(),
            self.answers.normalize_prompt(self.answers.prompts[answer]),
        )
        lacking = _stem_content_words(question) - _stem_content_words(prompt.split())
        if pad_words(question[:2]) in prompt and not all(_is_typo(word, prompt.split()) for word in lacking):
            return True
        return bool(self._find_rows_by_prompt(self.answers.prompts[answer]))

    def _match_by_key(self, selected: list[int], method: str, ids: list[str] | None, question_ids: list[str]) -> Match:
        match, by_id, by_normalized_id = Match(method, ids), index_keys(question_ids), None
        narrowed: dict[tuple[str, ...], list[int]] = {}
        answers = self.answers
        for answer in selected:
            if ids and (rows := by_id.get(ids[answer], [])) == []:
                by_normalized_id = by_normalized_id or index_keys(map(normalize_id, question_ids))
                rows = by_normalized_id.get(normalize_id(ids[answer]), [])
            if not ids or len(rows) > 1:
                key = ids[answer] if ids else "", answers.prompts[answer], answers.images[answer]
                if (cache_key := (*key, answers.categories[answer], answers.results.paths[answer])) not in narrowed:
                    narrowed[cache_key] = self._narrow_rows(answer, rows if ids else self._find_candidates(answer))
                rows = narrowed[cache_key]
            if not rows:
                continue
            if self._is_mismatch(answer, rows[0]):
                match.mismatched.append((answer, rows[0]))
            elif len(rows) > 1 and (not ids or len(set(map(self.questions.get_source_row, rows))) > 1):
                match.ambiguous.append(answer)
                match.unquoted += [] if self._contains_question(answer, rows[0]) else [(answer, rows[0])]
            else:
                match.answers += [answer] * len(rows)
                match.rows += rows
                if not self._contains_question(answer, rows[0]):
                    match.reworded.append(answer)
        return match

    def _find_candidates(self, answer: int) -> list[int]:
        image, by_image = self.answers.images[answer], self.questions.by_image
        if image and by_image:
            return [row for row in by_image.get(image, ()) if self._contains_question(answer, row)]
        return self._find_rows_by_prompt(self.answers.prompts[answer])

    def _narrow_rows(self, answer: int, rows: list[int]) -> list[int]:
        """Return those of `rows` that best fit the answer's category or file name, then its image, then its prompt."""
        if len(rows) < 2:
            return rows
        answers, questions = self.answers, self.questions
        label, prompt = answers.get_label_words(answer), answers.normalize_prompt(answers.prompts[answer])
        fits = [
            (
                len(label & questions.label_words[row]),
                answers.images[answer] == questions.images[row],
                len(questions.normalized[row]) if questions.normalized[row] in prompt else 0,
            )
            for row in rows
        ]
        best = max(fits)
        return [row for row, fit in zip(rows, fits, strict=True) if fit == best]

    def _match_in_order(self, selected: list[int], ids: list[str] | None, question_ids: list[str]) -> Match:
        """Each file of the truth takes the one run of answers whose prompts follow it row by row."""
        if not self.answers.has_prompts:
            return self._match_in_unchecked_order(selected, ids, question_ids)
        match, keys = Match(BY_ORDER, ids), (ids, question_ids) if ids else None
        for rows in index_keys(f"/{path}" for path in self.questions.paths).values():
            for offsets in (list(range(len(rows))), self.questions.offsets[rows].tolist()):  # or with the excluded rows
                starts = range(len(selected) - offsets[-1])
                found = list(islice((s for s in starts if self._follows(selected, s, offsets, rows, keys)), 2))
                taken = [selected[found[0] + offset] for offset in offsets] if len(found) == 1 else []
                if taken and set(taken).isdisjoint(match.answers):
                    match.answers += taken
                    match.rows += rows
                    break
        pairs = zip(match.answers, match.rows, strict=True)
        match.reworded = [answer for answer, row in pairs if not self._contains_question(answer, row)]
        return match

    def _follows(
        self,
        selected: list[int],
        start: int,
        offsets: list[int],
        rows: list[int],
        keys: tuple[list[str], list[str]] | None,
    ) -> bool:
        """Whether the `selected` answers at `start` plus `offsets` are to `rows`."""
        is_vouched_for = self.by_order and len(selected) == offsets[-1] + 1
        allowance = len(rows) if is_vouched_for else MAX_REWORDED_SHARE * len(rows)
        for offset, row in zip(offsets, rows, strict=True):
            answer = selected[start + offset]
            if (keys and normalize_id(keys[0][answer]) != normalize_id(keys[1][row])) or self._is_mismatch(answer, row):
                return False
            if (allowance := allowance - (not self._contains_question(answer, row))) < 0:
                return False
        return True

    def _match_in_unchecked_order(self, selected: list[int], ids: list[str] | None, question_ids: list[str]) -> Match:
        """Without prompts, order counts only on request, or where the ids, their absence or the format bear it out."""
        questions, match = self.questions, Match(BY_ORDER, ids)
        is_one_file, sizes = len(set(questions.paths)) == 1, list(map(len, questions.tables.values()))
        if ids:
            is_ordered = is_one_file and [ids[answer] for answer in selected] == question_ids
        else:
            is_ordered = self.by_order or questions.is_ordered or (is_one_file and not questions.has_ids)
        if is_ordered and len(selected) == len(questions):
            match.answers = selected
        elif is_ordered and sizes and len(selected) == sum(sizes):  # the excluded rows are answered too
            starts = dict(zip(questions.tables, np.cumsum([0, *sizes]).tolist(), strict=False))
            match.answers = [selected[starts[p] + o] for p, o in zip(questions.paths, questions.offsets, strict=True)]
            match.records = selected
        match.rows = list(range(len(match.answers)))
        return Match(BY_ORDER, ids) if any(map(self._is_mismatch, match.answers, match.rows)) else match
