"""The steps that read a reply as yes or no, in order of precedence."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from binvqa.language.replies import declarations, fields, prose, refusals, structure, vocabulary
from binvqa.language.replies.vocabulary import NO, YES


class Step(StrEnum):
    """The step that decided how a reply is read."""

    NUMBER = "number"  # the whole reply is a probability of yes, or a percentage
    EXACT = "exact"  # the whole reply is yes, no, a synonym or an option's letter
    STRUCTURED = "structured"  # a field of a JSON reply, or a score for each answer
    DECLARED = "declared"  # a declared final answer, or a self-correction
    LEADING = "leading word"  # the reply opens with yes or no
    INFERRED = "inferred"  # inferred from prose
    REFUSAL = "refusal"  # a refusal or an error message, which is unreadable
    UNREADABLE = "unreadable"


class Extraction(NamedTuple):
    """An answer, which is "yes", "no" or None for unreadable, and the step that decided it."""

    answer: str | None
    step: Step


_UNREADABLE = Extraction(None, Step.UNREADABLE)
_REFUSAL = Extraction(None, Step.REFUSAL)
_LEADING = {answer: Extraction(answer, Step.LEADING) for answer in (YES, NO)}
_INFERRED = {answer: Extraction(answer, Step.INFERRED) for answer in (YES, NO)}
_MAX_DEPTH = 3  # of replies nested in JSON strings
_MAX_DECLARATIONS = 8

# A reply of only these words does not refer to the question, so its extraction is cached. It has no deselected word.
_ANSWER_ONLY = re.compile(
    r"(?:(?!\[ \])[^\w?~☐]|(?:yes|no|true|false|the|final|correct|answer|is|boxed|text|[abynft])\b){1,24}+", re.I
)
# The most frequent form of prose bypasses the parser, which is about 25 times slower.
_PLAIN_RESTATEMENT = re.compile(r"There is (an?|no) ([a-z0-9 ]++)\.\0Is there an? \2(?: in the image)?\?[^?]*+")

# An opening word that is not part of an instruction, a score or a pair of answers.
_CLEAR_OPENING = re.compile(r"(yes|no)[,.!] (?!(?:and|or|yes|no|true|false)\b)[a-z]")
_OFFER = re.compile(
    r"(?:yes|no problem|sure|okay)[,.!] (?:i can (?:help|assist|answer|do that|tell you(?=\.)"
    r"|(?:see|view|analy[sz]e) (?:the|your) (?:image|picture|photo)(?=\. ))|let me|let's)\b"
)
_FURTHER_QUESTION = re.compile(
    r"(?:(?<=[.!] )|(?<=\n))(?:so,? |now,? )?((?:is|are|does|do|can|was|were|has|have|did|what|how) [^.!?\n]{1,200}+)\?"
    r"(?: (?:please )?answer yes or no\.)?\s?(?:answer: |a: )?([^.!?\n]{0,200}+)"
)
_RECLASSIFICATION = re.compile(r"(?:it|that|this)(?:'s| is) (?:actually |just )?an? ")
_LABELLED_LINE = re.compile(r"^\W{0,4}([a-z][a-z ]{0,60}+)(?::|- ) ?((?:not )?\w++)\.?$", re.MULTILINE)
_PRESENCE = {"present": YES, "visible": YES, "absent": NO, "not present": NO, "not visible": NO}
_ANSWER_WORD = re.compile(r"yes|no(?! ?\w)")
_BARE_ANSWER = re.compile(
    r"(?:^\W*+|[,;] | - |\b(?:oh|so|thus|therefore|hence|but|think|believe|definitely|that's a|it's a|it's|it is) )"
    r"(yes|no)(?=[.!]|,(?! but)| -|[^\w?]*+$)"
)


def extract_answer(reply: str, question: str = "", options: tuple[str, ...] = ()) -> Extraction:
    """Read `reply` as yes or no. Any string is accepted, and an uncertain one is unreadable.

    `question` is the question or statement that was asked, with or without an instruction. `options` holds the texts
    of the options A, B and so on if the question was asked with lettered options.
    """
    if _ANSWER_ONLY.fullmatch(reply) and (extraction := _read_answer_only(reply, options)).answer:
        return extraction
    if reply.startswith("There is ") and (restatement := _PLAIN_RESTATEMENT.fullmatch(f"{reply}\0{question}")):
        return _INFERRED[NO if restatement[1] == NO else YES]
    return _read_reply(reply, structure.normalize_text(question), options)


@lru_cache(maxsize=2**12)
def _read_answer_only(reply: str, options: tuple[str, ...]) -> Extraction:
    return _read_whole(structure.normalize_text(reply), options) or _read_reply(reply, "", options)


def _read_whole(text: str, options: tuple[str, ...]) -> Extraction | None:
    """The steps that match the whole of `text`, and so do not depend on the question."""
    if (number := vocabulary.parse_number(text)) is not None:
        return _make_extraction(vocabulary.read_probability(number), Step.NUMBER)
    if answer := vocabulary.read_exact(text, options):
        return Extraction(answer, Step.EXACT)
    if answer := vocabulary.read_scores(text):
        return Extraction(answer, Step.STRUCTURED)
    return None


def _make_extraction(answer: str | None, step: Step) -> Extraction:
    return Extraction(answer, step) if answer else _UNREADABLE


def _read_reply(reply: str, question: str, options: tuple[str, ...], depth: int = 0) -> Extraction:
    text = structure.normalize_text(reply)
    if structure.may_have_structure(text) or (question and text.startswith(question)):
        if not text.startswith(("{", "[{")):  # tags and turns inside JSON strings belong to the field
            text = structure.select_turn(structure.remove_reasoning(text), question)
        plain = structure.remove_instructions(structure.remove_markup(text))
        if depth < _MAX_DEPTH and (parsed := fields.parse_fields(text)):
            structured = _read_fields(parsed, question, options, depth)
            is_in_prose = text[0].isalpha()
            if not is_in_prose or (structured != _UNREADABLE and not vocabulary.read_opening(plain, options)):
                return structured
    elif (opening := _CLEAR_OPENING.match(text)) and not _may_override_opening(text):
        return _LEADING[opening[1]]
    else:
        plain = structure.remove_instructions(text)
    if extraction := _read_whole(plain, options):
        return extraction
    return _REFUSAL if refusals.is_error(plain) else _read_text(plain, question, options)


def _may_override_opening(text: str) -> bool:
    """False only if no step takes precedence over the opening word of `text`, which has no structure."""
    return bool(declarations.may_revise(text) or refusals.is_error(text) or _OFFER.match(text))


def _read_fields(parsed: fields.Fields, question: str, options: tuple[str, ...], depth: int) -> Extraction:
    if fields.has_error(parsed):
        return _REFUSAL
    if values := fields.get_answer_values(parsed):
        extractions = {_read_reply(value, question, options, depth + 1) for value in values}
        if extractions == {_REFUSAL}:
            return _REFUSAL
        if (answers := {extraction.answer for extraction in extractions}) != {None}:
            return _make_extraction(answers.pop() if len(answers) == 1 else None, Step.STRUCTURED)
    scores = ", ".join(f"{key}: {value}" for key, value in parsed if {YES, NO}.intersection(key.split()))
    return _make_extraction(vocabulary.read_scores(scores) or _read_labels(parsed, question), Step.STRUCTURED)


def _read_labels(parsed: fields.Fields, question: str) -> str | None:
    """The answer of the fields that are named after the question, such as "goat_present": false."""
    subject = " ".join({value for key, value in parsed if key in ("object", "name", "item", "label")})[:100]
    answers = {
        answer
        for key, value in parsed
        if (answer := _PRESENCE.get(value) or vocabulary.read_exact(value))
        and prose.is_question_label(f"{subject} {key}", question)
    }
    return answers.pop() if len(answers) == 1 else None


def _read_text(text: str, question: str, options: tuple[str, ...]) -> Extraction:
    """The steps for a reply of one or more sentences, without structure."""
    if "?" in text:  # the answer to another question is removed with that question
        text = _FURTHER_QUESTION.sub(lambda match: match[2] if prose.is_same_question(match[1], question) else "", text)
    if offer := _OFFER.match(text):
        text = "let me" + text[offer.end() :]
    opening = vocabulary.read_opening(text, options)
    if declarations.may_revise(text) and (extraction := _read_declared(text, question, options, opening)):
        return extraction
    if opening:
        extraction = _apply_correction(_LEADING[opening], text, question)
        last_line = text.rpartition("\n")[2].rstrip(".")
        return _UNREADABLE if last_line in (YES, NO) and last_line != extraction.answer else extraction
    if refusals.is_refusal(text):
        return _REFUSAL
    if (":" in text or "- " in text) and (answer := _read_labels(_LABELLED_LINE.findall(text), question)):
        return Extraction(answer, Step.STRUCTURED)
    extraction = _read_sentences(text, question, options)
    return _apply_correction(extraction, text, question) if extraction.answer else extraction


def _read_declared(text: str, question: str, options: tuple[str, ...], opening: str | None) -> Extraction | None:
    """None if no declaration in `text` decides. `opening` is the answer of the opening word."""
    for declaration in declarations.find_declarations(text)[:_MAX_DECLARATIONS]:
        declared = declaration.text
        answer = vocabulary.read_exact(declared, options) or vocabulary.read_opening(declared, options)
        if opening and not declaration.is_final and not options and not declared.lstrip("\"'").startswith((YES, NO)):
            continue  # "yes, the output is false" is about the image
        if not answer and (declaration.is_final or not opening):
            answer = (
                None if refusals.is_refusal(declared) else prose.infer_answer(prose.split_sentences(declared), question)
            )
        if answer:
            return _apply_correction(Extraction(answer, Step.DECLARED), text[declaration.end :], question)
        if declaration.is_final and not (opening and declared[0].isdigit()):
            return _REFUSAL if refusals.is_refusal(declared) else _UNREADABLE
    return None


def _apply_correction(extraction: Extraction, text: str, question: str) -> Extraction:
    """`extraction`, unless `text` goes on to correct it."""
    if not (correction := declarations.find_correction(text)):
        return extraction
    answer = _read_sentences(correction.text, question, ()).answer
    if answer is None:
        is_reclassified = extraction.answer == YES and _RECLASSIFICATION.match(correction.text)
        return _UNREADABLE if correction.is_retraction or is_reclassified else extraction
    return extraction if answer == extraction.answer else Extraction(answer, Step.DECLARED)


def _read_sentences(text: str, question: str, options: tuple[str, ...]) -> Extraction:
    """A last sentence that is only an answer decides. Otherwise a bare yes or no must agree with the prose."""
    sentences = prose.split_sentences(text)
    if not sentences or (len(sentences) > 1 and set(map(vocabulary.read_exact, sentences[-2:])) == {YES, NO}):
        return _UNREADABLE
    last_answer = vocabulary.read_exact(sentences[-1], options)
    if last_answer and (options or vocabulary.read_opening(sentences[-1])):
        return Extraction(last_answer, Step.DECLARED)
    answers: set[str] = set()
    for sentence in sentences:
        bare = _BARE_ANSWER.findall(sentence) if _ANSWER_WORD.search(sentence) else None
        if bare and "?" not in sentence and not prose.is_hedged(sentence, question):
            answers.update(bare)
    inferred = prose.infer_answer(sentences, question)
    if not answers:
        return _INFERRED[inferred] if inferred else _UNREADABLE
    return _make_extraction(answers.pop() if len(answers | {inferred} - {None}) == 1 else None, Step.DECLARED)
