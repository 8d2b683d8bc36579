"""Mends typos, against the words that a data set uses."""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from binvqa.language import wordnet
from binvqa.language.english import GRAMMATICAL_WORDS
from binvqa.language.simplifying import REWRITTEN_WORDS

COINED_SHARE = 0.01  # a word outside WordNet that so many of the sentences use is the data's own, and no slip
LONG_WORD = 7  # letters; from here on, two slips are allowed


class Speller:
    def __init__(self, shares: dict[str, float], names: set[str]) -> None:
        """`shares` gives the share of the training sentences that use each word, and `names` the words for things."""
        plurals = {name[:-1] + "ies" if name.endswith("y") else name + "s" for name in names}
        self.shares, self.certain = shares, names | plurals | GRAMMATICAL_WORDS | REWRITTEN_WORDS
        self.targets = sorted(word for word in self.certain | shares.keys() if self._is_right(word) and word.isalpha())
        self.mended: dict[str, list[str]] = {}

    def _is_right(self, word: str) -> bool:
        if word in self.certain or not word.isalpha():
            return True
        return len(word) > 2 and (self.shares.get(word, 0) >= COINED_SHARE or wordnet.is_word(word))

    def __call__(self, word: str) -> list[str]:
        """The word itself, the commonest word that is a slip away, or two words that were run together."""
        if word not in self.mended:
            self.mended[word] = [word] if self._is_right(word) else self._mend(word)
        return self.mended[word]

    def _mend(self, word: str) -> list[str]:
        slips = 2 if len(word) >= LONG_WORD else 1
        near = process.extract(word, self.targets, scorer=OSA.distance, score_cutoff=slips, limit=None)
        options = [(distance, [target]) for target, distance, _ in near if len(target) >= 2]
        halves = ([word[:cut], word[cut:]] for cut in range(1, len(word)))
        options += [(1, pair) for pair in halves if all(half in self.shares and self._is_right(half) for half in pair)]

        def cost(option: tuple[int, list[str]]) -> tuple[int, bool, float]:
            distance, words = option
            adds_letters = len("".join(words)) >= len(word)  # letters are dropped more often than added
            return distance, not adds_letters, -min(self.shares.get(part, 0) for part in words) / len(words) ** 3

        return min(options, key=cost)[1] if options else [word]
