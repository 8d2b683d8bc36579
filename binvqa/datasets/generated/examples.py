"""One generated scene with its three questions, their complements and their voters' answers."""

import zlib
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from binvqa.datasets.generated.concepts import Asker, Concept, plural
from binvqa.datasets.generated.world import World, anywhere
from binvqa.datasets.readers.vqa.questions import COMPLEMENT, YES_NO
from binvqa.language.text import opening


@dataclass(frozen=True)
class Recipe:
    scenes: int  # for training; val has half as many
    seed: int = 0
    test_scenes: int = 100
    clean: bool = False  # no failed complements and no dissenting voters
    held_out: bool = False  # val uses only phrasings, and pairs of nouns, that training lacks
    full_size: bool = False  # as many absent instances as a real file: about 220 KB a scene
    yes_no_share: float = 0.8  # officially 0.41
    balanced_share: float = 0.9  # of the yes/no questions; officially 0.48
    texts: tuple[str, ...] = field(default=(), repr=False)  # replace the questions, to time the parser on real ones


FAILED_EDITS, IMPOSSIBLE_EDITS, NEGATED = 0.15, 0.06, 0.04


class Row(NamedTuple):
    world: World
    question: dict[str, Any]
    annotation: dict[str, Any]
    correction: dict[str, Any] | None = None  # the known tuple and alignment
    balanced: bool = False


def _votes(answer: str, rng: Random, unanimous: bool) -> list[str]:
    if unanimous:
        return [answer] * 10
    if answer in ("yes", "no") and rng.random() < 0.001:  # a yes/no row's majority can be another word
        return ["maybe"] * 6 + [answer] * 4
    dissent = rng.choice((0, 0, 0.05, 0.1, 0.25))
    others = {"yes": ("no",) * 9 + ("maybe",), "no": ("yes",) * 9 + ("maybe",)}.get(answer, ("1", "2", "nothing"))
    return [rng.choice(others) if rng.random() < dissent else answer for _ in range(10)]


def _row(world: World, ids: tuple[int, int], text: str, answer_type: str, votes: list[str]) -> Row:
    key = {"question_id": ids[0], "image_id": ids[1]}
    annotation = {
        "question_type": opening(text, 2),
        "answer_type": answer_type,
        "multiple_choice_answer": Counter(votes).most_common(1)[0][0],
        "answers": [{"answer": vote, "answer_confidence": "yes", "answer_id": i} for i, vote in enumerate(votes, 1)],
    }
    return Row(world, key | {"question": text}, key | annotation)


def _correction(concept: Concept, text: str, world: World, question_id: int) -> dict[str, Any]:
    known: dict[str, Any] = {"question_id": question_id}
    known |= dict(zip(("primary", "relation", "secondary"), concept.tuple, strict=True))
    if plural(concept.tuple[0]) in text:
        known["primary"] = plural(concept.tuple[0])
    for slot, thing in zip(("primary_object", "secondary_object"), concept.referents(world), strict=False):
        if thing:
            known[slot] = {"name": thing.clipart.name, "x": thing.x, "y": thing.y}
    return known


def _pick(asker: Asker, recipe: Recipe, split: str) -> Concept:
    while True:
        taken, concept = set(asker.taken), asker.concept()
        if not recipe.held_out or len(concept.nouns) == 1 or concept.is_rare_pairing == (split != "train"):
            return concept
        asker.taken = taken


def example(recipe: Recipe, split: str, image_id: int) -> list[Row]:
    """A scene's rows in both sets."""
    rng = Random(f"{recipe.seed} {image_id}")
    world = World.random(rng)
    asker = Asker(world, rng)
    concepts = [_pick(asker, recipe, split) if rng.random() < recipe.yes_no_share else None for _ in range(3)]
    for concept in filter(None, concepts):
        # The language bias: each tuple has a chance of yes of its own, and most lean to yes.
        lean = (0.15, 0.6, 0.8, 0.9)[zlib.crc32((concept.tuple[1] or concept.tuple[0]).encode()) % 4]
        concept.edit(world, rng.random() < lean, rng)
    rows = []
    for question_id, asked in enumerate(concepts, 10 * image_id):
        if asked:
            rows += _yes_no_rows(recipe, split, world, asked, question_id, rng)
        else:
            text, answer_type, answer = asker.open_question()
            rows.append(
                _row(world, (question_id, image_id), text, answer_type, _votes(answer(world), rng, recipe.clean))
            )
    return rows


def _yes_no_rows(
    recipe: Recipe, split: str, world: World, concept: Concept, question_id: int, rng: Random
) -> list[Row]:
    unusual = recipe.held_out and split != "train"
    negated = bool(concept.negated) and not unusual and rng.random() < NEGATED
    text = concept.negated if negated else rng.choice(concept.unusual if unusual else concept.usual)
    if recipe.texts:
        text = recipe.texts[question_id * 7919 % len(recipe.texts)]
    truth, balanced = concept.holds(world), rng.random() < recipe.balanced_share

    def row(shown: World, ids: tuple[int, int], holds: bool, unanimous: bool) -> Row:
        votes = _votes("yes" if holds != negated else "no", rng, unanimous)
        known = _correction(concept, text, shown, ids[0])
        return _row(shown, ids, text, YES_NO, votes)._replace(correction=known, balanced=balanced)

    rows = [row(world, (question_id, question_id // 10), truth, recipe.clean)]
    if balanced and rng.random() >= IMPOSSIBLE_EDITS:
        edited = world.copy()
        if not recipe.clean and rng.random() < FAILED_EDITS:  # the worker moved something that does not matter
            bystander = rng.choice([thing for thing in edited.things if thing.noun not in concept.nouns])
            bystander.x, bystander.y = anywhere(rng)
        else:
            concept.edit(edited, not truth, rng)
        # Nobody voted on the training complements: they carry the intended answer, right or wrong.
        unchecked = split == "train" and not recipe.clean
        label = not truth if unchecked else concept.holds(edited)
        rows.append(row(edited, (COMPLEMENT + question_id,) * 2, label, unchecked or recipe.clean))
    return rows
