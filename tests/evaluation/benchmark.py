"""A small benchmark in POPE's shape, and a model whose figures are known by construction."""

import json

import pytest

import binvqa
from binvqa.errors import BinvqaError

THINGS = ("dog", "cat", "car", "bus", "cup", "kite")


def questions(shift=0, images=20):
    """Six questions an image. The first three things, counted from `shift`, are always there."""
    return [
        {
            "question_id": 6 * image + number + 1,
            "image": f"COCO_val2014_{image + 1:012}.jpg",
            "text": f"Is there a {THINGS[(number + shift) % 6]} in the image?",
            "label": "yes" if number < 3 else "no",
        }
        for image in range(images)
        for number in range(6)
    ]


def says_yes(row):
    """Misses one yes in three, and is otherwise right: accuracy 5/6, precision 1, recall 2/3."""
    return row["label"] == "yes" and row["question_id"] % 6 != 1


def word(row):
    return "Yes" if says_yes(row) else "No"


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def figure(compared, metric="exact_match", test="all", model=None):
    return round(compared.findings.row(model or compared.findings.models[0], test, metric).mean, 2)


def refusal(*arguments, **options):
    with pytest.raises(BinvqaError) as refused:
        binvqa.compare(*arguments, **options)
    return str(refused.value)
