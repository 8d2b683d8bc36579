"""spaCy's parse as a list of words, each with a word class and a Stanford-style label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from binvqa.language import wordlists
from binvqa.language.parser import load_parser

if TYPE_CHECKING:
    from spacy.pipeline import Tagger
    from spacy.tokens import Doc

BATCH_SIZE = 256

# A word class is one letter, so that a phrase is a regular expression over a question's classes.
NOUN, PRONOUN, DETERMINER, NUMBER, POSSESSIVE = "N", "P", "D", "C", "S"
VERB, ING_FORM, PARTICIPLE, AUXILIARY, INFINITIVE_TO = "V", "G", "E", "X", "T"
ADJECTIVE, ADVERB, PREPOSITION, OF = "J", "R", "I", "O"
CONJUNCTION, COMMA, CLAUSE_MARKER, RELATIVE = "&", ",", "M", "W"

_TAGS = {
    PRONOUN: "PRP",
    DETERMINER: "DT PDT PRP$ WP$",
    NUMBER: "CD",
    POSSESSIVE: "POS",
    VERB: "VB VBP VBZ",
    ING_FORM: "VBG",
    PARTICIPLE: "VBN VBD",
    AUXILIARY: "MD",
    INFINITIVE_TO: "TO",
    ADJECTIVE: "JJ JJR JJS AFX",
    ADVERB: "RB RBR RBS RP EX",
    PREPOSITION: "IN",
    CONJUNCTION: "CC",
    RELATIVE: "WDT WP",
}
_CLASS_OF_TAG = {tag: kind for kind, tags in _TAGS.items() for tag in tags.split()}
_CLASS_OF_WORD = {
    **dict.fromkeys(wordlists.BE, AUXILIARY),
    **dict.fromkeys(wordlists.ARTICLES | {"both", "either", "neither"}, DETERMINER),
    **dict.fromkeys(wordlists.SUBJECT_PRONOUNS | wordlists.INDEFINITE_PRONOUNS, PRONOUN),
    **dict.fromkeys(wordlists.CLAUSE_MARKERS, CLAUSE_MARKER),
    **{"of": OF, ",": COMMA, "'s": POSSESSIVE, "'": POSSESSIVE},
}
# ClearNLP labels (spaCy's) whose Stanford names differ.
_STANFORD = {
    "ROOT": "root",
    "prep": "case",
    "agent": "case",
    "pobj": "nmod",
    "poss": "nmod",
    "npadvmod": "nmod",
    "dative": "iobj",
    "pcomp": "advcl",
    "relcl": "acl",
    "oprd": "xcomp",
    "acomp": "xcomp",
    "attr": "xcomp",
    "prt": "compound:prt",
    "predet": "det",
}


@dataclass(slots=True)
class Word:
    text: str
    kind: str  # the word class
    label: str
    # The tagger's scores for two other readings, in logits relative to its best tag: 0 or less.
    verb_score: float = 0.0
    adjective_score: float = 0.0


EDGE = Word("", "$", "")  # the neighbour of the first and the last word
LIKELY, PLAUSIBLE = -2.0, -6.5  # thresholds on a reading's score, set on train questions


def parse_distinct(texts: Iterable[str]) -> Iterator[tuple[str, list[Word]]]:
    """Each distinct text, with its words."""
    distinct = list(dict.fromkeys(texts))
    return zip(distinct, _parse(distinct), strict=True)


def _parse(texts: Sequence[str]) -> Iterator[list[Word]]:
    """Each text's words, without its closing question mark."""
    for start in range(0, len(texts), BATCH_SIZE):
        nlp = load_parser()
        tagger = cast("Tagger", nlp.get_pipe("tagger"))
        readings = [[tagger.labels.index(tag) for tag in tags] for tags in (("VB", "VBP", "VBZ"), ("JJ", "JJR", "VBN"))]
        docs = list(nlp.pipe(texts[start : start + BATCH_SIZE], batch_size=BATCH_SIZE))
        # Only the tagger's last layer runs again: it reads the encodings that the docs already hold.
        for doc, scores in zip(docs, tagger.model.predict(docs), strict=True):
            scores = scores - scores.max(axis=1, keepdims=True)
            yield _words(doc, *(scores[:, tags].max(axis=1).tolist() for tags in readings))


def _words(doc: "Doc", verb_scores: list[float], adjective_scores: list[float]) -> list[Word]:
    words: list[Word] = []
    attached = False
    for token in doc[:-1]:
        text, label = token.lower_, _STANFORD.get(token.dep_, token.dep_)
        if token.dep_ in ("acomp", "attr") and token.head.dep_ == "ROOT" and token.head.lower_ in wordlists.BE:
            label = "root"  # Stanford makes the predicate, not the copula, the root
        kind = _CLASS_OF_WORD.get(text) or _CLASS_OF_TAG.get(token.tag_, NOUN)
        if attached and kind not in (POSSESSIVE, COMMA):  # rejoin "teeter-totter"
            text = words.pop().text + text
            kind = kind if kind == NOUN else ADJECTIVE
        words.append(Word(text, kind, label, verb_scores[token.i], adjective_scores[token.i]))
        attached = not token.whitespace_
    return words


def classes(words: Sequence[Word]) -> str:
    return "".join(word.kind for word in words)
