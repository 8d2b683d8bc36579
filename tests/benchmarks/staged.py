"""The real VQA abstract questions, on generated scenes. No figure from here compares with a paper's.

A question that wholly matches the keyword table is "decided": its scene is staged to give the real answer. Any other
gets a random scene with the things that it mentions, drawn without a look at the answer. The distances, and what the
numbers of expressions and animal poses mean, are conventions of this file and of the generator.

    python -m tests.benchmarks.staged stage QUESTIONS DEST
    binvqa ablations --data DEST --output OUTPUT
    python -m tests.benchmarks.staged score DEST OUTPUT
"""

import argparse
import json
import math
import re
import zipfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import mean

import pyarrow.parquet as pq

from binvqa.datasets.generated import bodies
from binvqa.datasets.generated.archives import INFO, add_rows
from binvqa.datasets.generated.concepts import MOODS, plural
from binvqa.datasets.generated.examples import Row
from binvqa.datasets.generated.scene_json import scene_json
from binvqa.datasets.generated.world import Thing, World, anywhere, noun_of
from binvqa.datasets.library import DEPTHS, EXPRESSIONS, LIBRARY, depth_scale
from binvqa.datasets.set_writer import SetWriter
from binvqa.datasets.skeleton import PART

DECIDED = "decided.txt"  # a question id and its kind on each line

# Everyday words, and the library's labels, nouns, categories or sexes that they cover.
SYNONYMS = """person,people,human,anyone,anybody,someone,somebody,they = human; he = male; she = female
lady,ladies,women = woman; guy,gentleman,men = man; young man = teenage boy; young woman,young lady = teenage girl
old lady,older woman,older lady,elderly woman,grandma,grandmother = old woman; older man,elderly man,grandpa = old man
little girl,young girl = girl; little boy,young boy = boy; kid,child,children = boy,girl,baby; babies,toddler = baby
adult = man,woman; teenager,teen = teenage boy,teenage girl; pet = dog,cat; puppies = puppy; kitty = cat; bunny = rabbit
bird = bird,duck,eagle,hawk,owl; insect,bug = bee,butterfly; rodent = mouse,rat,squirrel,chipmunk; racoon = raccoon
sofa,loveseat = couch; carpet,area rug = rug; bucket = pail; television = tv; bicycle = bike; cushion = pillow
painting,portrait = picture; bookcase,shelf,shelves,book shelf = bookshelf; fire place,mantle,mantel = fireplace
picnic blanket = blanket; lake = pond; bbq,barbecue = grill; see saw,teeter totter = seesaw; sand box = sandbox
ottoman = footstool; shrub = bush; burger = hamburger; hot dog = hotdog; hive,bee hive = beehive; dog bed = pet bed
doll house = dollhouse; coatrack = coat rack; soda = soda can; chair = chair,dining chair; potted plant = plant
ball = baseball,football,soccer ball; toy = toy,building toy,doll,dollhouse; fruit = apple,watermelon
food = apple,bread,cheese,corn,hamburger,hotdog,marshmallow,meal,pie,ribs,sandwich,snack,steak,watermelon
furniture = bookshelf,chair,couch,desk,dining chair,footstool,stool,table"""


def _names():
    def covered(words):
        return [c for c in LIBRARY if {c.label, noun_of(c), c.category, c.sex} & set(words)]

    names = {word: covered([word]) for word in ["animal", *(c.label for c in LIBRARY), *map(noun_of, LIBRARY)]}
    for entry in re.split("; |\n", SYNONYMS):
        words, meant = entry.split(" = ")
        names |= dict.fromkeys(words.split(","), covered(meant.split(",")))
    plurals = {plural(word): names[word] for word in names if word not in ("he", "she")}
    irregular = {"people", "they", "ladies", "women", "men", "children", "babies", "puppies", "shelves"}
    return plurals | names, plurals.keys() - names.keys() | irregular


def _meanings(text):
    """From "a,b; c" comes {"a": "a", "b": "a", "c": "c"}."""
    return {word: group.split(",")[0] for group in text.split("; ") for word in group.split(",")}


def _any(words):
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


NAMES, PLURALS = _names()
NUMBERS = {word: n for n, name in enumerate(("one", "two", "three", "four", "five"), 1) for word in (name, str(n))}
FACES = _meanings("happy,smiling,laughing,cheerful; sad,unhappy,crying,upset; angry,mad; surprised,shocked,startled")
POSES = _meanings(
    "standing,standing up; sitting,sitting down,seated; lying,lying down,laying,laying down; running,jogging; waving"
)
ANIMAL_POSES = {"standing": 0, "sitting": 1, "lying": 2, "sleeping": 2, "asleep": 2, "running": 3, "flying": 3}
RELATIONS = _meanings(
    "near,next to,close to,beside,by; on,on top of; in,inside,inside of; under,underneath,beneath,below; above,over; "
    "holding,carrying; facing,looking at,watching,looking towards,staring at"
)
# Where P is from S, as ranges of x and y, when the relation holds.
OFFSETS = {
    "near": ((-110, 110), (-50, 50)),
    "on": ((-40, 40), (-60, -5)),
    "in": ((-30, 30), (-25, 15)),
    "under": ((-40, 40), (20, 90)),
    "above": ((-50, 50), (-130, -60)),
}
NOT_NEAR, APART = 230, 140  # pixels
BYSTANDER = 0.5  # the chance that something else stands in the relation, whatever the answer

_P = rf"(?:(?P<the>the|this|that|these|those) |(?:a|an|any|some) )?(?P<p>{_any(NAMES)})"
_S = rf"(?:(?:the|this|that|a|an|his|her) )?(?P<s>{_any(NAMES.keys() - {'they'})})"
_POSE, _THERE = rf"(?P<pose>{_any(POSES)})", "(?:is there|are there|do you see|can you see)"
_BOUND = "(?:(?P<bound>more than|less than|fewer than|at least|only|exactly|just) )?"
_WHERE = "(?: (?:in (?:the|this) (?:picture|scene|image|photo|room|park|living room|house)|here|pictured|shown))?"
TABLE = [
    ("presence", rf"{_THERE} {_P}(?: visible| present| in the sky)?"),
    ("presence", rf"(?:is|are) {_P} (?:visible|present)"),
    ("presence", r"is the (?P<p>sun|moon) (?:out|up|shining|in the sky)(?: today)?"),
    ("count", rf"{_THERE} {_BOUND}(?P<number>{_any(NUMBERS)}) {_P}"),
    ("expression", rf"(?:is|are|does|do) {_P} (?:look |seem |appear |appear to be )?(?P<face>{_any(FACES)})"),
    ("pose", rf"(?:is|are) {_P} {_POSE}"),
    ("animal pose", rf"(?:is|are) {_P} (?P<pose>{_any(POSES | ANIMAL_POSES)})"),
    ("relation", rf"(?:{_THERE}|is|are) {_P} (?:{_POSE} )?(?P<relation>{_any(RELATIONS)}) {_S}"),
]
PATTERNS = [(kind, re.compile(pattern + _WHERE)) for kind, pattern in TABLE]
MENTION = re.compile(rf"(?<!in the )(?<!in this )\b(?:picture|photo)\b|\b(?:{_any(NAMES.keys() - {'picture'})})\b")


def read(text):
    """The kind and parts of a question that a scene can decide, or None."""
    for kind, pattern in PATTERNS:
        if not (match := pattern.fullmatch(text)):
            continue
        parts = defaultdict(str, {name: value for name, value in match.groupdict().items() if value})
        cliparts, relation = NAMES[parts["p"]], RELATIONS.get(parts["relation"])
        people, animals = all(c.age for c in cliparts), any(c.poses for c in cliparts)
        parts["pose"] = POSES.get(parts["pose"], parts["pose"])
        if kind == "animal pose":
            fits = parts["pose"] in ANIMAL_POSES and any(c.poses > max(ANIMAL_POSES.values()) for c in cliparts)
        elif kind in ("expression", "pose") or relation == "holding":
            fits = people
        else:
            fits = relation != "facing" or people or animals
        if fits and not (relation == "in" and parts["s"] == "picture"):
            return relation or kind, parts
    return None


class Stage:
    def __init__(self, text, rng):
        mentioned = [word for word in dict.fromkeys(MENTION.findall(text)) if word in NAMES]
        indoor, park = (sum(any(getattr(c, at) for c in NAMES[w]) for w in mentioned) for at in ("indoor", "park"))
        indoor += bool(re.search(r"\b(room|floor|wall|house|curtains?)\b", text))
        park += bool(re.search(r"\b(park|grass|sky|picnic)\b", text))
        self.rng, self.world = rng, World.random(rng)
        while park != indoor and self.world.park != (park > indoor):
            self.world = World.random(rng)
        for word in mentioned:
            while len(self.all(word)) < (2 if word in PLURALS else 1):
                self.add(NAMES[word])

    def all(self, word):
        return [thing for thing in self.world.things if thing.clipart in NAMES[word]]

    def clear(self, word):
        self.world.things = [thing for thing in self.world.things if thing.clipart not in NAMES[word]]

    def add(self, cliparts):
        rng = self.rng
        clipart = rng.choice([c for c in cliparts if (c.park if self.world.park else c.indoor)] or cliparts)
        variant = rng.randrange(EXPRESSIONS if clipart.age else clipart.poses or clipart.types)
        thing = Thing(clipart, *anywhere(rng), rng.randrange(DEPTHS), rng.randrange(2), variant)
        if clipart.age:
            thing.strike(rng.choice(list(bodies.POSES)), rng)
        self.world.things.append(thing)
        return thing

    def decide(self, kind, parts, yes):
        rng, p = self.rng, parts["p"]
        self.clear(p)
        if kind in ("presence", "count"):
            for _ in range(self.count(parts, yes)):
                self.add(NAMES[p])
            return
        cliparts, other = NAMES[p], None
        if kind == "animal pose":
            cliparts = [c for c in cliparts if c.poses > max(ANIMAL_POSES.values())]
        if parts["s"]:
            self.clear(parts["s"])
            other = self.add(NAMES[parts["s"]])
            other.x, other.y = rng.randint(120, 580), rng.randint(140, 300)
            bystanders = [thing for thing in self.world.things if thing is not other]
            if kind in OFFSETS and bystanders and rng.random() < BYSTANDER:
                self.place(rng.choice(bystanders), kind, other, True)
        if parts["the"] or p in ("he", "she", "they"):  # each of them
            truths = [yes] * (rng.choice((2, 2, 3)) if p in PLURALS else 1)
        else:  # any of them
            truths = [True] * (yes * (2 if p in PLURALS else 1)) + [False] * rng.choice((0, 1, 1, 2))
        for truth in truths:
            self.make(self.add(cliparts), kind, parts, other, truth)

    def count(self, parts, yes):
        if not parts["number"]:
            return self.rng.choice((2, 2, 3, 4) if parts["p"] in PLURALS else (1, 1, 1, 2)) if yes else 0
        asked = NUMBERS[parts["number"]]

        def fits(n):
            bounds = {"more than": n > asked, "at least": n >= asked, "less than": n < asked, "fewer than": n < asked}
            return bounds.get(parts["bound"], n == asked)

        return self.rng.choice([n for n in range(max(0, asked - 2), asked + 3) if fits(n) == yes])

    def make(self, thing, kind, parts, other, yes):
        rng, pose = self.rng, parts["pose"]
        if kind == "expression":
            faces = MOODS[FACES[parts["face"]]]
            thing.variant = rng.choice([face for face in range(1, EXPRESSIONS) if (face in faces) == yes])
        elif not other:
            self.pose(thing, pose, yes)
        else:
            # "Sitting on the bench" is mostly false for the place, and now and then for the pose alone.
            wrong_pose = bool(pose and thing.clipart.age) and not yes and rng.random() < 0.2
            if pose and (yes or wrong_pose or rng.random() < 0.5):
                self.pose(thing, pose, not wrong_pose)
            self.place(thing, kind, other, yes or wrong_pose)

    def pose(self, thing, pose, yes):
        if thing.clipart.age:
            others = [other for other in bodies.POSES if other != pose and (pose, other) != ("standing", "waving")]
            thing.strike(pose if yes else self.rng.choice(others), self.rng)
        elif thing.clipart.poses > max(ANIMAL_POSES.values()) and pose in ANIMAL_POSES:
            thing.variant = self.rng.choice([n for n in range(thing.clipart.poses) if (n == ANIMAL_POSES[pose]) == yes])

    def place(self, thing, relation, other, yes):
        rng = self.rng
        if relation == "facing":
            while abs(thing.x - other.x) < 50:
                thing.x, thing.y = anywhere(rng)
            thing.flip = int((other.x > thing.x) == yes)
        elif not yes:
            gap = NOT_NEAR if relation == "near" else APART
            side = {"under": 1, "above": -1}.get(relation, 0)
            while thing.distance(other) < gap or (side * (thing.y - other.y) > 0 and abs(thing.x - other.x) < gap):
                thing.x, thing.y = anywhere(rng)
        elif relation == "holding":
            scale = float(depth_scale(self.world.park, thing.z))
            joints = bodies.joints(thing.angles, thing.clipart.age, thing.flip, scale)
            hand = joints[PART[rng.choice(("LeftHand", "RightHand"))]][0] + complex(rng.gauss(0, 6), rng.gauss(0, 6))
            thing.x, thing.y = round(other.x - hand.real), round(other.y - hand.imag)
        else:
            across, down = OFFSETS[relation]
            thing.x, thing.y = other.x + rng.randint(*across), other.y + rng.randint(*down)


def _records(folder, kind, split):
    with zipfile.ZipFile(folder / f"{kind.title()}_{split.title()}_abstract_v002.zip") as archive:
        return json.loads(archive.read(next(name for name in archive.namelist() if "Multiple" not in name)))[kind]


def stage(questions, dest):
    if dest.exists() and any(dest.iterdir()):
        raise SystemExit(f"{dest}: not empty")
    dest.mkdir(parents=True, exist_ok=True)
    decided = {}
    for split in ("train", "val"):
        writer, kinds = SetWriter(dest, split, INFO, balanced=False, files=ExitStack()), Counter()
        texts = {row["question_id"]: row["question"] for row in _records(questions, "questions", split)}
        for annotation in _records(questions, "annotations", split):
            if annotation["answer_type"] != "yes/no":
                continue
            real_id, answer = annotation["question_id"], annotation["multiple_choice_answer"]
            key = {"image_id": real_id, "question_id": 10 * real_id}  # a scene for each question
            text, rng = " ".join(re.findall(r"[a-z0-9]+", texts[real_id].lower())), Random(real_id)
            scene, kind = Stage(text, rng), "other"
            if answer in ("yes", "no") and (found := read(text)):
                scene.decide(*found, answer == "yes")
                decided[key["question_id"]] = kind = found[0]
            kinds[kind] += 1
            rng.shuffle(scene.world.things)  # the order must not tell which things were staged
            row = Row(scene.world, key | {"question": texts[real_id]}, annotation | key)
            add_rows(writer, [row], {real_id: scene_json(scene.world, real_id, False, rng)})
        writer.close()
        print(f"{split}: " + ", ".join(f"{kind} {count:,}" for kind, count in kinds.most_common()))
    (dest / DECIDED).write_text("".join(f"{id_}\t{kind}\n" for id_, kind in decided.items()))


def score(dest, output, by_kind):
    decided = dict(line.split("\t") for line in (dest / DECIDED).read_text().splitlines())
    truth = {row["question_id"]: row["multiple_choice_answer"] for row in _records(dest, "annotations", "val")}
    run = output / json.loads((output / "latest.json").read_text())["run"]
    right = defaultdict(lambda: defaultdict(list))
    for row in pq.read_table(run / "predictions.parquet").to_pylist():
        if row["test"] == "unbalanced":
            kind = decided.get(str(row["question_id"]))
            for part in ("all", "decided", kind) if kind else ("all", "other"):
                right[f"{row['model']} {row['variant']}"][part].append(row["answer"] == truth[int(row["question_id"])])
    print("Real val questions on generated scenes: exact match, %, over all seeds")
    columns = ["decided", "other", "all", *(sorted(set(decided.values())) if by_kind else ())]
    print(" " * 28 + "".join(f"{column:>12}" for column in columns))
    for model, parts in right.items():
        print(f"{model:28}" + "".join(f"{100 * mean(parts[column] or [math.nan]):12.1f}" for column in columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function, folders in ((stage, ("questions", "dest")), (score, ("dest", "output"))):
        command = commands.add_parser(function.__name__)
        command.set_defaults(function=function)
        for folder in folders:
            command.add_argument(folder, type=Path)
    commands.choices["score"].add_argument("--by-kind", action="store_true")
    arguments = vars(parser.parse_args())
    arguments.pop("function")(**arguments)
