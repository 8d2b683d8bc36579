"""Small tables and scene graphs with known answers."""

import csv
import json
from random import Random

NAMES, COLOURS = ("cube", "ball", "cone", "rabbit"), ("red", "green")


def thing(name, x=0, y=0, *attributes, **others):
    return {"name": name, "x": x, "y": y, "w": 20, "h": 10, "attributes": list(attributes)} | others


def graph(*things):
    return {"width": 400, "height": 100, "objects": {f"o{number}": item for number, item in enumerate(things)}}


def world(groups, names=NAMES):
    """Rows and scenes. A group asks for one name in a scene that has it and in one that does not."""
    rng, rows, scenes = Random(0), [], {}
    for group in range(groups):
        asked, other, *both = rng.sample(names, 3)
        for answer, shown in (("yes", [asked, *both]), ("no", [other, *both])):
            id_ = f"{group}-{answer}"
            scenes[f"s{id_}"] = graph(
                *(thing(n, rng.randrange(380), rng.randrange(90), rng.choice(COLOURS)) for n in shown)
            )
            split = ("train", "train", "train", "dev", "test")[group % 5]
            row = {"question_id": f"q{id_}", "question": f"Is there a {asked}?", "answer": answer, "image": f"s{id_}"}
            rows.append(row | {"group": f"g{group}", "split": split})
    return rows, scenes


def write_table(file, rows, **dialect):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="") as opened:
        writer = csv.DictWriter(opened, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def write_world(folder, rows, scenes):
    write_table(folder / "questions.csv", rows)
    (folder / "scenes.json").write_text(json.dumps(scenes))
    return folder


def nlvr_lines(groups, first=0):
    """As published, the identifier's second part gives the label away. Four groups share a directory."""
    rng = Random(first)
    for group in range(first, first + groups):
        for place, (label, colour) in enumerate((("true", "#0099ff"), ("false", "Black"))):
            shape = {
                "type": "circle",
                "color": colour,
                "size": 30,
                "x_loc": rng.randrange(70),
                "y_loc": rng.randrange(70),
            }
            line = {"sentence": "There is a blue circle", "label": label, "identifier": f"{group}-{place}"}
            yield line | {"directory": str(group // 4), "structured_rep": [[], [shape], []]}


def write_lines(file, lines):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
