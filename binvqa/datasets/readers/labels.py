"""Reads a table's true answers and options, and tells yes/no questions from all others."""

import re
from collections import Counter
from functools import cache, lru_cache
from string import ascii_uppercase
from typing import Any, NamedTuple

from binvqa.datasets.dataset import MULTIPLE_CHOICE, OPEN, YES_NO_OPTIONS
from binvqa.datasets.readers.cells import convert_to_text, parse_list
from binvqa.datasets.readers.table import Table
from binvqa.language.forms import takes_yes_or_no

INVALID_ANSWER = "rows whose answer is not yes/no, true/false or 1/0"
BLANKS = ("", "na", "n/a", "nan", "null", "none")
_WITHHELD = (*BLANKS, "-1", "?")
_YES_NO = dict.fromkeys(("yes", "y", "true", "t", "1"), "yes") | dict.fromkeys(("no", "n", "false", "f", "0"), "no")
_LETTER = re.compile(r"\(?([a-z])\)?")
_OPTION_MARK = re.compile(r"(?<![^\s;:?])\(?([A-Za-z])[.):]")
_SECOND_OPTION_MARK = re.compile(r"b(?<=[ ;(]b)[.):]")  # in lower case; prompts have single spaces
_COUNT_CUE = re.compile(r"^\W*(?:what|which)\b|\b(?:how|number|count)\b", re.IGNORECASE)


class Label(NamedTuple):
    answer: str = ""  # yes, no, or empty
    votes: tuple[str, ...] = ()
    exclusion: str = ""  # why the row is no yes/no question


def _read_truth(cell: Any) -> tuple[str, tuple[str, ...]]:
    """Return the answer in lower case. If `cell` lists votes, return their majority and the sorted votes."""
    if (items := parse_list(cell)) is None:
        return _normalize_truth(convert_to_text(cell)), ()
    texts = [
        _normalize_truth(convert_to_text(item.get("answer") if isinstance(item, dict) else item)) for item in items
    ]
    votes = sorted(_YES_NO[text] if text in ("true", "false") else text for text in texts)
    return (Counter(votes).most_common(1)[0][0] if votes else ""), tuple(votes) if len(votes) > 1 else ()


@lru_cache(maxsize=2**12)
def _normalize_truth(text: str) -> str:
    return text.lower().rstrip(".!")


def parse_yes_no(cell: Any) -> str:
    """Return "yes" or "no" if `cell` is a spelling of either, and else the empty string."""
    return _YES_NO.get(_read_truth(cell)[0], "")


def is_withheld(cell: Any) -> bool:
    return _read_truth(cell)[0] in _WITHHELD


def remove_instruction(question: str) -> str:
    """Remove what follows the last question mark, such as "Please answer yes or no."."""
    return question[: question.rfind("?") + 1] or question


def parse_prompt_options(prompt: str) -> tuple[str, ...]:
    """Return the options that `prompt` lists after the letters A, B and so on."""
    marks: list[re.Match[str]] = []
    for mark in _OPTION_MARK.finditer(prompt):
        if mark[1].upper() == "A" and len(marks) < 2:
            marks = [mark]
        elif marks and ord(mark[1]) == ord(marks[-1][1]) + 1:
            marks.append(mark)
    ends = [*(mark.start() for mark in marks[1:]), len(prompt)]
    texts = [prompt[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=False)]
    return tuple(re.split(r"[;\n]|\\n| (?:Please|Answer)\b", text)[0] for text in texts) if len(marks) > 1 else ()


def read_options(table: Table, prompts: list[str]) -> list[tuple[str, ...]]:
    """Return each row's options in lower case: from the columns A, B and so on, a list column, or its prompt."""
    column, text = table.find_role("options"), "\n".join(prompts).lower()
    if not column and not table.has_columns("A", "B") and not _SECOND_OPTION_MARK.search(text):
        return [()] * len(table)
    listed: list[Any] = list(map(parse_list, table.get_cells(column)))
    if table.has_columns("A", "B"):
        letters = ascii_uppercase[: next((i for i, name in enumerate(ascii_uppercase) if not table.find(name)), 26)]
        listed = list(zip(*(table.get_texts(table.find(letter)) for letter in letters), strict=True)) or listed

    def normalize_options(options: Any) -> tuple[str, ...]:
        texts = (_normalize_truth(convert_to_text(option)) for option in options if not isinstance(option, dict))
        return tuple({"true": "yes", "false": "no"}.get(text, text) for text in texts if text)

    found = (options or parse_prompt_options(prompt) for options, prompt in zip(listed, prompts, strict=True))
    return [normalize_options(options) if options else () for options in found]


def is_yes_no_options(options: tuple[str, ...]) -> bool:
    return sorted(options) == sorted(YES_NO_OPTIONS)


class LabelReader:
    """Reads the truth `cells` of one table. A letter or a digit is read in the light of the column's other values."""

    def __init__(self, cells: list[Any], has_open_questions: bool) -> None:
        read_text = cache(_read_truth)
        self.truths = [read_text(cell) if isinstance(cell, str) else _read_truth(cell) for cell in cells]
        values = {text for text, _ in self.truths}.difference(_WITHHELD)
        self.has_open_questions = has_open_questions
        self.has_letters = any((match := _LETTER.fullmatch(text)) and match[1] in "abcde" for text in values)
        self.is_all_yes_no = values <= _YES_NO.keys() - {"0", "1", "f"}
        self.has_words = not values.isdisjoint(_YES_NO.keys() - {"0", "1"})
        self.has_counts = any(text.isdigit() and text not in _YES_NO for text in values)

    def read_label(self, index: int, question: str, options: tuple[str, ...]) -> Label:
        """Classify row `index`. A yes/no question without an answer gets the exclusion INVALID_ANSWER."""
        text, votes = self.truths[index]
        if self.is_all_yes_no and text in _YES_NO:
            return Label(_YES_NO[text], votes)
        letter = _LETTER.fullmatch(text)
        if is_yes_no_options(options):  # a digit could be an option's index or a truth value
            answer = dict(zip("ab", options, strict=True)).get(letter[1]) if letter else _YES_NO.get(text)
            return Label(answer, votes) if answer and not text.isdigit() else Label(exclusion=INVALID_ANSWER)
        is_choice = len(options) > 1 and (letter or text in options or text.isdigit())
        if is_choice or (letter and self.has_letters and (text not in _YES_NO or not _is_yes_no_question(question))):
            return Label(exclusion=MULTIPLE_CHOICE)
        if text in _YES_NO and not (text.isdigit() and self._is_count(question)):
            return Label(_YES_NO[text], votes)
        if text in _YES_NO or (text not in _WITHHELD and (self.has_open_questions or votes)):
            return Label(exclusion=OPEN)
        # Its answer shows whether "on the table or the chair" was meant as a choice.
        is_alternative = " or " in remove_instruction(question) and text not in _WITHHELD
        return Label(exclusion=OPEN if is_alternative or not _accepts_yes_no(question) else INVALID_ANSWER)

    def _is_count(self, question: str) -> bool:
        """Whether the answer 0 or 1 to `question` is a number rather than no or yes."""
        if self.has_words and (self.has_open_questions or self.has_counts):
            return self.has_open_questions or not _is_yes_no_question(question)
        return bool(self.has_words or _COUNT_CUE.search(question)) and not _accepts_yes_no(question)


@lru_cache(maxsize=2**16)
def _accepts_yes_no(question: str) -> bool:
    return takes_yes_or_no(remove_instruction(question))


def _is_yes_no_question(question: str) -> bool:
    return "?" in question and _accepts_yes_no(question)
