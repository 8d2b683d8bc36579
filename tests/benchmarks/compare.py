"""Times `binvqa compare` on generated tables of growing size: python -m tests.benchmarks.compare [QUESTIONS...]"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import binvqa

SIZES, MODELS, CATEGORIES, QUESTIONS_AN_IMAGE, WORDS = (1_000, 20_000, 200_000), 2, 20, 5, 2000


def write(folder, count):
    """Nearly every question is distinct, and each model answers in sentences, as LLaVA saves them."""
    rng, truth, answers = random.Random(0), [], [[] for _ in range(MODELS)]
    for number in range(count):
        thing, place = rng.randrange(WORDS), rng.randrange(WORDS)
        row = {
            "question_id": number,
            "text": f"Is there a w{thing} on the w{place}?",
            "label": rng.choice(["yes", "no"]),
        }
        truth.append(row | {"image": f"{number // QUESTIONS_AN_IMAGE}.jpg", "category": f"c{thing % CATEGORIES}"})
        for lines in answers:
            text = rng.choice([f"Yes, there is a w{thing}.", f"There is no w{thing} on the w{place}."])
            lines.append({"question_id": number, "prompt": row["text"], "text": text})
    files = {folder / "truth.jsonl": truth} | {folder / f"model{n}.jsonl": lines for n, lines in enumerate(answers)}
    for path, rows in files.items():
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return list(files)


def time_compare(counts=SIZES):
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            before = os.times().children_user
            timed = binvqa("compare", "--data", *write(Path(folder), count), "--output", f"{folder}/report")
            print(f"compare, {count:,} questions: {timed}, {os.times().children_user - before:.1f} s of CPU")


if __name__ == "__main__":
    time_compare(list(map(int, sys.argv[1:])) or SIZES)
