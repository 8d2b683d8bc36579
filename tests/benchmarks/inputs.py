"""The benchmarks' data, made once in the work folder."""

import io
import json
import zipfile
from random import Random

import numpy as np
from PIL import Image

from binvqa.datasets.entries import list_entries
from binvqa.datasets.generated.archives import generate_into
from binvqa.datasets.generated.examples import Recipe
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.vqa.catalog import pictures, survey
from binvqa.datasets.readers.vqa.questions import read_parts
from binvqa.storage import locate


def _parts(folder, photos):
    entries = list_entries(locate(folder), Problems())
    return read_parts(survey(entries, Problems()), Problems(), photos)[0], entries


def real_texts(folder):
    """The questions of the original scenes, with their repeats."""
    parts = _parts(folder, False)[0]
    return tuple(
        text for part, rows in parts.items() if part.set == "unbalanced" for text in rows["question"].to_pylist()
    )


def scenes(work, count, texts=(), full_size=True):
    """`count` scenes split as the official 50,000 are, with the official shares of yes/no and balanced questions."""
    folder = work / f"scenes-{count}-{len(texts)}-{full_size}"
    if not folder.exists():
        train = count * 2 // 5
        # Twice the rows that the real texts fill would repeat each exactly; a suffix keeps their variety growing.
        varied = texts + tuple(text.rstrip("?") + " now?" for text in texts)
        shares = {"yes_no_share": 0.41, "balanced_share": 0.48}
        generate_into(locate(folder), Recipe(train, 1, train, full_size=full_size, texts=varied, **shares))
    return folder


def photos(work, source, count):
    """`count` photos for each split with their questions: from a COCO folder, else smooth noise."""
    folder = work / f"photos-{count}-{bool(source)}"
    if folder.exists():
        return folder
    folder.mkdir()
    for split in ("train", "val"):
        rows, files = _real_photos(source, split, count) if source else _noise_photos(split, count)
        header = {"data_type": "mscoco", "data_subtype": f"{split}2014"}
        labels = [row | {"answer_type": "yes/no", "multiple_choice_answer": "yes"} for row in rows]
        (folder / f"{split}_questions.json").write_text(json.dumps(header | {"questions": rows}))
        (folder / f"{split}_annotations.json").write_text(json.dumps(header | {"annotations": labels}))
        with zipfile.ZipFile(folder / f"{split}2014.zip", "w") as archive:
            for image_id, content in files.items():
                archive.writestr(f"{split}2014/COCO_{split}2014_{image_id:012}.jpg", content)
    return folder


def _real_photos(source, split, count):
    parts, entries = _parts(source, True)
    rows = parts["coco", split].select(["question_id", "image_id", "question"]).to_pylist()
    chosen = set(Random(0).sample(sorted({row["image_id"] for row in rows}), count))
    files = {i.image_id: i.entry.read() for i in pictures(entries) if i.image_id in chosen and i.split == split}
    return [row for row in rows if row["image_id"] in chosen], files


def _noise_photos(split, count):
    files = {}
    for image_id in range(1 + count * (split == "val"), 1 + count * (1 + (split == "val"))):
        noise, file = np.random.default_rng(image_id).integers(256, size=(6, 8, 3), dtype=np.uint8), io.BytesIO()
        Image.fromarray(noise).resize((640, 480), Image.Resampling.BICUBIC).save(file, "JPEG")
        files[image_id] = file.getvalue()
    texts = ("Is there a red ball?", "Is the sky blue?", "Is this a green field?")
    return [
        {"question_id": 10 * i + k, "image_id": i, "question": q} for i in files for k, q in enumerate(texts)
    ], files


def scoring_files(work, count):
    rng, answers = Random(0), ["yes", "no", "2", "red", "a dog", "on the table", "Tennis.", "don't know"]
    annotations = [
        {
            "question_id": id_,
            "image_id": id_,
            "question_type": "is the",
            "answer_type": "other",
            "multiple_choice_answer": "yes",
        }
        | {"answers": [{"answer": rng.choice(answers), "answer_confidence": "yes", "answer_id": k} for k in range(10)]}
        for id_ in range(count)
    ]
    files = work / f"annotations-{count}.json", work / f"results-{count}.json"
    files[0].write_text(json.dumps({"data_subtype": "val2014", "annotations": annotations}))
    files[1].write_text(json.dumps([{"question_id": id_, "answer": rng.choice(answers)} for id_ in range(count)]))
    return files
