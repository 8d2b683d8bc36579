"""Stock postures for the people of a scene file."""

import cmath
import math

from binvqa.datasets.generated.bodies import POSES
from binvqa.drawing import dolls, instances
from binvqa.drawing.instances import Instance

# Each part's turn from its parent, for a person who faces left. A part that is not listed stays as it is.
_UPRIGHT = dict.fromkeys(("Torso", "RightLegTop", "RightLegBottom", "LeftLegTop", "LeftLegBottom"), 0.0)
_ARMS_DOWN = dict.fromkeys(("RightArmTop", "RightArmBottom", "LeftArmTop", "LeftArmBottom"), 0.0)
POSTURES = {
    "stand": _UPRIGHT,
    "sit": _UPRIGHT | POSES["sitting"],
    "run": _UPRIGHT | POSES["running"],
    "lie down": _UPRIGHT | POSES["lying"],
    "wave": POSES["waving"],
    "lower both arms": _ARMS_DOWN,
    "raise both arms": _ARMS_DOWN | {"RightArmTop": 2.6, "LeftArmTop": -2.6},
    "reach out": _ARMS_DOWN | {"RightArmTop": 1.4, "LeftArmTop": 1.2},
}


def angles_of(person: Instance) -> dict[str, float]:
    """Each part's turn from its parent, as if the person faced left."""
    parents, sign, angles = instances.parents(person), -1 if person["flip"] else 1, {}
    for part, (point, angle) in instances.parts_of(person).items():
        leg = point - instances.pivot_of(person, part)  # nothing, unless a baby's leg is recorded at its foot
        angles[part] = sign * (cmath.phase(leg / 1j) if abs(leg) > dolls.BABY_LEG / 2 else angle)
    return {part: angle if part == "Torso" else angle - angles[parents[part]] for part, angle in angles.items()}


def turns(person: Instance, angles: dict[str, float]) -> dict[str, float]:
    """How far each part is from a posture. A baby's limb is of one piece, and takes the angle of the upper half."""
    wanted = {part.removesuffix("Top"): angle for part, angle in angles.items()} | angles
    return {
        part: math.remainder(wanted[part] - now, math.tau) for part, now in angles_of(person).items() if part in wanted
    }


def in_posture(person: Instance, angles: dict[str, float]) -> Instance:
    for part, turn in turns(person, angles).items():
        person = instances.turned(person, part, -turn if person["flip"] else turn)
    return person
