"""The words of one training set, and how a new sentence is put into them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from binvqa.language import english, wordlists, wordnet
from binvqa.language.cleaning import plain_words
from binvqa.language.lexicon import Lexicon
from binvqa.language.simplifying import REWRITTEN_WORDS, simplified
from binvqa.language.spelling import COINED_SHARE, Speller
from binvqa.language.tags import without_tags
from binvqa.language.wordnet import ADJECTIVE, NOUN, VERB
from binvqa.models.reasoner.names import COMMON_SENSES, MODIFIER, POSSIBLE, Names, is_kind, is_value_of
from binvqa.models.reasoner.objects import Objects
from binvqa.models.reasoner.priors import KNOWN_WORDS, POSTURES

FAMILIAR = 3  # uses in training from which a word gets a meaning of its own
SYNONYM_COSINE, LOOKALIKE_COSINE = 0.4, 0.7  # for a word that WordNet relates to a familiar one, and for any other
TWIN_COSINE = 0.72
NEIGHBOURS, SHARED = 10, 2  # the nearest words that are looked at, and that share what they learn
Kind = tuple[str, tuple[str, ...]]  # a thing's label and attributes


class Counts(msgspec.Struct):
    """What is stored of a training set's words."""

    sentences: int
    words: dict[str, int]
    after_article: list[str]  # nouns and adjectives, whatever WordNet says
    kinds: list[Kind]
    settings: list[str]
    relations: list[str]  # that the scenes state
    has_containers: bool

    @classmethod
    def of(cls, sentences: Sequence[str], objects: Objects) -> "Counts":
        counts, nominal = Counter[str](), Counter[str]()
        for sentence, uses in Counter(sentences).items():
            said = _split(sentence)
            counts.update(dict.fromkeys(said, uses))
            nominal.update({word: uses for before, word in pairwise(said) if before in ("a", "the")})
        after_article = sorted(word for word, uses in nominal.items() if uses >= 0.05 * counts[word])
        kinds, scenes = sorted({(sort.label, sort.attributes) for sort in objects.sorts}), objects.scenes
        shown = sorted(set(scenes.setting)), sorted(set(scenes.relations.name)), bool((scenes.container >= 0).any())
        return cls(len(sentences), dict(sorted(counts.items())), after_article, kinds, *shown)


class Word(NamedTuple):
    text: str
    lemma: str  # or that of the familiar word that stands in for it
    typed: str = ""  # the word as it was typed, if it was mended or another stands in for it
    doubtful: bool = False  # only their vectors say that the two are alike


def _split(sentence: str) -> list[str]:
    return [part for word in plain_words(without_tags(sentence)) for part in word.split("-")]


def _is_made(noun: str) -> bool:
    return any(sense.field == "artifact" for sense in wordnet.senses(noun, NOUN)[:COMMON_SENSES])


def _widened(senses: list[wordnet.Synset]) -> list[wordnet.Synset]:
    return senses + [other for sense in senses for other in sense.related(wordnet.SIMILAR, wordnet.SEE_ALSO)]


def setting_words(setting: str) -> list[str]:
    """A living room is also a room."""
    return [setting, *setting.split()[-1:]] if setting else []


class Vocabulary:
    def __init__(self, counts: Counts, lexicon: Lexicon) -> None:
        self.counts, self.lexicon = counts, lexicon
        attributes = {attribute for _, traits in counts.kinds for attribute in traits}
        self.names = Names((label for label, _ in counts.kinds), attributes, lexicon)
        self.things = {word.removeprefix(MODIFIER) for kind in counts.kinds for word in self.names.of(*kind)}
        self.vague = self.things - {
            word for kind in counts.kinds for word, fit in self.names.of(*kind).items() if fit > POSSIBLE
        }
        coloured = [any(is_value_of(attribute, "color") for attribute in traits) for _, traits in counts.kinds]
        self.has_colours = 2 * sum(coloured) > len(coloured)
        self.written = {word for label, traits in counts.kinds for text in (label, *traits) for word in text.split()}
        self.kinds = {attribute for attribute in attributes if is_kind(attribute)}
        self.nominal = self.written | set(counts.after_article)
        self.settings = {word for setting in counts.settings for word in setting_words(setting)}
        self.verbs = {self._lemma(word) for relation in counts.relations for word in _split(relation)}
        self.speller = Speller(
            {word: uses / counts.sentences for word, uses in counts.words.items()}, self.written | self.things
        )
        self.word, self.alike = cache(self._word), cache(self._alike)
        self.made = sorted(filter(_is_made, self.names.heads))
        self.made_vectors = lexicon.lookup(self.made)
        self.uses = Counter[str]()
        self.commonest_form: dict[str, str] = {}
        for word, uses in sorted(counts.words.items(), key=lambda item: item[1]):
            self.uses[self._lemma(word)] += uses
            self.commonest_form[self._lemma(word)] = word
        familiar = {word for word, uses in self.uses.items() if uses >= FAMILIAR} | POSTURES.keys()
        self.familiar = sorted(familiar - english.GRAMMATICAL_WORDS - REWRITTEN_WORDS - self.things)
        self.vectors = lexicon.lookup(self.familiar)
        self.stated = set(map(self.as_link, counts.relations))

    def as_link(self, relation: str) -> str:
        """The name of a relation that scenes state, in the form that it has in a sentence."""
        said = simplified(_split(relation))
        return " ".join(self._lemma(word) for word in said if word not in english.ARTICLES)

    def read(self, sentence: str, present: frozenset[str] = frozenset()) -> list[Word]:
        """`present` are words for things that training never saw, which must be taken as they are."""
        said, typed = [], {}
        for word in _split(sentence):
            mended = [word] if self._lemma(word) in present else self.speller(word)
            said += mended
            if mended != [word]:
                typed[mended[-1]] = word
        found: list[Word] = []
        for text in simplified(said):
            lemma = self._lemma(text)
            compounds = [f"{found[-1].text}{gap}{lemma}" for gap in (" ", "")] if found else []
            compound = next((c for c in compounds if c in self.things or c in self.settings or c in present), "")
            is_plain = found and english.GRAMMATICAL_WORDS.isdisjoint((found[-1].text, text))
            if compound and (is_plain or text in self.written):
                found[-1] = Word(f"{found[-1].text} {text}", compound)
            else:
                meant = Word(text, lemma) if lemma in present else self.word(text)
                found.append(meant._replace(typed=typed.get(text, meant.typed)))
        return found

    def _lemma(self, word: str) -> str:
        if word in english.GRAMMATICAL_WORDS or word in KNOWN_WORDS:
            return word
        if word in self.written and (not word.endswith("s") or word[:-1] not in self.written):
            return word
        if word.endswith("s") and (singular := word[:-1]) in self.nominal:
            return singular
        verb = wordnet.base_form(word, VERB) if word.endswith(("ing", "s")) else ""
        if word.endswith("ing") and verb and word not in wordlists.ING_NOUNS:
            return word if verb in self.things else verb  # sliding is not being a slide
        past = wordnet.base_form(word, VERB)
        return past if past in POSTURES else wordnet.base_form(word, NOUN) or verb or word

    def is_known(self, lemma: str) -> bool:
        known = (self.things, self.settings, self.verbs, KNOWN_WORDS, english.GRAMMATICAL_WORDS, english.ASPECTS)
        return self.uses[lemma] >= FAMILIAR or any(lemma in some for some in known)

    def _word(self, text: str) -> Word:
        lemma = self._lemma(text)
        if lemma not in self.things and (twin := self._same_object(lemma)):
            return Word(text, twin, text)
        if self.is_known(lemma) or not text.isalpha():
            return Word(text, lemma)
        return next(iter(self.alike(lemma, text)), Word(text, lemma))

    def _same_object(self, lemma: str) -> str:
        """The name of a made thing that the word all but equals, as "bookcase" does "bookshelf"."""
        if not self.made or not _is_made(lemma) or self.uses[lemma] >= COINED_SHARE * self.counts.sentences:
            return ""
        cosines = self.made_vectors @ self.lexicon.lookup([lemma])[0]
        return self.made[cosines.argmax()] if cosines.max() >= TWIN_COSINE else ""

    def _alike(self, lemma: str, text: str) -> list[Word]:
        """The familiar words that mean nearly the same, the surest first. Vectors alone would take a word for its
        opposite, and a horse for a dog."""
        senses = [sense for kind in (ADJECTIVE, VERB, NOUN) for sense in wordnet.senses(lemma, kind)[:2]]
        near = _widened(senses + wordnet.senses(text, ADJECTIVE)[:1])
        opposites = [other for sense in near for other in sense.related(wordnet.ANTONYM)]
        related, distant, opposed = (
            {self._lemma(word) for sense in some for word in sense.words} for some in (near, _widened(near), opposites)
        )
        is_noun = wordnet.shares(text)[NOUN] > 0.5
        cosines, found = (self.vectors @ self.lexicon.lookup([lemma, text]).T).max(1), []
        for row in np.argsort(-cosines, kind="stable")[:NEIGHBOURS]:
            word = self.familiar[row]
            needed = SYNONYM_COSINE if word in distant else 1 if is_noun else LOOKALIKE_COSINE
            if word != lemma and cosines[row] >= needed and (word in related or word not in opposed):
                found.append(Word(text, word, text, doubtful=word not in related))
        return sorted(found, key=lambda word: word.doubtful)

    def synonym_keys(self, lemma: str) -> list[str]:
        """Keys that a familiar word shares with each of its likes, so that they learn from each other's rows."""
        likes = self.alike(lemma, self.commonest_form.get(lemma, lemma))
        return [f"like {word}" for word in (lemma, *(like.lemma for like in likes[:SHARED]))]
