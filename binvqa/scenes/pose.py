"""A person's pose: the 224 features of appendix F, and the plain vector that is clustered for section 5.1."""

import numpy as np

from binvqa.datasets.scenes import Scenes
from binvqa.datasets.skeleton import MIRROR, PART

_ARM, _LEG = ("ArmTop", "ArmBottom", "Hand"), ("LegTop", "LegBottom", "Foot")
_LIMBS = (("Left", _ARM), ("Right", _ARM), ("Right", _LEG), ("Left", _LEG))
_JOINTS = [PART["Hair"], PART["Head"], *(PART[side + part] for side, limb in _LIMBS for part in limb)]
_CONTACTS = [joint for joint in _JOINTS if joint != PART["Head"]]
_ENDS = [PART[side + part] for side, limb in _LIMBS for part in limb[1:]]  # elbows, wrists, knees, ankles
_STARTS = [PART[side + part] for side, limb in _LIMBS for part in limb[:2]]
_TRUNK = [PART[side + limb[0]] for side, limb in _LIMBS]
# What each segment is measured against: its side's shoulder-to-hip line, or the segment above.
_REFERENCES = np.array(
    [[PART[side + start], PART[side + end]] for side, limb in _LIMBS for start, end in (("ArmTop", "LegTop"), limb[:2])]
)
_BINS = 12


def pose_features(skeletons: np.ndarray, flipped: np.ndarray) -> np.ndarray:
    """[people, 224]: orientation 96, global position 24, contact 104."""
    joints = skeletons[..., 0].astype(np.float64) + 1j * skeletons[..., 1]  # [people, 15] as complex numbers
    joints = np.where(flipped[:, None], joints[:, MIRROR], joints)
    joints -= joints[:, _TRUNK].mean(1, keepdims=True)
    head = joints[:, [PART["Hair"]]]
    joints = 1j * joints / np.where(head == 0, 1j, head)  # the head top now lies at (0, 1)

    reference = joints[:, _REFERENCES[:, 1]] - joints[:, _REFERENCES[:, 0]]
    turn = np.angle((joints[:, _ENDS] - joints[:, _STARTS]) * reference.conj()) / (2 * np.pi)
    turn = turn.round(9) % 1  # a straight limb must not wrap round by rounding error
    gap = np.abs(turn[..., None] * 11.999 - np.arange(_BINS))
    orientation = np.maximum(0, 1 - np.minimum(gap, _BINS - gap))  # [people, 8, 12]

    ends = joints[:, _ENDS, None]
    place = np.exp(-((ends.real / 2) ** 2 + (ends.imag - np.array([0, 1, -1])) ** 2) / 0.5)  # [people, 8, 3]
    contact = np.exp(-(np.abs(ends - joints[:, None, _CONTACTS]) ** 2) / 0.2)  # [people, 8, 13]
    return np.hstack([block.reshape(-1, 8 * block.shape[2]) for block in (orientation, place, contact)])


def body_vectors(scenes: Scenes) -> np.ndarray:
    """[people, 45]: each part's place and angle, as if the person stood unflipped at the origin, at depth 0."""
    people = scenes.people
    body = scenes.skeletons.copy()
    body[..., :2] = (body[..., :2] - body[:, :1, :2]) / (50 * scenes.scale[people, None, None])
    body[..., 2] = np.arctan2(np.sin(body[..., 2]), np.cos(body[..., 2]))
    body[scenes.flip[people]] *= np.array([-1, 1, -1], np.float32)
    return body.reshape(-1, body.shape[1] * 3)
