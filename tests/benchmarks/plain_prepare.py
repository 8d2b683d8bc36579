"""Preparation as a plain script: one process, zipfile and json, the parser called for each row, features row by row."""

import json
import time
import zipfile
from collections import Counter
from contextlib import contextmanager

import numpy as np
from sklearn.cluster import KMeans

from binvqa.language.tuples import extract_tuples
from tests.benchmarks import plain_features as features


def _index(archive, key):
    with zipfile.ZipFile(archive) as opened:
        return json.loads(opened.read(opened.namelist()[0]))[key]


def _mixture(points, count):
    points = np.array(points[:10_000], float)
    labels = KMeans(count, n_init=5, random_state=0).fit_predict(points)
    groups = [points[labels == label] for label in range(count)]
    return [np.array([f(group) for group in groups]) for f in (lambda g: g.mean(0), lambda g: 2 * g.var(0) + 1, len)]


def _fit(rows):
    scenes = list({row["image_id"]: row["objects"] for row in rows}.values())
    objects = [item for scene in scenes for item in scene]
    information = {}
    for park in (False, True):
        yes = [row for row in rows if row["multiple_choice_answer"] == "yes" and row["objects"][0]["park"] == park]
        counted = [
            ({row["tuple"].primary, row["tuple"].secondary} - {""}, {o["name"] for o in row["objects"]}) for row in yes
        ]
        information[park] = features.mutual_information(counted)
    locations = [_mixture([(o["x"], o["y"]) for o in objects if o["z"] == z], 9) for z in range(5)]
    offsets = [
        features.offset(a, b, 0.95 ** a["z"]) for scene in scenes[:200] for a in scene for b in scene if a is not b
    ]
    bodies = [features.body(item) for item in [item for item in objects if "expressionID" in item][:10_000]]
    return (
        information,
        locations,
        _mixture(offsets, 24),
        KMeans(7, n_init=5, random_state=0).fit(bodies).cluster_centers_,
    )


def _features(row, information, locations, relative, poses):
    objects = row["objects"]
    table = information[objects[0]["park"]]
    primary, secondary = (
        max(objects, key=lambda item: table[phrase, item["name"]]) if (phrase, "Doll01") in table else None
        for phrase in (row["tuple"].primary, row["tuple"].secondary)
    )
    a_img = features.attended(objects, primary, secondary, locations, relative)
    return a_img.astype(np.float32), features.holistic(objects, poses).astype(np.float32)


def prepare(data, output):
    """Returns the seconds that each step took."""
    seconds = Counter()

    @contextmanager
    def timed(step):
        started = time.perf_counter()
        yield
        seconds[step] += time.perf_counter() - started

    scenes, parts = {}, {}
    with timed("scenes"):
        for archive in sorted(data.glob("scene_json_*.zip")):
            if "test" in archive.name:  # like binvqa, it has no use for the unannotated split
                continue
            with zipfile.ZipFile(archive) as opened:
                for name in opened.namelist():
                    if "scene_composition" in name:
                        scenes[int(name[-17:-5])] = features.present_objects(json.loads(opened.read(name)))
    with timed("questions"):
        for title in ("Train", "Val", "Binary_Train2017", "Binary_Val2017"):
            text = {
                q["question_id"]: q["question"]
                for q in _index(data / f"Questions_{title}_abstract_v002.zip", "questions")
            }
            rows = _index(data / f"Annotations_{title}_abstract_v002.zip", "annotations")
            parts[title] = [
                row | {"tuple": extract_tuples([text[row["question_id"]]])[0], "objects": scenes[row["image_id"]]}
                for row in rows
                if row["answer_type"] == "yes/no"
            ]
    for train in ("Train", "Binary_Train2017"):
        with timed("fitting"):
            fitted = _fit(parts[train][: len(parts[train]) * 9 // 10])
        with timed("features"):
            for title in (train, "Val", "Binary_Val2017"):
                a_img, h_img = zip(*(_features(row, *fitted) for row in parts[title]), strict=True)
                np.savez(output / f"{train}-{title}.npz", a_img=np.array(a_img), h_img=np.array(h_img))
    return dict(seconds)
