"""Questions as plain words, without a parser."""

import re
import unicodedata

from binvqa.errors import DataError

MAX_QUESTION_CHARACTERS = 1000  # the longest real question has about 130
UNUSABLE = f"questions without English words or over the limit of {MAX_QUESTION_CHARACTERS:,} characters"
_WORD = re.compile("[a-z0-9]+")
_UNDECODED = re.compile(r"[\ud800-\udfff]")  # how Python passes on an argument's bytes that it cannot decode


def words(text: str) -> list[str]:
    """Lower-case words and numbers. Accents are dropped, and an apostrophe splits: "isn't" gives "is", "not"."""
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).replace("’", "'")
    text = text.lower().replace("can't", "can not").replace("cannot", "can not").replace("won't", "will not")
    return _WORD.findall(text.replace("n't", " not"))


def opening(question: str, length: int = 4) -> str:
    """The first words, or all if there are fewer (appendix A)."""
    return " ".join(words(question)[:length])


def is_usable(question: str) -> bool:
    return len(question) <= MAX_QUESTION_CHARACTERS and bool(_WORD.search(question.lower()) or words(question))


def checked_question(question: str, place: str = "the question") -> str:
    """With single spaces between its words."""
    if not isinstance(question, str):
        raise DataError(f"{place}: must be text, not {type(question).__name__}")
    question = " ".join(question.split())
    if _UNDECODED.search(question):
        raise DataError(f"{place}: has a byte that is not UTF-8 text; set the terminal or the script to UTF-8")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise DataError(
            f"{place}: {len(question):,} characters; the limit for a question is {MAX_QUESTION_CHARACTERS:,}"
        )
    return question
