"""Posed stick people."""

import cmath
from random import Random

from binvqa.datasets.skeleton import PARENT, PART, PARTS

# Each joint's offset from its parent, in pixels at depth 0, for an adult standing straight.
_BONES = (0, -54j, -42j, -12 + 34j, 68j, 56j, 12 + 34j, 68j, 56j, -21 - 40j, 46j, 34j, 21 - 40j, 46j, 34j)
_SIZE = {"toddler": 0.4, "child": 0.68, "teenager": 0.92, "adult": 1.0, "elder": 0.96}

# Turns from the parent part, in radians, for a person facing left.
POSES = {
    "standing": {},
    "sitting": {"RightLegTop": 1.45, "LeftLegTop": 1.45, "RightLegBottom": -1.4, "LeftLegBottom": -1.4},
    "waving": {"RightArmTop": 2.2, "RightArmBottom": 0.7},
    "running": {"Torso": -0.3, "RightLegTop": 1.1, "RightLegBottom": -0.8, "LeftLegTop": -0.4, "LeftLegBottom": -1.1},
    "lying": {"Torso": 1.5},
}


def strike(pose: str, rng: Random) -> tuple[float, ...]:
    """Each part's local angle."""
    return tuple(POSES[pose].get(part, 0) + rng.gauss(0, 0.2 if "Arm" in part else 0.1) for part in PARTS)


def joints(angles: tuple[float, ...], age: str, flip: int, scale: float) -> list[tuple[complex, float]]:
    """Each part's offset from the torso, and its global angle."""
    placed = [(0j, angles[0])]
    for parent, bone, angle in list(zip(PARENT, _BONES, angles, strict=True))[1:]:
        origin, turn = placed[parent]
        placed.append((origin + bone * cmath.exp(1j * turn) * _SIZE[age] * scale, turn + angle))
    return [(-offset.conjugate(), -turn) for offset, turn in placed] if flip else placed


# The adult joint at which each of a baby's parts is recorded.
BABY_JOINTS = [
    PART[part]
    for part in ("Torso", "Hair", "RightFoot", "LeftFoot", "RightArmTop", "RightHand", "LeftArmTop", "LeftHand")
]
