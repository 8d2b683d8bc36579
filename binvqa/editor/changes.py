"""How an edited scene differs from its original, in words."""

import math
import re

from binvqa.drawing import instances
from binvqa.drawing.instances import Instance
from binvqa.drawing.postures import angles_of
from binvqa.editor.actions import limbs

_LEAST_TURN = math.radians(1)
_LIMBS_NAMED = 2  # more are a change of posture
_LOOKS = {"expressionID": "expression", "poseID": "pose", "typeID": "type"}


def look_name(item: Instance) -> str:
    return _LOOKS[instances.variants(item)[0]]


def limb_name(part: str) -> str:
    """LeftArmTop gives "left arm"."""
    return " ".join(re.findall("[A-Z][a-z]+", part)[:2]).lower()


def list_changes(original: list[Instance], edited: list[Instance]) -> list[str]:
    """An object is known by its name and its copy's number."""
    before, after = (
        {(item["name"], str(item["instanceID"])): item for item in objects} for objects in (original, edited)
    )
    changes = [f"Removed the {instances.label(item)}" for key, item in before.items() if key not in after]
    for key, item in after.items():
        changes += _differences(before[key], item) if key in before else [f"Added the {instances.label(item)}"]
    return changes


def _differences(old: Instance, new: Instance) -> list[str]:
    it, found = f"the {instances.label(new)}", []
    if distance := round(math.hypot(new["x"] - old["x"], new["y"] - old["y"])):
        found.append(f"Moved {it} by {distance} px")
    if new["z"] != old["z"]:
        found.append(f"Made {it} {'smaller' if new['z'] > old['z'] else 'larger'}")
    if new["flip"] != old["flip"]:
        found.append(f"Flipped {it}")
    key, count = instances.variants(new)
    if count > 1 and new[key] != old[key]:
        found.append(f"Changed {it}'s {look_name(new)}")
    if instances.is_person(new):
        before, after = angles_of(old), angles_of(new)
        turned = [p for p in limbs(new) if abs(math.remainder(after[p] - before[p], math.tau)) >= _LEAST_TURN]
        names = list(dict.fromkeys(map(limb_name, turned)))
        if len(names) > _LIMBS_NAMED:
            found.append(f"Changed {it}'s posture")
        elif names:
            found.append(f"Turned {it}'s {' and '.join(names)}")
    return found
