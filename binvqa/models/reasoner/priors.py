"""What English words for places mean before any training, as weights on the measurements in measures.py."""

from typing import NamedTuple

from binvqa.language.english import THING

Weights = dict[str, float]
SWING = 14.0  # the log-odds between an object that fits and one that does not


class Relation(NamedTuple):
    weights: Weights
    trust: float  # log-odds that the geometry settles it
    placing: bool = True  # it says where, whatever verb comes before it


def _is(measure: str, **others: float) -> Weights:
    return {measure: SWING, "always": -SWING / 2, **others}


def _is_not(measure: str) -> Weights:
    return {measure: -SWING, "always": SWING / 2}


_SURE, _FAIR = 4.0, 1.0
_RELATIONS = {
    "left": Relation(_is("left of"), _SURE),
    "right": Relation(_is("right of"), _SURE),
    "above higher": Relation(_is("above", apart=-SWING), _SURE),
    "below lower": Relation(_is("below", apart=-SWING), _SURE),
    "over": Relation(_is("above", apart=-SWING, aside=-SWING), _SURE),
    "under beneath underneath": Relation(_is("below", apart=-SWING, aside=-SWING), _SURE),
    "near nearby next close beside by adjacent alongside around": Relation(_is("within 0.27", apart=-SWING), 3.0),
    "far": Relation(_is_not("within 0.42"), 3.0),
    "behind": Relation(_is("behind"), _FAIR),
    "front": Relation(_is("in front of"), _FAIR),
    "on atop onto": Relation(_is("on"), _FAIR, placing=False),
    "in inside within": Relation(_is("inside"), _FAIR, placing=False),
    "with contain include including hold": Relation(_is("holds"), 0.0, placing=False),
    "of": Relation(_is("inside", holds=SWING), _FAIR, placing=False),
    "touch against": Relation(_is("touches"), _FAIR, placing=False),
    "face toward towards look watch": Relation(_is("faces"), 2.0, placing=False),
    "bigger larger": Relation(_is("larger than"), 2.0, placing=False),
    "smaller": Relation(_is("smaller than"), 2.0, placing=False),
    "taller": Relation(_is("taller than"), 2.0, placing=False),
    "shorter": Relation(_is("shorter than"), 2.0, placing=False),
}
RELATIONS = {word: relation for words, relation in _RELATIONS.items() for word in words.split()}

_PROPERTIES = {
    THING: _is_not("container"),
    "left": _is("left half"),
    "right": _is_not("left half"),
    "top upper": _is("at the top"),
    "bottom": _is("at the bottom"),
    "middle center centre": _is("central"),
    "leftmost": _is("leftmost"),
    "rightmost": _is("rightmost"),
    "highest topmost": _is("0 above"),
    "lowest": _is("0 below"),
    "biggest largest": _is("largest"),
    "smallest": _is("smallest"),
}
_POSTURES = {"sit seated": "sitting", "stand": "standing", "lie lay": "lying", "run jog": "striding"}
_POSTURES |= {"wave": "hand raised"}
# Of an animal or a thing, only training can tell.
POSTURES = {
    word: {measure: SWING, "body": -SWING / 2} for words, measure in _POSTURES.items() for word in words.split()
}
PROPERTIES = {word: weights for words, weights in _PROPERTIES.items() for word in words.split()}
FACING = {"left": _is("faces left"), "right": _is("faces right")}
KNOWN_WORDS = RELATIONS.keys() | PROPERTIES.keys() | POSTURES.keys() | {"same", "different", "side", "half"}
