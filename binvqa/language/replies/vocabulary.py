"""The words, option letters and numbers that mean yes or no. Except in `parse_number`, text is lower case."""

import re

YES, NO = "yes", "no"
THRESHOLD = 0.5  # the lowest probability that is yes

_EMPHATIC = ("absolutely", "certainly", "definitely", "of course")
_JUDGEMENTS = {"true": YES, "correct": YES, "accurate": YES, "false": NO, "incorrect": NO, "not true": NO}
_JUDGEMENTS |= dict.fromkeys(("not correct", "inaccurate", "not accurate"), NO)
_SUBJECTS = ("", "that is ", "that's ", "this is ")
_OPENERS = {
    **{start + word: answer for start in _SUBJECTS for word, answer in _JUDGEMENTS.items()},
    **dict.fromkeys(("yes", "yeah", "yep", "yup", "affirmative"), YES),
    **dict.fromkeys(("no", "nope", "nah", "negative", "not at all", "not really"), NO),
    **dict.fromkeys(("not quite", "not that i can see", "not in this image", "i'm afraid not"), NO),
    **{f"{word} not": NO for word in _EMPHATIC},
}
# These count only as the whole text: "Sure! Let me look." is no answer.
_SYNONYMS = {
    **_OPENERS,
    **dict.fromkeys((*_EMPHATIC, "y", "t", "indeed", "sure", "i think so", "i believe so"), YES),
    **dict.fromkeys(("n", "f", "i don't think so", "i do not think so", "i don't believe so"), NO),
}
_NUMBER = re.compile(r"([-+]?(?:(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:e[-+]?\d++)?|inf(?:inity)?)) ?(%?)")
_CORE = re.compile(r"\W*+(\w(?>[\w' ]{0,24}(?<=\w)))[^\w?]*+")
_LETTER = re.compile(r"\W*+(?:option |choice )?\(?([a-z])(?:[.:)](?!\w)|,|$|(?=\n| [-(]| because| since| is correct))")
_WORD_END = (
    r"""(?=["']?(?: ?[^\w\s"'/?%=-]| ?-(?!\w)| -|\n|$)| (?:there|it|i|the|this|that(?=.s| is)|they|he|she|because)\b)"""
)
_OPENER = re.compile(
    rf"\W*+(?:({'|'.join(_OPENERS)}){_WORD_END}|(yes|yeah|yep|nope)(?= (?!(?:would|is|was|means|if|or)\b)\w))"
    r"(?!\W{0,4}(?:and |or )?(?!\1|\2)(?:yes|no|true|false)(?: ?[^\w ]|$))"
)
_SCORE = r"(?:p\()?(yes|no)(?: - |[^\w-]{1,4}?)(-?(?:\d++(?:\.\d++)?|\.\d++)(?:e-\d++)?(?: ?%)?)"
_SCORES = re.compile(rf"\W*+{_SCORE}\W{{1,4}}{_SCORE}")
_YES_PROBABILITY = re.compile(
    r"\W*+(?:(?:p|prob|probability)(?: of)?\W{1,2}yes|yes prob(?:ability)?)\W{1,4}?([\d.]++%?)"
)
_IMPROBABLE = re.compile(r"\W*+yes ?[:=] ?(?:0?\.[0-4]|[0-4]?\d(?:\.\d++)? ?%)")


def parse_number(text: str) -> float | None:
    """The number that `text` is, or None. A decimal comma, a percentage and "inf" are accepted; "nan" is not."""
    if not (match := _NUMBER.fullmatch(text.strip().lower())):
        return None
    number = float(match[1].replace(",", "."))
    return number / 100 if match[2] else number


def read_probability(number: float) -> str | None:
    """The answer if `number` is a probability of yes, or None if it is outside 0 to 1."""
    if not 0 <= number <= 1:
        return None
    return YES if number >= THRESHOLD else NO


def read_scores(text: str) -> str | None:
    """The answer if `text` has the form "p(yes) = 0.1", or opens like "yes: 12%, no: 88%". None for a tie."""
    if (match := _YES_PROBABILITY.fullmatch(text)) and (number := parse_number(match[1])) is not None:
        return read_probability(number)
    if not (match := _SCORES.match(text)) or match[1] == match[3]:
        return None
    first, second = parse_number(match[2]), parse_number(match[4])
    if first is None or second is None or first == second:
        return None
    return YES if (first > second) == (match[1] == YES) else NO


def read_exact(text: str, options: tuple[str, ...] = ()) -> str | None:
    """The answer if `text` is only a synonym of yes or no, or the letter of one of `options`, or both."""
    return _read_labelled(text, options, whole=True)


def read_opening(text: str, options: tuple[str, ...] = ()) -> str | None:
    """The answer if `text` opens with yes or no, other than as a determiner, or with a letter of `options`."""
    if _SCORES.match(text) or _IMPROBABLE.match(text):  # "yes: 12%" labels a score
        return None
    return _read_labelled(text, options, whole=False)


def _read_labelled(text: str, options: tuple[str, ...], whole: bool) -> str | None:
    """None if an option letter and the word after it disagree."""
    letter = _LETTER.match(text)
    index = ord(letter[1]) - ord("a") if letter else -1
    if not letter or index >= (len(options) or 2):
        return _read_word(text, whole)
    remainder = text[letter.end() :]
    word = _read_word(remainder, whole)
    if not options:
        return word
    option = _SYNONYMS.get(options[index].strip().lower())
    if word:
        return word if word == option else None
    return None if (whole and remainder.strip(" .)\n")) or _LETTER.match(remainder) else option


def _read_word(text: str, whole: bool) -> str | None:
    if whole:
        return _SYNONYMS.get(match[1]) if (match := _CORE.fullmatch(text)) else None
    return _OPENERS[match[1] or match[2]] if (match := _OPENER.match(text)) else None
