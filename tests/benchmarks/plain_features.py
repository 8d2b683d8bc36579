"""The paper's features one row at a time, written from their description and sharing no code with binvqa.scenes.

It is both the benchmark's peer and the tests' check that the fast features are right.
"""

import math
from collections import Counter

import numpy as np

from binvqa.datasets.library import AGES, CATEGORIES, LIBRARY, SEXES, SKINS

CLIPART = {clipart.name: clipart for clipart in LIBRARY}
NAMES = {name: number for number, name in enumerate(CLIPART)}
INSTANCES = {key: n for n, key in enumerate((c.name, kind) for c in LIBRARY for kind in range(c.types))}
ARM, LEG = ("ArmTop", "ArmBottom", "Hand"), ("LegTop", "LegBottom", "Foot")
LIMBS = (("Left", ARM), ("Right", ARM), ("Right", LEG), ("Left", LEG))
ORDER = ["Torso", "Head", "Hair", *(side + part for limb in (LEG, ARM) for side in ("Right", "Left") for part in limb)]


def present_objects(file):
    scene = file["scene"]
    park = scene["sceneType"].startswith("Park")
    objects = [i for available in scene["availableObject"] for i in available["instance"] if i["present"]]
    return [item | {"park": park, "scale": (0.9 if park else 0.95) ** item["z"]} for item in objects]


def joints_of(person):
    """Pixels and angles, by adult part."""
    scale, index = person["globalScale"] * person["scale"], person["partIdxList"]
    at = {part: scale * np.array([person["deformableX"][i], person["deformableY"][i]]) for part, i in index.items()}
    angle = {part: person["deformableGlobalRot"][i] for part, i in index.items()}
    if "Hair" not in at:
        hip = 1.25 * at["Torso"] - 0.25 * at["Head"]
        at["Hair"], at["Head"], angle["Hair"] = at["Head"], (at["Torso"] + at["Head"]) / 2, angle["Head"]
        for side in ("Left", "Right"):
            ankle, shoulder = at[side + "Leg"], at[side + "Arm"]
            at |= {side + "LegTop": hip, side + "LegBottom": (hip + ankle) / 2, side + "Foot": ankle}
            at |= {side + "ArmTop": shoulder, side + "ArmBottom": (shoulder + at[side + "Hand"]) / 2}
            angle |= {side + part: angle[side + "Leg"] for part in LEG}
            angle |= {side + part: angle[side + "Arm"] for part in ARM[:2]}
    return at, angle


def pose(person):
    at, _ = joints_of(person)
    side_of = {"Left": "Right", "Right": "Left"} if person["flip"] else {"Left": "Left", "Right": "Right"}
    limbs = [[at[side_of[side] + part] for part in limb] for side, limb in LIMBS]
    centre = np.mean([limb[0] for limb in limbs], 0)
    unit = np.linalg.norm(at["Hair"] - centre)
    up = (at["Hair"] - centre) / unit
    orientation, place, contact = [], [], []
    for (side, _), (top, middle, end) in zip(LIMBS, limbs, strict=True):
        trunk = at[side_of[side] + "LegTop"] - at[side_of[side] + "ArmTop"]
        for reference, segment in ((trunk, middle - top), (middle - top, end - middle)):
            turn = (math.atan2(segment[1], segment[0]) - math.atan2(reference[1], reference[0])) / (2 * math.pi)
            low, share = divmod(round(turn, 5) % 1 * 11.999, 1)
            bins = np.zeros(12)
            bins[int(low)], bins[(int(low) + 1) % 12] = 1 - share, share
            orientation += list(bins)
        for joint in (middle, end):
            offset = (joint - centre) / unit
            sideways, along = (offset[0] * up[1] - offset[1] * up[0]) / 2, offset @ up
            place += [math.exp(-(sideways**2 + (along - y) ** 2) / 0.5) for y in (0, 1, -1)]
            others = [at["Hair"], *(other for limb in limbs for other in limb)]
            contact += [math.exp(-((np.linalg.norm(joint - other) / unit) ** 2) / 0.2) for other in others]
    return orientation + place + contact


def body(person):
    at, angle = joints_of(person)
    mirror, vector = -1 if person["flip"] else 1, []
    for part in ORDER:
        x, y = (at[part] - at["Torso"]) / (50 * person["scale"])
        vector += [mirror * x, y, mirror * math.remainder(angle[part], 2 * math.pi)]
    return np.array(vector)


def posteriors(mixture, point):
    means, variances, weights = mixture
    normal = np.exp(-((point - means) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)
    density = weights * normal.prod(1) + 1e-20
    return density / density.sum()


def one_hot(index, size):
    vector = np.zeros(size)
    if index is not None:
        vector[index] = 1
    return vector


def identity(item):
    category = one_hot(CATEGORIES.index(CLIPART[item["name"]].category), 4)
    return np.concatenate([category, one_hot(INSTANCES[item["name"], item.get("typeID", 0)], 254)])


def object_features(item, locations):
    if item is None:
        return np.zeros(563)
    clipart, location, human = CLIPART[item["name"]], np.zeros((5, 9)), np.zeros(244)
    location[item["z"]] = posteriors(locations[item["z"]], np.array([item["x"], item["y"]]))
    if clipart.category == "human":
        traits = [
            one_hot(AGES.index(clipart.age), 5),
            one_hot(SEXES.index(clipart.sex), 2),
            one_hot(SKINS.index(clipart.skin), 3),
        ]
        human = np.concatenate([one_hot(item["expressionID"], 10), *traits, pose(item)])
    parts = [
        identity(item),
        [item["flip"]],
        one_hot(item["z"], 5),
        location.ravel(),
        human,
        one_hot(item.get("poseID"), 10),
    ]
    return np.concatenate(parts)


def offset(first, second, scale):
    return np.array([(first["x"] - second["x"]) * (-1 if first["flip"] else 1), first["y"] - second["y"]]) / scale


def attended(objects, primary, secondary, locations, relative):
    both = np.zeros(48)
    if primary and secondary:
        ways = (primary, secondary), (secondary, primary)
        both = np.concatenate([posteriors(relative, offset(a, b, a["scale"])) for a, b in ways])
    scene = np.max([identity(item) for item in objects], 0)
    return np.concatenate([object_features(primary, locations), object_features(secondary, locations), both, scene])


def holistic(objects, poses):
    features = np.zeros((5, 165))
    for item in objects:
        columns = [NAMES[item["name"]]]
        if "expressionID" in item:
            columns += [149 + item["expressionID"]] * (item["expressionID"] > 0)
            columns.append(158 + np.linalg.norm(poses - body(item), axis=1).argmin())
        for region in (0, 1 + (item["x"] >= 350) + 2 * (item["y"] >= 200)):
            features[region, columns] += 1
    return features.ravel()


def mutual_information(rows):
    """`rows` are (phrases, names). Returns the full 2 x 2 sum by phrase and name."""
    said = Counter(phrase for phrases, _ in rows for phrase in phrases)
    shown = Counter(name for _, names in rows for name in names)
    together = Counter((phrase, name) for phrases, names in rows for phrase in phrases for name in names)
    n, table = len(rows), {}
    for phrase, a in said.items():
        for name in NAMES if a >= 2 else ():
            b, both = shown[name], together[phrase, name]
            cells = (both, a, b), (a - both, a, n - b), (b - both, n - a, b), (n - a - b + both, n - a, n - b)
            table[phrase, name] = sum(c / n * math.log(c * n / (x * y)) for c, x, y in cells if c)
    return table
