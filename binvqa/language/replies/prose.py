"""Inference of yes or no from prose that restates the question. Any construction not listed here gives no answer."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from binvqa.language.replies.triggers import has_trigger, make_word_set
from binvqa.language.replies.vocabulary import NO, YES
from binvqa.language.text import words

_MAX_CLAUSE_WORDS = 80

_NUMBERS = {word: str(number) for number, word in enumerate(words("one two three four five six seven eight nine"), 1)}
_COLOURS = make_word_set("red orange yellow green blue purple pink brown black white gray")
_NEGATIONS = make_word_set("no not never neither")
_FUNCTION_WORDS = make_word_set(
    "a an the any some this that these those there here it its they he she his her their i we you is are was were be"
    " been being am do does did has have had can s to see seen visible present shown located positioned placed situated"
    " scene show shows contain contains depict depicts depicted feature features include includes appear appears seem"
    " seems find found spot detect detected named called titled"
)
_NON_TERMS = _FUNCTION_WORDS | _NEGATIONS
_FRAME_WORDS = _NON_TERMS | make_word_set("think believe confirm could and looking at of")
_MODIFIERS = _COLOURS | make_word_set(
    "small large big little young old tall tiny huge cute fluffy wooden adult single lone striped colorful"
)
_POSTURES = make_word_set("standing sitting lying parked resting turned stands sits lies")
_POSTURES_AND_MODIFIERS = _POSTURES | _MODIFIERS
# Two different terms of one set cannot both be true of a subject.
_EXCLUSIVE_SETS = (
    _COLOURS,
    frozenset(_NUMBERS.values()),
    *map(make_word_set, ("on off", "open closed", "left right", "above under", "empty full", "inside outside")),
    *map(make_word_set, ("indoor outdoor", "wet dry", "clean dirty", "asleep awake", "day night", "happy sad")),
    *map(make_word_set, ("on under", "in under", "in next", "on next", "front behind")),
)
_CANONICAL_FORMS = _NUMBERS | {"people": "person", "men": "man", "women": "woman", "children": "child", "grey": "gray"}
_CANONICAL_FORMS |= {"shut": "closed", "beside": "next", "below": "under", "beneath": "under", "underneath": "under"}


def _make_phrase_rewrite(phrases: str, replacement: str, start: str = r"\b") -> tuple[str, str, str]:
    """A rewrite of the literal `phrases`, separated by "|". The trigger of a phrase is its longest word."""
    triggers = " ".join(max(phrase.split(), key=len) for phrase in phrases.split("|"))
    return triggers, rf"{start}(?:{phrases})\b", replacement


_IMAGE_WORDS = "image picture photo photograph scene frame"
_IMAGE = f"(?:{_IMAGE_WORDS.replace(' ', '|')})"
_SOURCE = "(?: you)?(?: provided| shared)?"
_ADVERBS = "indeed|clearly|plainly|prominently|definitely|certainly|actually|also|currently|anywhere|in sight|at all"
_CONNECTIVES = "so|therefore|thus|hence|overall|in conclusion|in summary|in short|based|according|unfortunately"
_NEGATORS = "0|zero|lack|lacks|without|instead of|rather than|nowhere|absent|doubt|devoid of|free of|unable to|fail to"
_GROUP = "(?:group|herd|flock|pair|couple|bunch)"
# Applied in order to questions and clauses: adverbs and references to the image are dropped, negations become "not".
_REWRITES = [
    (make_word_set(triggers), re.compile(pattern), replacement)
    for triggers, pattern, replacement in (
        (_IMAGE_WORDS, rf"\b(?:in|within|from|on|to) (?:the|this|that|your) (?:\w+ )?{_IMAGE}{_SOURCE}\b", ""),
        (_IMAGE_WORDS, rf"\b(?:the|this) (?:provided |given )?{_IMAGE}\b", "scene"),
        ("of", rf"^(?:this is|is this)( not)? an? {_IMAGE} of\b", r"scene\1"),
        ("of side", r"\b(?:(?<=on )top of|in (?=front of)|(?<=left )side|(?<=right )side|a place of)\b", ""),
        ("or only", r"\b(?:or not$|not only)\b", ""),
        _make_phrase_rewrite("nor", "or"),
        _make_phrase_rewrite(f"{_ADVERBS}|a total of|in fact", ""),
        _make_phrase_rewrite(_CONNECTIVES, "", start="^"),
        _make_phrase_rewrite(f"{_NEGATORS}|no longer", "not"),
        ("none missing", r"\bnone of the \w+|(?<=is )missing$|(?<=are )missing$", "not"),
        ("of", r"\b(?:signs?|evidence|traces?|indication|presence) of\b", ""),
        ("of several many multiple few", rf"\b(?:an? {_GROUP} of|several|many|multiple|a few)\b", "some"),
    )
]
_REWRITE_TRIGGERS = frozenset().union(*(triggers for triggers, _, _ in _REWRITES))
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<![ .\n][a-z]\.)(?<!^[a-z]\.)(?<!\b(?:st|mr|dr|jr|vs)\.)[\"']? |\n")
_SENTENCE_MARK = re.compile(r"[\n.!?](?:(?<=\n)|.)")
_QUOTATION = re.compile(r'"[^"]*+"?')
_CONTRAST = re.compile(r"; |,? but ")
_CLAUSE_END = re.compile(
    r":| - |\b(?:however|although|though|while|whereas|because|since|which|so|yet|as (?=it|the|evid|indic))\b"
    r"|(?:,| and) (?=(?:there|it|i|they|not|no|only|just|and (?:there|it|i|no))\b|(?:the|this|an?) (?:\w+ ){1,3}?"
    r"(?:is|are|does|has|can|shows)\b)"
)
_CONCESSION = re.compile(r"^(?:although|though|while|even though) it[^,]{0,80},|\b(?:no|without a) (?:doubt|question)")
# A sentence that plans, reports or generalizes asserts nothing about the image.
_PLAN = re.compile(
    r"\b(?:let me|let's|let us|i'll|i will|needs?|ask(?:s|ed|ing)|question|wants?|to (?:determine|check|answer)"
    r"|(?:look|search|check|scann?)(?:ing)? for|typically|usually|generally|normally|often|would"
    r"|user|says?|said|claims?|statement|suppose|imagine|assume|expect\w*|thought|(?:false|true) that)\b"
)
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibl[ey]|probably|(?:un)?likely|might|may|could(?! not|n't)|unsure|unclear|uncertain|if"
    r"|whether|unless|either|depends|not (?:\w+ )?(?:sure|certain|clear)|(?:hard|difficult) to|at first|initially"
    r"|except|besides|other than|apart from|toy|statue|stuffed|plush|figurine|sculpture|drawing|poster|printed|fake)\b"
)
# The triggers of _CONTRAST, _CLAUSE_END, _CONCESSION, _PLAN, _HEDGE and _CONCLUSION.
_COMPLEX_TRIGGERS = make_word_set(
    "but however although though while whereas because since which so yet as and doubt question let ll will need needs"
    " ask asks asked asking want wants determine check answer for typically usually generally normally often would user"
    " say says said claim claims statement suppose imagine assume thought false true maybe perhaps possible possibly"
    " probably likely unlikely might may could unsure unclear uncertain if whether unless either depends sure certain"
    " clear hard difficult first initially except besides other apart toy statue stuffed plush figurine sculpture"
    " drawing poster printed fake therefore thus hence conclusion overall"
)
_COMPLEX_MARK = re.compile(r'[,;:?"-]')
_CONCLUSION = re.compile(r"\W*+(?:so|therefore|thus|hence|in conclusion|conclusion|overall)\b")
_REVERSAL = re.compile(r"\b(?:actually|wait|in fact|turns out|is (?:false|wrong|incorrect)|not (?:true|real))\b")
_ANAPHOR = re.compile(r"\b(?:there is|there's|i (?:do |can )?see) (?:one|it)\b(?! \w+$)|\bthere it is\b")
_EXISTENTIAL = re.compile(
    r"(?:(?:is|are) there|there (?:is|are)|(?:do|can) you see|does scene (?:contain|show|have|include|feature)"
    r"|(?:is|are) (?:an?|any))\b|.* (?:visible|present)$"
)
_SHORT_REPLY = re.compile(
    r"(?:there|it|they|he|she|this|that) (?:is|are|was|were|does|do|has|have|can|s(?= not))( not| none)?(?: one| any)?"
    r"|i (?:do |can )?(not )?see (?:one|any)"
)
_PREPOSITION = r"(?:in|on|at|near|along|by|behind|beside|under|next|with|inside|among|between|above|below)\b"
# The lookahead excludes compounds such as "bicycle parking sign".
_PARTICIPLE = r"(?!missing|(?:park|cross|rac|rid|train|groom|warn|paint|build)ing \w++(?: on| in|$))\w{2,}ing\b"
_PREDICATE = rf"(?:{_PREPOSITION}|{_PARTICIPLE}|visible|present|seen|shown|here|located|parked|stands|sits)"
_PREDICATE_START = re.compile(_PREDICATE)
_ASSERTED_BEFORE = re.compile(
    rf"(?:^| )(?:is|are|s|be|see|spot|shows?|contains?|depicts?|features?|includes?|has|and|including|{_PREPOSITION}"
    r"|next to|(?:hold|rid|feed|walk|carry|wear|pett|us|lead|pull|eat|hugg|watch|chas|play|groom|driv)ing)$"
)
_ASSERTED_AFTER = re.compile(rf"$|(?:and|that|who|is|are|can|right|to|when|too)\b|{_PREDICATE}")
_ASSERTED_PREDICATE = re.compile(rf"(?:(?:is|are|can be|appears) )?{_PREDICATE}|appears$")


class _Question(NamedTuple):
    terms: tuple[str, ...]  # the stems of the content words, in order
    negation_count: int
    is_existential: bool


def _tokenize(text: str) -> list[str]:
    tokens = words(text)
    if not (found := _REWRITE_TRIGGERS.intersection(tokens)):
        return tokens
    text = " ".join(tokens)
    for triggers, pattern, replacement in _REWRITES:
        if not triggers.isdisjoint(found):
            text = pattern.sub(replacement, text)
    return text.split()


def _get_canonical_form(word: str) -> str:
    return _CANONICAL_FORMS.get(word, word)


def _is_same_term(first: str, second: str) -> bool:
    return first == second or second in (first + "s", first + "es") or first in (second + "s", second + "es")


def _get_terms(tokens: list[str]) -> tuple[str, ...]:
    return tuple([_CANONICAL_FORMS.get(token, token) for token in tokens if token not in _NON_TERMS])


def _count_negations(tokens: list[str]) -> int:
    return 0 if _NEGATIONS.isdisjoint(tokens) else sum(map(_NEGATIONS.__contains__, tokens))


def _are_same_terms(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return first == second or (len(first) == len(second) and all(map(_is_same_term, first, second)))


@lru_cache(maxsize=2**12)
def _parse_question(question: str) -> _Question:
    sentences = split_sentences(question) or [""]
    queries = [
        text for text in sentences if text[-1:] == "?" and "yes or no" not in text and "true or false" not in text
    ]
    tokens = _tokenize(queries[-1] if queries else sentences[0])
    if tokens and tokens[-1] in _NEGATIONS:  # the word is mentioned, as in "Does the sign say 'no'?"
        tokens = []
    if tokens[1:2] == ["not"] and tokens[0] != "scene":  # "Isn't it ...?" asks the same as "Is it ...?"
        del tokens[1]
    negation_count = _count_negations(tokens)
    return _Question(_get_terms(tokens), negation_count, bool(_EXISTENTIAL.match(" ".join(tokens))))


def split_sentences(text: str) -> list[str]:
    """The non-empty sentences and lines of `text`."""
    if not _SENTENCE_MARK.search(text):
        return [text] if text else []
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def is_same_question(text: str, question: str) -> bool:
    """Whether `text` has the same content words as `question`."""
    return _are_same_terms(_get_terms(_tokenize(text)), _parse_question(question).terms)


def is_question_label(label: str, question: str) -> bool:
    """Whether a true value for `label`, such as "goat present" or "is red", means yes to `question`."""
    parsed = _parse_question(question)
    tokens = [token for token in _tokenize(label) if token not in ("exists", "object", "image", "presence")]
    terms = _get_terms(tokens)
    if parsed.negation_count or not _NEGATIONS.isdisjoint(tokens):
        return False
    if not terms:
        return parsed.is_existential and bool(re.search("present|exists|visible|found|detected|contains", label))
    return _are_same_terms(terms, parsed.terms if parsed.is_existential else parsed.terms[-len(terms) :])


def is_hedged(sentence: str, question: str) -> bool:
    """Whether `sentence` has a word of doubt or condition that is not taken from `question`."""
    return _has_new_match(_HEDGE, sentence, question)


def _has_new_match(pattern: re.Pattern[str], sentence: str, question: str) -> bool:
    matches = set(pattern.findall(sentence))
    return bool(matches and matches.difference(pattern.findall(question)))


def infer_answer(sentences: list[str], question: str) -> str | None:
    """The answer that the clauses of `sentences` give to `question`, all lower case. None if they disagree."""
    parsed = _parse_question(question)
    if len(sentences) == 1 and _is_single_clause(sentences[0]):
        return _read_clause(_tokenize(sentences[0]), parsed, is_first=True)
    answers: set[str | None] = set()
    for index, sentence in enumerate(part for whole in sentences for part in _CONTRAST.split(whole)):
        sentence = _CONCESSION.sub("", sentence)
        if "?" in sentence or _has_new_match(_PLAN, sentence, question):
            continue
        if is_hedged(sentence, question):
            if (parsed.terms and parsed.terms[-1] in sentence) or "not " in sentence:
                answers.add(None)
            continue
        sentence = _QUOTATION.sub(lambda match: match[0] if match[0].strip('".,') in question else " quote ", sentence)
        is_conclusion = bool(_CONCLUSION.match(sentence))
        for clause in _CLAUSE_END.split(sentence):
            tokens = _tokenize(clause if "," in question else clause.strip(", ").replace(",", " and"))
            if answer := _read_clause(tokens, parsed, is_first=index == 0 and sentence.startswith(clause)):
                answers = {answer} if is_conclusion else answers - {None} | {answer}
                is_conclusion = False
            elif (YES in answers and _REVERSAL.search(clause)) or (NO in answers and _ANAPHOR.search(clause)):
                answers.add(None)
    return answers.pop() if len(answers) == 1 else None


def _is_single_clause(sentence: str) -> bool:
    """True only if `sentence` is one clause without a hedge, plan or quotation."""
    return not (_COMPLEX_MARK.search(sentence) or "expect" in sentence or has_trigger(sentence, _COMPLEX_TRIGGERS))


def _read_clause(tokens: list[str], question: _Question, is_first: bool) -> str | None:
    if is_first and not question.negation_count and (short := _SHORT_REPLY.fullmatch(" ".join(tokens))):
        return NO if short[1] or short[2] else YES
    if not question.terms or len(tokens) > _MAX_CLAUSE_WORDS:
        return None
    # A modifier keeps an assertion true ("wears a red hat"), but restricts a negation ("wears no red hat").
    optional = _POSTURES_AND_MODIFIERS if _NEGATIONS.isdisjoint(tokens) else _POSTURES
    indices, stems = [], []
    for index, token in enumerate(tokens):
        if token not in _NON_TERMS and (token not in optional or token in question.terms):
            indices.append(index)
            stems.append(_CANONICAL_FORMS.get(token, token))
    terms = tuple(stems)
    length = len(question.terms)
    for start in range(len(terms) - length + 1):
        if _are_same_terms(terms[start : start + length], question.terms):
            first, last = indices[start], indices[start + length - 1]
            return _read_restatement(tokens[:first], tokens[first : last + 1], tokens[last + 1 :], question)
    return None if question.negation_count else _read_variation(tokens, question, is_first)


def _read_restatement(before: list[str], match: list[str], after: list[str], question: _Question) -> str | None:
    """The answer of a clause in which `match` has the question's terms."""
    is_complete = _FRAME_WORDS.issuperset(after)
    negation_count = _count_negations(before + match + (after if is_complete else []))
    if abs(negation_count - question.negation_count) > 1:
        return None
    is_framed = _FRAME_WORDS.issuperset(before) and before[-1:] != ["of"]
    if not question.is_existential:
        is_continued = bool(_ASSERTED_AFTER.match(" ".join(after))) and after[:1] not in (["is"], ["are"])
        is_certain = is_framed and "some" not in before and (is_complete or is_continued)
    elif negation_count:
        is_listed = "or" in before[-2:] or (after[:1] in (["or"], ["and"]) and "or" in after)
        is_contrast = "not" in before[-2:] and _NEGATIONS.isdisjoint(before[:-2]) and not after
        is_certain = (is_framed and is_complete) or is_contrast or (is_listed and _is_negated_list(before, after))
    else:
        is_certain = _is_asserted(before, after)
    if not is_certain:
        return None
    return YES if negation_count == question.negation_count else NO


def _is_negated_list(before: list[str], after: list[str]) -> bool:
    """Whether the clause has the form "there is no cat or dog", with no restriction to a part of the image."""
    index = next((index for index, token in enumerate(before) if token in _NEGATIONS), None)
    return index is not None and _FRAME_WORDS.issuperset(before[:index]) and not {"in", "on"} & set(after)


def _is_asserted(before: list[str], after: list[str]) -> bool:
    """Whether the noun phrase between `before` and `after` is said to exist, and is not part of a compound."""
    end = len(before)
    while end and (before[end - 1] in _MODIFIERS or _get_canonical_form(before[end - 1]).isdigit()):
        end -= 1
    if end and before[end - 1] in ("a", "an", "the", "some"):
        end -= 1
    context, remainder = " ".join(before[:end]), " ".join(after)
    if context in ("", "and"):
        return bool(_ASSERTED_PREDICATE.match(remainder))
    is_subordinate = ("that" in before[1:] or before[end - 1] in ("see", "spot", "be")) and not _FRAME_WORDS.issuperset(
        before[:end]
    )
    if is_subordinate or "not" in after[:3] or _REVERSAL.search(remainder):
        return False
    return bool(_ASSERTED_BEFORE.search(context) and _ASSERTED_AFTER.match(remainder))


def _read_variation(tokens: list[str], question: _Question, is_first: bool) -> str | None:
    """The answer of a clause that has a pronoun for the subject, omits a location, or has one contrary term."""
    terms = _get_terms(tokens if "only" in question.terms else [token for token in tokens if token != "only"])
    negation_count = _count_negations(tokens)
    if not terms or negation_count > 1:
        return None
    if question.is_existential:
        omitted = " ".join(question.terms[len(terms) :])
        if negation_count and _PREDICATE_START.match(omitted) and _are_same_terms(terms, question.terms[: len(terms)]):
            return NO
    elif is_first and tokens[0] in ("it", "he", "she", "they") and _are_same_terms(terms, question.terms[1:]):
        return NO if negation_count else YES
    if negation_count or len(terms) != len(question.terms):
        return None
    if tokens[0] in ("it", "this") and terms[0] in _MODIFIERS and terms[::-1] == question.terms:  # "It is a red bus."
        return YES
    differences = [pair for pair in zip(terms, question.terms, strict=True) if not _is_same_term(*pair)]
    if len(differences) != 1 or not any(group.issuperset(differences[0]) for group in _EXCLUSIVE_SETS):
        return None
    if differences[0][0].isdigit():
        return NO if differences[0][0] == terms[0] and question.is_existential else None
    subject = takewhile(lambda token: token not in ("is", "are"), tokens)
    return None if question.is_existential or differences[0][0] in map(_get_canonical_form, subject) else NO
