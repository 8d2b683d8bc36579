"""NLVR's train and dev (Suhr et al. 2017, CC BY 4.0) as a user's own data, about a world with other names.

    python -m tests.benchmarks.renamed NLVR DEST [--nonsense]

Every shape, colour and container word is renamed in the sentences and in the scene graphs. A model that learns its
words from the data should score as it does on NLVR. As there, "tower" and "block" occur only in the sentences. A group
is the identifier's first part. NLVR's `directory` is dropped, so validation may share near-copies of scenes with
training: compare the scores on dev. The test split is never read.
"""

import argparse
import csv
import json
import re
from pathlib import Path
from random import Random

# NLVR's word: another English word, an invented one, and the misspellings in the sentences.
WORDS = {
    "circle": ("lemon", "dax", "cirlce ciircle circ"),
    "square": ("candle", "wug", "sqaure squere"),
    "triangle": ("feather", "blicket", "traingle trianlge"),
    "rectangle": ("lantern", "gorp", ""),
    "block": ("brick", "toma", "blick bloxk blcck"),
    "tower": ("column", "fendle", ""),
    "box": ("tray", "zorb", "bow"),
    "black": ("red", "mipen", "bkack"),
    "blue": ("green", "tufa", "ble"),
    "yellow": ("purple", "koba", "yelllow yelloe yelow"),
    "grey": ("brown", "snarp", "gray"),
}
RUN_TOGETHER = {"ablue": "a blue", "abox": "a box"}
COLOURS = {"Black": "black", "#0099ff": "blue", "Yellow": "yellow"}
SIZES = {10: "small", 20: "medium", 30: "large"}
BOX, GAP = 100, 50  # pixels


def _plural(word):
    return word + ("es" if word.endswith("x") else "s")


def new_names(nonsense):
    """A misspelt word stays misspelt: two letters of its new name change places."""
    names = {}
    for word, (english, invented, misspellings) in WORDS.items():
        new = invented if nonsense else english
        typo = new[0] + new[2] + new[1] + new[3:]
        for old, renamed in {word: new, **dict.fromkeys(misspellings.split(), typo)}.items():
            names |= {old: renamed, _plural(old): _plural(renamed)}
    return names


def rename(sentence, names):
    def replace(match):
        word = match[0].lower()
        new = " ".join(names.get(part, part) for part in RUN_TOGETHER.get(word, word).split())
        if new == word:
            return match[0]
        return new.capitalize() if match[0][0].isupper() else new

    return re.sub("[A-Za-z]+", replace, sentence)


def graph(boxes, names):
    objects = {}

    def add(name, x, y, size, attributes, container=None):
        relations = [{"name": "in", "object": container}] if container else []
        id_, place = str(len(objects)), {"x": x, "y": y, "w": size, "h": size}
        objects[id_] = {"name": names[name], **place, "attributes": attributes, "relations": relations}
        return id_

    for index, items in enumerate(boxes):
        left = index * (BOX + GAP)
        box = add("box", left, 0, BOX, [names["grey"]])
        for item in items:
            attributes = [names[COLOURS[item["color"]]], SIZES[item["size"]]]
            add(item["type"], left + item["x_loc"], item["y_loc"], item["size"], attributes, box)
    return {"width": len(boxes) * (BOX + GAP) - GAP, "height": BOX, "objects": objects}


def write(nlvr, dest, nonsense):
    if dest.exists() and any(dest.iterdir()):
        raise SystemExit(f"{dest}: not empty")
    dest.mkdir(parents=True, exist_ok=True)
    names, scenes = new_names(nonsense), {}
    for split in ("train", "dev"):
        rows = list(map(json.loads, (nlvr / split / f"{split}.json").read_text().splitlines()))
        Random(0).shuffle(rows)  # NLVR's identifiers give the label away, so neither they nor their order are kept
        with (dest / f"{split}.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["question", "answer", "image", "group"])
            for row in rows:
                image, group = f"scene-{len(scenes)}", f"{split}-{row['identifier'].split('-')[0]}"
                scenes[image] = graph(row["structured_rep"], names)
                table.writerow([rename(row["sentence"], names), row["label"], image, group])
        print(f"{split}: {len(rows):,} rows")
    (dest / "scenes.json").write_text(json.dumps(scenes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nlvr", type=Path)
    parser.add_argument("dest", type=Path)
    parser.add_argument("--nonsense", action="store_true", help="use invented words, which no word vectors know")
    write(**vars(parser.parse_args()))
