"""Questions in everyday words about four generated scenes of the demo's val split.

    python -m tests.benchmarks.everyday RUN [--model M] [--held-out] [--errors]

The questions in everyday.json are model-written and model-labelled. Each answer was checked by program against the
scene's data, with wide margins: near is under 95 pixels, and not near is over 220. Three scenes are for tuning. The
fourth is held out: score it once a model is finished. A question that the model refuses counts as wrong, but not sure.
"""

import argparse
import json
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import mean

import binvqa
from binvqa.datasets.generated.examples import Recipe, example
from binvqa.datasets.generated.scene_json import scene_json
from binvqa.errors import BinvqaError

DEMO, SURE = Recipe(2000), 0.9


def regenerate(image_id):
    return example(DEMO, "val", image_id)[0].world


def checksum(world):
    return zlib.crc32(repr([(t.clipart.name, t.x, t.y, t.flip, t.variant, t.pose) for t in world.things]).encode())


def answers(model, scene):
    """Each question's topic, text and true answer, with the model's answer and its probability."""
    image_id = scene["image_id"]
    world = regenerate(image_id)
    if checksum(world) != scene["checksum"]:
        raise SystemExit(f"The generator no longer makes the scene {image_id} that the questions are about.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "scene.json"
        file.write_bytes(scene_json(world, image_id, False, Random(image_id)))
        for topic, question, truth in scene["questions"]:
            try:
                said = model.ask(file, question)
            except BinvqaError:
                yield topic, question, truth, "refused", 0.0
            else:
                yield topic, question, truth, said.answer, said.probability


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("--model")
    parser.add_argument("--held-out", action="store_true", help="score the held-out scene, not the tuning ones")
    parser.add_argument("--errors", action="store_true", help="list the wrong answers, and score each topic")
    arguments = parser.parse_args()
    model, use = binvqa.load(arguments.run, arguments.model), "held out" if arguments.held_out else "tuning"
    marks = defaultdict(list)
    for scene in json.loads(Path(__file__).with_suffix(".json").read_text())["scenes"]:
        if scene["use"] != use:
            continue
        for topic, question, truth, answer, probability in answers(model, scene):
            right = answer == truth
            for part in (use, topic) if arguments.errors else (use,):
                marks[part].append((right, not right and probability >= SURE, answer == "refused"))
            if arguments.errors and not right:
                print(f"scene {scene['image_id']}: {answer:7} {probability:.2f}, should be {truth:3}  {question}")
    print("Generated scenes, model-labelled questions")
    for part, rows in marks.items():
        right, sure, refused = map(mean, zip(*rows, strict=True))
        print(f"{part:16} n = {len(rows):3}: {right:6.1%} right, {sure:5.1%} wrong and sure, {refused:5.1%} refused")


if __name__ == "__main__":
    main()
