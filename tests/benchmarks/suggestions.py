"""How often a suggested edit really turns the answer, on the val split of `binvqa generate --held-out --seed SEED`.

    python -m tests.benchmarks.suggestions RUN --seed SEED [--scenes N] [--questions N] [--model M] [--errors]

The scenes are made again from the seed, with the rule behind each question. That rule, not a model, judges the edited
scene. A question without a suggestion counts as a failure.
"""

import argparse
import json
import math
import re
import time
from collections import defaultdict
from itertools import islice
from random import Random
from unittest import mock

import numpy as np
from scipy.stats import binomtest

from binvqa.datasets.generated import bodies, examples
from binvqa.datasets.generated.scene_json import scene_json
from binvqa.datasets.generated.world import Thing, World
from binvqa.datasets.library import LIBRARY, NAME_INDEX
from binvqa.drawing import instances
from binvqa.editor.suggest import Suggester

THIGHS = {"standing": (0, 0, 0), "sitting": (0, 1.45, 1.45), "running": (-0.3, 1.1, -0.4), "lying": (1.5, 0, 0)}
TOLERANCE = 0.55  # in radians, for the torso and each thigh; the generator's own noise is 0.1
KINDS = {
    "count": "two|three|more",
    "expression": "happy|sad|angry|surprised|cheerful|unhappy|furious|shocked",
    "pose": "|".join(bodies.POSES),
    "any or all": "any .* the|all",
    "facing": "facing|looking",
    "place": "near|close|next|far|left|right|above|below",
    "presence": "",
}


def tasks(recipe):
    """Each original yes/no question of val, with its world and its rule."""
    for image_id in range(recipe.scenes, recipe.scenes + recipe.scenes // 2):
        with mock.patch.object(examples, "_yes_no_rows", wraps=examples._yes_no_rows) as asked:
            rows = {row.question["question_id"]: row for row in examples.example(recipe, "val", image_id)}
        for *_, world, concept, question_id, _ in (call.args for call in asked.call_args_list):
            scene = json.loads(scene_json(world, image_id, recipe.full_size, Random(image_id)))
            yield rows[question_id].question["question"], scene, world, concept


def pose_of(person, about_waving):
    """The generator's name for a pose, from the file's joints; None if it is none of them."""
    sign, parts = -1 if person["flip"] else 1, instances.parts_of(person)
    torso = parts["Torso"][1]

    def turn(part):
        return math.remainder(sign * (parts[part][1] - torso), math.tau)

    if "Hair" in parts:
        raised = max(abs(turn("RightArmTop")), abs(turn("LeftArmTop"))) > math.pi / 2
        angles = sign * torso, turn("RightLegTop"), turn("LeftLegTop")
        fitting = [pose for pose, its in THIGHS.items() if np.abs(np.subtract(angles, its)).max() < TOLERANCE]
    else:  # a baby's legs are recorded at the feet, so they are judged by where those are
        raised = max(abs(turn("RightArm")), abs(turn("LeftArm"))) > math.pi / 2
        upright = complex(math.cos(torso), -math.sin(torso))
        feet = [(parts[leg][0] - parts["Torso"][0]) * upright for leg in ("RightLeg", "LeftLeg")]
        swings = [math.atan2(-sign * foot.real, foot.imag) for foot in feet]
        legs = "running" if swings[0] - swings[1] > 0.95 else "sitting" if min(swings) > 0.25 else "standing"
        fitting = ["lying" if abs(torso) > 1 else legs]
    if about_waving:
        return "waving" if raised else "not waving"
    return fitting[0] if len(fitting) == 1 else None


def world_of(scene, park, concept):
    things = []
    for item in instances.present(scene):
        clipart, variant = LIBRARY[NAME_INDEX[item["name"]]], item[instances.variants(item)[0]]
        pose = pose_of(item, concept.tuple[1] == "waving") if clipart.age else ""
        things.append(Thing(clipart, item["x"], item["y"], item["z"], item["flip"], variant, pose))
    return World(park, things)


def really_turned(question, scene, world, concept):
    """The answer is the other one, and all that the question takes for granted is still there, as often as before."""
    edited = world_of(scene, world.park, concept)
    granted = concept.nouns if concept.tuple[1] and concept.tuple[1] != "more than" else []
    if re.search(r"\bany\b", question) and granted:
        granted = granted[1:]
        if not edited.all(concept.nouns[0]):
            return concept.holds(world) and len(edited.all(granted[0])) == 1
    if any(len(edited.all(noun)) != len(world.all(noun)) for noun in granted):
        return False
    if concept.tuple[1].removesuffix(" down") in bodies.POSES and edited.all(concept.nouns[0])[0].pose is None:
        return False
    return concept.holds(edited) != concept.holds(world)


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("run")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--scenes", type=int, default=2000)
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--model")
    parser.add_argument("--errors", action="store_true")
    given = parser.parse_args()
    suggester, recipe = Suggester(given.run, given.model), examples.Recipe(given.scenes, given.seed, held_out=True)
    results, seconds = defaultdict(list), []
    for question, scene, world, concept in islice(tasks(recipe), given.questions):
        if concept.holds(world_of(scene, world.park, concept)) != concept.holds(world):
            print(f"The judge misreads the original of {question!r} in scene {scene['id']}")
        answer, started = "no" if concept.holds(world) else "yes", clocks()
        found = suggester.suggest(question, scene, answer)
        seconds.append(clocks() - started)
        turned = [really_turned(question, one.scene, world, concept) for one in found]
        kind = next(kind for kind, words in KINDS.items() if re.search(rf"\b({words})\b", question))
        for key in (kind, "all"):
            results[key].append((turned[:1] == [True], bool(found), sum(turned), len(found)))
        if given.errors and turned[:1] != [True]:
            print(scene["id"], question, answer, [(one.changes, round(one.probability, 2)) for one in found])
    print(suggester.model)
    for kind, rows in sorted(results.items()):
        first, offered, right, listed = np.sum(rows, 0).tolist()
        low, high = binomtest(first, len(rows)).proportion_ci(method="wilson")
        print(
            f"{kind:11} n={len(rows):<5} first turns it {first / len(rows):.1%} ({low:.1%}–{high:.1%}); "
            f"none offered {len(rows) - offered}; {right} of all {listed} suggestions turn it"
        )
    for clock, (median, high, most) in zip(("Wall", "CPU"), np.percentile(seconds, (50, 95, 100), 0).T, strict=True):
        print(f"{clock} seconds: median {median:.2f}, 95th percentile {high:.2f}, most {most:.2f}")


if __name__ == "__main__":
    main()
