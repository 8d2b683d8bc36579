"""How the official VQA script normalises an answer."""

import re
from functools import lru_cache

_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {"none": "0"} | {word: str(number) for number, word in enumerate(_NUMBER_WORDS)}
_ARTICLES = ("a", "an", "the")

# The contractions that the script restores, by ending. It leaves out those that are words without an apostrophe
# ("its", "were", "well"), and it can never reach those of "I", which it lists with a capital.
_STEMS = {
    "n't": "ai are ca could did does do had has have is might must need ought sha should was were wo would",
    "n't've": "could had might should would",
    "'ve": "could might must not should they we what where who would you",
    "'d": "he how it somebody someone something there they where who you",
    "'d've": "he it she somebody someone something there they we who you",
    "'ll": "how it somebody someone something they what who why you",
    "'re": "there they what why you",
    "'s": "he how somebody someone that there what when where who why",
}
_WHOLE = ("ma'am", "o'clock", "'ow's'at", "'twas", "y'all", "y'all'll", "y'all'd've")
_CONTRACTIONS = {
    word[:position] + word[position + 1 :]: word
    for word in (*_WHOLE, *(stem + ending for ending, stems in _STEMS.items() for stem in stems.split()))
    for position, character in enumerate(word)
    if character == "'"
}


def trim(answer: str) -> str:
    return answer.replace("\n", " ").replace("\t", " ").strip()


@lru_cache(maxsize=2**18)
def normalise(answer: str) -> str:
    """Punctuation, case, number words, articles and contractions. Takes a trimmed answer."""
    has_thousands = re.search(r"\d,\d", answer)
    text = answer
    for mark in _PUNCTUATION:
        if mark in answer:
            text = text.replace(mark, "" if has_thousands or f"{mark} " in answer or f" {mark}" in answer else " ")
    text = re.sub(r"\.(?!\d)", "", text, count=32)  # the script passes a flag, worth 32, as the count
    words = [_NUMBERS.get(word, word) for word in text.lower().split()]
    return " ".join(_CONTRACTIONS.get(word, word) for word in words if word not in _ARTICLES)
