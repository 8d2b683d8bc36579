"""The positions where a reply declares or corrects its answer. The answer itself is not read here."""

import re
from typing import NamedTuple

from binvqa.language.replies.triggers import has_trigger, make_word_set

_WINDOW = 300  # characters of context around a declaration
_DECLARATION = re.compile(
    r"\b(?=[a-z])(?:(?:(final|corrected|revised) (?:answer|verdict|decision|conclusion|response)|answer)\b"
    r"(?: to [^.:\n]{1,150}?| here)??(?:(?: (?:is|would be|should be|must be|will be|remains))\b:?| ?[:=]| -|\n)"
    r"|(?:^|(?<=[.!] ))(?:final|conclusion|verdict|decision|result|response|prediction|output|label|ans|a)(?: ?:|\n)"
    r"|\bi(?:'d| would|'ll| will| must)? (?:say|answer|go with|choose|conclude)\b:?"
    r"|\b(?:option|choice) is\b|\b(?:statement|claim|caption)(?: \"[^\"\n]{1,200}+\")? is\b"
    r"|(?:^|(?<=[.!] ))(?:so|therefore|thus|hence|overall|in (?:conclusion|short|summary)),? (?=\w++(?:,|\W*+\Z)))",
    re.MULTILINE,
)
_DECLARATION_TRIGGERS = make_word_set(
    "answer final corrected revised conclusion verdict decision result response prediction output label ans say go"
    " choose conclude option choice statement claim caption therefore thus hence overall short summary"
)
_LABEL = re.compile(r"[\n.!] ?(?:so\b|a ?[:\n])")  # "so" and "a" are triggers only at the start of a sentence
_ADVERBS = re.compile(r"(?:[\s,]|(?:therefore|thus|then|clearly|simply|still|most|likely|a (?:clear|definite))\b)*+")
_NOT_ASSERTED = re.compile(
    r"\b(?:if|unless|whether|otherwise|might|may|could|suppose|assuming|tempt\w+|initial\w*|at first|thought|were)\b"
    r"|(?:\b(?:not|cannot|never)|n't) (?:\w+ ){0,2}(?:say|think|believe|sure|conclude|confirm|mean)\b"
    r"|\b(?:first|previous|earlier|wrong|incorrect|naive|opposite|example|your) $"
)
_CONDITION = re.compile(r"\W*+\w++[\"',]{0,2} (?:only )?(?:if|when|unless)\b")
_BOUNDARY = re.compile(r"[.!?\n]|\b(?:but|so|therefore)\b|\b(?:while|although|though) [^,]++,")
_CORRECTION = re.compile(
    r"\b(?=[a-z])(?:((?:(?<![a-z] )|(?<=but )|(?<=oh )|(?<=no )|(?<=yes ))wait(?=[,.!:]| -| no\b| yes\b| actually)"
    r"|correction(?=:)|scratch that|i was (?:wrong|mistaken)|my mistake"
    r"|i take (?:that|it) back|changed my mind|on second thoughts?|let me (?:correct|reconsider)"
    r"|i meant?(?=,| yes| no))"
    r"|(?:(?<=[.!,;-] )|(?<=[.\n])|(?<=but ))(?:actually|sorry|oops|or rather|looking (?:again|(?:more )?close\w+)"
    r"|(?:up)?on (?:a )?(?:closer|second|further) \w+|(?:up)?on reflection)\b"
    r"|\bedit:|\bbut (?=(?:yes|no)\W*+\Z))"
)
_CORRECTION_TRIGGERS = make_word_set(
    "wait correction scratch wrong mistaken mistake take mind second correct reconsider mean meant actually sorry oops"
    " rather looking closer further reflection edit"
)
_TRIGGERS = _DECLARATION_TRIGGERS | _CORRECTION_TRIGGERS


class Declaration(NamedTuple):
    text: str  # from the declared answer to the end of its line
    end: int  # the index in the reply at which `text` starts
    is_final: bool


class Correction(NamedTuple):
    text: str  # the remainder of the reply
    is_retraction: bool  # "wait" retracts the answer, whereas "actually" may only add to it


def may_revise(text: str) -> bool:
    """False only if `text` has no declaration and no correction."""
    return has_trigger(text, _TRIGGERS) or "but no" in text or "but yes" in text or bool(_LABEL.search(f"\n{text}"))


def find_declarations(text: str) -> list[Declaration]:
    """The answers that `text` declares, in order of precedence: final ones first, and later before earlier."""
    declarations = []
    for match in _DECLARATION.finditer(text):
        context = _BOUNDARY.split(text[max(0, match.start() - _WINDOW) : match.start()])[-1]
        declared = text[match.end() : match.end() + _WINDOW]
        declared = _ADVERBS.sub("", declared, count=1).partition("\n")[0]
        if declared and not _CONDITION.match(declared) and not _NOT_ASSERTED.search(context):
            declarations.append(Declaration(declared, match.end(), bool(match[1])))
    return sorted(declarations, key=lambda declaration: (declaration.is_final, declaration.end), reverse=True)


def find_correction(text: str) -> Correction | None:
    """The last self-correction in `text`, if any."""
    if not may_revise(text) or not (matches := list(_CORRECTION.finditer(text))):
        return None
    is_retraction = any(match[1] for match in matches)
    return Correction(text[matches[-1].end() :].lstrip(" ,.!:-\n"), is_retraction)
