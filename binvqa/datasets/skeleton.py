"""The adult skeleton, and how a baby's eight parts stand in for its fifteen."""

import numpy as np

PARTS = (
    *("Torso", "Head", "Hair"),
    *("RightLegTop", "RightLegBottom", "RightFoot", "LeftLegTop", "LeftLegBottom", "LeftFoot"),
    *("RightArmTop", "RightArmBottom", "RightHand", "LeftArmTop", "LeftArmBottom", "LeftHand"),
)
BABY_PARTS = ("Torso", "Head", "RightLeg", "LeftLeg", "RightArm", "RightHand", "LeftArm", "LeftHand")
PART = {part: index for index, part in enumerate(PARTS)}
GLOBAL_SCALE = {PARTS: 0.5, BABY_PARTS: 0.75}

# Each part's parent; the torso is its own.
PARENT = (0, 0, 1, 0, 3, 4, 0, 6, 7, 0, 9, 10, 0, 12, 13)

# The part on the other side of the body.
MIRROR = [PART[part.replace("Left", "*").replace("Right", "Left").replace("*", "Right")] for part in PARTS]


def _baby_weights() -> np.ndarray:
    baby = dict(zip(BABY_PARTS, np.eye(len(BABY_PARTS)), strict=True))
    hip = 1.25 * baby["Torso"] - 0.25 * baby["Head"]
    adult = {"Torso": baby["Torso"], "Head": (baby["Torso"] + baby["Head"]) / 2, "Hair": baby["Head"]}
    for side in ("Left", "Right"):
        ankle, shoulder, wrist = (baby[side + part] for part in ("Leg", "Arm", "Hand"))
        adult |= {f"{side}LegTop": hip, f"{side}LegBottom": (hip + ankle) / 2, f"{side}Foot": ankle}
        adult |= {f"{side}ArmTop": shoulder, f"{side}ArmBottom": (shoulder + wrist) / 2, f"{side}Hand": wrist}
    return np.array([adult[part] for part in PARTS])


_BABY_WEIGHTS = _baby_weights()  # [15, 8]
_BABY_ANGLE = [0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 6, 7]  # each adult part turns with its nearest baby part


def grow_up(baby: np.ndarray) -> np.ndarray:
    """[8, 3] x, y and angle to [15, 3]."""
    return np.column_stack([_BABY_WEIGHTS @ baby[:, :2], baby[_BABY_ANGLE, 2]])
