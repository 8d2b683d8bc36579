"""Turns one reading of a sentence into a program."""

from binvqa.language import english
from binvqa.language.english import MANY, Quantifier
from binvqa.models.reasoner.phrases import Phrase, Sentence
from binvqa.models.reasoner.programs import CERTAIN, FALSE, Choice, Link, Operation, Step, Steps, Test, negation
from binvqa.models.reasoner.readings import DESCRIBING_LINKS, ROOT, Place, Role

HOLDS = ("with",)
_DIFFERENCES = {"more": (1, MANY), "fewer": (-MANY, -1), "as-many": (0, 0)}
_SIDES = {Role.RELATES: (("left", "of"), ("right", "of")), Role.STACKED: (("above",), ("below",))}


class Composer:
    """Phrases are given by their numbers, and each method returns a reference to a step."""

    def __init__(self, steps: Steps, sentence: Sentence, places: tuple[Place, ...], novel: frozenset[str]) -> None:
        self.novel = novel
        self.steps, self.sentence, self.phrases, self.places = steps, sentence, sentence.phrases, places

    def program(self) -> int:
        return self._joined(self._children(ROOT))

    def _children(self, host: int, *roles: Role) -> list[int]:
        hanging = [number for number, place in enumerate(self.places) if place.host == host]
        own = (Role.RELATES, Role.STACKED, Role.DESCRIBES, Role.CONTENTS_VARY)
        return [number for number in hanging if self.places[number].role in (roles or own)]

    def _joined(self, numbers: list[int]) -> int:
        """What these phrases say of their host. "Or" binds tighter than "and"; "no cats or dogs" means neither."""
        groups: list[list[int]] = []
        for number in numbers:
            place = self.places[number]
            if self._is_absorbed(number):
                continue
            said = self._said(number)
            denied = place.partner != ROOT and self._quantifier(place.partner).high == 0
            if place.conjunction == "nor" or (place.conjunction == "or" and denied):
                groups.append([said if place.negated or self._quantifier(number).high == 0 else negation(said)])
            elif place.conjunction == "or" and groups and not place.negated:
                groups[-1].append(said)
            else:
                groups.append([said])
        return self.steps.all_of([self.steps.any_of(group) for group in groups])

    def _is_absorbed(self, number: int) -> bool:
        """The second half of "between A and B" is dealt with by the first."""
        return self.places[number].partner != ROOT and self.places[number].link[-1:] == ("between",)

    def _quantifier(self, number: int) -> Quantifier:
        return self.phrases[number].quantifier or english.SOME

    def _said(self, number: int) -> int:
        phrase, place = self.phrases[number], self.places[number]
        if place.role == Role.DESCRIBES:
            said = self._description(phrase, place.link, self.phrases[place.host].head)
            if self._quantifier(number).only and self._quantifier(number).after_article:  # "the only dog"
                said = self.steps.all_of([said, self.steps.count((), said, 1, 1)])
            said = negation(said) if self._quantifier(number).high == 0 else said
        elif place.role == Role.CONTENTS_VARY:
            said = self._variety(number, HOLDS, self.steps.all_of([]))
        elif containers := self._children(number, Role.CONTAINS):
            said = self._quantified(containers[0], (), self._quantified(number, HOLDS))
        else:
            said = self._relation(number)
        if phrase.manner:
            said = self.steps.all_of([self.steps.test(Test((phrase.manner,), after=" ".join(place.link))), said])
        return negation(said) if place.negated else said

    def _description(self, phrase: Phrase, link: Link, subject: str) -> int:
        if link in DESCRIBING_LINKS or phrase.head in english.ASPECTS:
            return self._words(phrase.words, subject)
        return self.steps.test(Test((*link, *phrase.words), subject=subject))

    def _words(self, words: list[str], subject: str = "") -> int:
        edges = ["", *words, ""]
        tests = [
            [self.steps.test(Test((word,), before, after, subject, word in self.novel)) for word in either.split("|")]
            for before, either, after in zip(edges, words, edges[2:], strict=False)
        ]
        return self.steps.all_of([self.steps.any_of(alternatives) for alternatives in tests])

    def _noun(self, number: int) -> int:
        phrase, host = self.phrases[number], self.places[number].host
        if phrase.head in english.ANAPHORS:  # the nearest noun that is not the host, else the host's own kind
            nouns = [n for n in range(number) if self.places[n].role == Role.RELATES and n != host]
            if phrase.head == "each-other":  # "the cat and the dog", or else one kind
                nouns = [n for n in nouns if n == self.places[host].partner]
            return self._noun(nouns[-1] if nouns else host) if number else self._words([english.THING])
        return self._words(phrase.words or phrase.link[: not phrase.quantifier])

    def _things(self, number: int) -> int:
        return self.steps.all_of([self._noun(number), self._joined(self._children(number))])

    def _relation(self, number: int) -> int:
        steps, place = self.steps, self.places[number]
        link = place.link or (HOLDS if place.host != ROOT else ())
        if link[-1:] == ("between",):
            second = next((n for n, other in enumerate(self.places) if other.partner == number), number)
            ends = self._things(number), self._things(second)
            orders = [
                [steps.count(side, end) for side, end in zip(_SIDES[place.role], both, strict=True)]
                for both in (ends, ends[::-1])
            ]
            return steps.any_of([steps.all_of(order) for order in orders])
        rivals = self._children(number, Role.COMPARES) or self._children(place.host, Role.COMPARES)
        if rivals and {"closer", "farther"} & set(link):
            return self._closer(number, rivals[0], "farther" in link)
        return self._quantified(number, link)

    def _closer(self, number: int, rival: int, reverse: bool) -> int:
        """Either "A is closer to B than to C", or "A is closer to B than C is"."""
        host, target, other = self.places[number].host, self._things(number), self._things(rival)
        pair = (target, other) if self.places[rival].link[1:] else (self._noun(host), other)
        closer = self.steps.add(Step(Operation.CLOSER, pair[::-1] if reverse else pair))
        return closer if self.places[rival].link[1:] else self.steps.count((), self.steps.all_of([target, closer]))

    def _scope(self, number: int) -> tuple[list[int], list[int]]:
        """The phrases that narrow a subject down, and those that are said of it."""
        children = self._children(number)
        if self.places[number].host != ROOT:
            return children, []
        if not children and not self.phrases[number].clause:  # "Are the cat and the dog asleep?"
            twins = [n for n, place in enumerate(self.places) if place.partner == number and place.host == ROOT]
            shared = self._scope(twins[0])[1] if twins else []
            return [], [n for n in shared if self.phrases[n].head not in english.ANAPHORS]
        finite = [n for n in children if self.phrases[n].finite and not self.phrases[n].relative]
        free = [n for n in children if not self.places[n].conjunction]
        start = finite[0] if finite else free[-1] if free else 0
        return [n for n in children if n < start], [n for n in children if n >= start]

    def _quantified(self, number: int, link: Link, also: int = 0) -> int:
        """Whether as many of the phrase's objects as it says are tied to the host by `link`, and are `also`."""
        steps, phrase, quantifier = self.steps, self.phrases[number], self._quantifier(number)
        narrowing, said = self._scope(number)
        anchor = next((n for n in narrowing if "closest" in self.places[n].link), None)
        narrowing = [n for n in narrowing if n != anchor]
        subject = steps.all_of([self._noun(number), self._joined(narrowing)])
        predicate = steps.all_of([self._joined(said), also])
        things, exceptions = (steps.all_of([subject, side]) for side in (predicate, negation(predicate)))
        claims = [self._variety(n, link, things) for n in self._children(number, Role.VARIES)]
        rivals = [n for n, place in enumerate(self.places) if place.role == Role.COMPARES and n > number]
        is_generic = phrase.plural and quantifier.said in ("the", "these", "those") and not link and bool(said)

        if anchor:  # "The animal closest to the tree is a dog": from the tree, a dog comes before any other animal
            first = steps.add(Step(Operation.CLOSER, (things, exceptions)))
            claims.append(steps.count((), steps.all_of([self._things(anchor), first])))
        elif quantifier.kind in _DIFFERENCES and rivals:
            claims.append(steps.count(link, things, *_DIFFERENCES[quantifier.kind], less=self._things(rivals[0])))
        elif quantifier.kind == "most":
            claims.append(steps.count(link, things, less=exceptions))
        elif quantifier.kind == "every" and link:
            missed = Step(Operation.UNRELATED, (things, FALSE), None, link, 0, 0)
            claims += [steps.count(link, things, quantifier.low), steps.add(missed)]
        elif quantifier.kind == "every" or is_generic:
            bounded = Choice(("all of the",), 2.0) if is_generic else CERTAIN
            claims += [steps.count((), things, quantifier.low), steps.count((), exceptions, 0, 0, bounded=bounded)]
        else:
            bounded = self._bounded(number, link) if quantifier.loose else CERTAIN
            claims.append(steps.count(link, things, quantifier.low, quantifier.high, bounded=bounded))
        if phrase.each and phrase.plural and quantifier.high:
            joined = next(either for either in phrase.words if "|" in either).split("|")
            claims += [steps.count(link, steps.all_of([things, self._words([word])])) for word in joined]
        if quantifier.only and link:  # "with only red cups" has nothing else; "with only two red cups" may have
            others = Choice((f"only {quantifier.said} {len(phrase.words)}",), 3.0 if quantifier.high == MANY else -1.0)
            claims.append(steps.count(link, negation(things), 0, 0, bounded=others))
        return steps.all_of(claims)

    def _bounded(self, number: int, link: Link) -> Choice:
        """Whether a bare "two" rules out three."""
        phrase, said = self.phrases[number], self._quantifier(number).said
        place = f"{said} {' '.join(link)} {bool(self._children(number))}"
        keys = (f"exactly {place}", f"exactly {place} {len(phrase.words)}", f"exactly {place} {phrase.head}")
        return Choice(keys, -1.0 if said.endswith("of") else 2.5)

    def _variety(self, number: int, link: Link, things: int) -> int:
        phrase, quantifier = self.phrases[number], self._quantifier(number)
        low, high = quantifier.low, quantifier.high
        if "same" in phrase.words and low < 2:
            low, high = 1, 1
        elif quantifier[1:3] == english.SOME[1:3]:
            low = 2
        aspect = Test((phrase.head,), aspect=True)
        variety = self.steps.add(Step(Operation.VARIETY, (things,), aspect, link or None, low, high))
        is_own = self.places[number].role == Role.VARIES
        return negation(variety) if is_own and self.places[number].negated else variety
