"""A sentence as a row of phrases. Each is a link (verbs and prepositions) and a noun phrase; either may be missing.

For example: there is | a crate | with exactly 2 red cups | not touching the wall
"""

from dataclasses import dataclass, field

from binvqa.language import english, wordlists, wordnet
from binvqa.language.english import Quantifier
from binvqa.language.wordnet import ADJECTIVE, ADVERB, NOUN, VERB
from binvqa.models.reasoner.priors import POSTURES, RELATIONS
from binvqa.models.reasoner.vocabulary import Vocabulary, Word

_HAVING = wordlists.HAVE | {"having", "got"}
_DEMONSTRATIVES = ("this", "that", "it", "these", "those")


@dataclass
class Phrase:
    conjunction: str = ""  # and, or, nor
    relative: bool = False  # after "which" and the like
    finite: bool = False  # it has a clause's own verb
    negated: bool = False
    manner: str = ""  # a verb before the link that says something of its own
    link: list[str] = field(default_factory=list)
    quantifier: Quantifier | None = None
    words: list[str] = field(default_factory=list)
    plural: bool = False
    each: bool = False  # of its joined adjectives is meant to fit something: "red and blue cups"
    clause: bool = False  # it follows "there is"
    asks: bool = False  # it is the subject of a second question

    @property
    def has_noun(self) -> bool:
        return bool(self.quantifier or self.words)

    @property
    def compares(self) -> bool:
        """Whether a "than" must follow."""
        counts = self.quantifier and self.quantifier.kind in ("more", "fewer", "as-many")
        return bool(counts or {"closer", "farther"}.intersection(self.link))

    @property
    def head(self) -> str:
        return self.words[-1] if self.words else ""


@dataclass
class Sentence:
    phrases: list[Phrase]
    inverted: bool  # a question that starts with its verb, so that nothing marks where its subject ends


def split_phrases(words: list[Word], vocabulary: Vocabulary) -> Sentence:
    texts = [word.text for word in words]
    opener = texts[0] if texts and texts[0] in wordlists.AUXILIARIES else ""
    phrases, position = [Phrase()], int(bool(opener))

    def opened() -> Phrase:
        """The phrase that the next link word belongs to."""
        if phrases[-1].has_noun:
            phrases.append(Phrase())
        return phrases[-1]

    while position < len(words):
        (text, lemma, *_), phrase, after = words[position], phrases[-1], texts[position + 1 :]
        found = english.quantifier_at(texts[position:])
        position += 1
        if lemma in vocabulary.names.heads and phrase.quantifier and not phrase.words:  # even "a can"
            phrase.words, phrase.plural = [lemma], text != lemma
        elif text in english.RELATIVES and (text != "that" or phrase.has_noun or phrase.conjunction):
            opened().relative = True
        elif text in _DEMONSTRATIVES and len(phrases) == 1 and not phrase.link and _stands_alone(text, after):
            phrase.words = [english.THING]
            phrases.append(Phrase(finite=True))
        elif found and (not phrase.words or (found[1] <= len(after) and not _is_pronoun(text, phrase, vocabulary))):
            if phrase.quantifier and not phrase.words and found[0].low < 2:
                phrase.quantifier = found[0] if phrase.quantifier.said in ("a", "the") else phrase.quantifier
            else:
                opened().quantifier = found[0]
            position += found[1] - 1
        elif found:  # "a red one", "red only"
            phrase.quantifier = (phrase.quantifier or english.SOME)._replace(only=found[0].only)
        elif text in english.CONJUNCTIONS:
            if _joins_adjectives(phrase, words[position:], vocabulary) and text != "but":
                phrase.words[-1] += f"|{words[position].lemma}"
                phrase.each = text == "and"
                position += 1
            else:
                if phrase.link and not phrase.has_noun:
                    phrases.append(Phrase())
                opened().conjunction = english.CONJUNCTIONS[text]
        elif text in english.NEGATIONS:
            opened().negated ^= True
        elif text == "there":
            if opener or not wordlists.BE.isdisjoint(after[:1]):
                opened().clause = True
        elif text in _HAVING:
            opened().link[:] = ["with"]
            phrases[-1].finite |= text in wordlists.HAVE
        elif text in wordlists.AUXILIARIES and opener and phrase.conjunction and after[:1] == ["the"]:
            phrase.asks = True
        elif text in wordlists.AUXILIARIES or text in wordlists.BE:
            opened().finite = True
        elif _is_link(words[position - 1], phrase, after, opener, vocabulary):
            verbs = [word for word in phrase.link if word not in ("down", "up")]
            if text in RELATIONS and len(verbs) == 1 and not phrase.has_noun and _is_own_verb(verbs[0], text):
                phrase.link, phrase.manner = [], verbs[0]
            opened().link.append(lemma)
            phrases[-1].finite |= text.endswith("s") and lemma != text
        elif text == "absent":
            phrases[0].negated ^= True
        elif text != "else":
            if phrase.words and _is_predicate(text, phrase, opener if _in_subject(phrases) else "", after):
                phrases.append(phrase := Phrase(finite=True))
            if _is_measure(phrase, words[position - 1], vocabulary):
                phrases.append(Phrase(link=["with"], quantifier=phrase.quantifier, words=phrase.words, plural=True))
                phrase.quantifier, phrase.words, phrase.plural = english.SOME, [], False
            phrase.words.append(lemma)
            phrase.plural = text != lemma and not text.endswith("ing")
    return Sentence(_tidied(phrases), bool(opener) and not phrases[0].clause)


def _is_pronoun(word: str, phrase: Phrase, vocabulary: Vocabulary) -> bool:
    """The "one" of "a red one"."""
    return word == "1" and phrase.head in vocabulary.names.attributes - vocabulary.kinds


def _stands_alone(word: str, after: list[str]) -> bool:
    """As in "Is this a park?", but not in "Is this dog asleep?"."""
    return word == "it" or len(after) < 2 or after[0] in wordlists.BE or bool(english.quantifier_at(after))


def _joins_adjectives(phrase: Phrase, after: list[Word], vocabulary: Vocabulary) -> bool:
    """The "red and blue cups" are those that are red or blue."""
    if not phrase.words or not after or (len(after) == 1 and phrase.quantifier is None):
        return False
    return {phrase.head.rpartition("|")[2], after[0].lemma} <= vocabulary.names.attributes - vocabulary.kinds


def _is_link(word: Word, phrase: Phrase, after: list[str], opener: str, vocabulary: Vocabulary) -> bool:
    text, shares, following = word.text, wordnet.shares(word.text), after[0] if after else ""
    if text in english.PREPOSITIONS:
        return True
    if text in english.PLACE_WORDS:
        return following in ("of", "to", "from", "away", "by") and not (phrase.quantifier and not phrase.words)
    if following == "than" and word.lemma not in vocabulary.things and text.endswith("er"):
        return True
    if phrase.quantifier and not phrase.words:
        return False
    if text.endswith("ly") and shares[ADVERB] > 0.5:
        return True
    before_article = bool(after) and following != "that" and bool(english.quantifier_at(after))
    if word.lemma in vocabulary.written and not text.endswith("ing"):
        return False
    if text.endswith("ing") and text not in vocabulary.written:
        could_be_verb = shares[VERB] > 0 or not wordnet.is_word(text)
        return could_be_verb and (text not in wordlists.ING_NOUNS or before_article)
    if text in vocabulary.nominal or word.lemma in vocabulary.nominal:
        return bool(phrase.words) and before_article and opener not in wordlists.BE and shares[VERB] > 0.3
    if before_article and opener not in wordlists.BE:
        return bool(shares[VERB]) or not wordnet.is_word(text)
    return shares[VERB] > (0.3 if opener in wordlists.DO_AND_MODALS else 0.7) and bool(after)


def _is_measure(phrase: Phrase, word: Word, vocabulary: Vocabulary) -> bool:
    """Whether the phrase so far only measures this noun: "a three bedroom house" is a house with three bedrooms."""
    counted = phrase.quantifier and phrase.quantifier.low > 1 and phrase.quantifier.after_article
    return bool(counted and phrase.words) and word.text == word.lemma and phrase.head not in vocabulary.names.attributes


def _in_subject(phrases: list[Phrase]) -> bool:
    """Whether the last phrase is, or is joined to, the subject of a question."""
    last = phrases[-1]
    is_joined = last.conjunction and not (last.link or last.finite)
    return len(phrases) == 1 or last.asks or bool(is_joined and _in_subject(phrases[:-1]))


def _is_predicate(text: str, phrase: Phrase, opener: str, after: list[str]) -> bool:
    """Whether the word is what a question asks of its subject: "Are all the cups | empty?"."""
    if not opener or phrase.clause:
        return False
    shares = wordnet.shares(text)
    follows_noun = phrase.plural or wordnet.shares(phrase.head)[NOUN] > 0.5
    return not after or phrase.plural or (follows_noun and shares[ADJECTIVE] > shares[NOUN])


def _is_own_verb(word: str, preposition: str) -> bool:
    """To be "sleeping near the dog" is to sleep, and to be near the dog. "Playing with" is one relation."""
    if word in english.GRAMMATICAL_WORDS or word in RELATIONS:
        return False
    return word in POSTURES or (RELATIONS[preposition].placing and wordnet.shares(word)[VERB] > 0.3)


def _tidied(phrases: list[Phrase]) -> list[Phrase]:
    for number, phrase in reversed(list(enumerate(phrases))):  # "2 same colour cups" are 2 cups of the same colour
        if phrase.words[:1] in (["same"], ["different"]) and phrase.words[2:] and phrase.words[1] in english.ASPECTS:
            phrases.insert(number + 1, Phrase(link=["of"], words=phrase.words[:2]))
            phrase.words = phrase.words[2:]
    kept = [phrase for phrase in phrases if phrase.link or phrase.has_noun] or [Phrase(words=[english.THING])]
    for phrase, following in reversed(list(zip(kept, [*kept[1:], Phrase()], strict=True))):
        if phrase.conjunction == ",":  # in a list, the last conjunction speaks for all
            is_bare = not (phrase.link or phrase.relative or phrase.finite or phrase.clause)
            phrase.conjunction = (following.conjunction or "and") if is_bare else ""
    if kept[0].link and kept[0].has_noun:  # "In each crate there is ..."
        kept[0].link = []
    for phrase in kept[1:]:
        if phrase.clause and not phrase.conjunction:
            phrase.clause, phrase.finite, phrase.link = False, True, phrase.link or ["with"]
    return kept
