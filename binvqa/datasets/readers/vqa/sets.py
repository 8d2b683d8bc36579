"""VQA's sets, and what the two papers report on them."""

from binvqa.datasets.description import Description, Part, Published, Test

COCO_TEST = Part("coco", "val")
_SETS = ("unbalanced", "balanced")
# By test set and model: trained on unbalanced, on balanced.
_YIN_AND_YANG: dict[str, dict[str, tuple[float | None, float | None]]] = {
    "unbalanced": {  # table 1, section 5.5, appendix A
        "prior": (68.67, 68.67),
        "ngram": (75.11, None),
        "blind-q": (77.87, None),
        "blind-tuple": (77.54, None),
        "blind-q+tuple": (78.90, 60.80),
        "q+tuple+h-img": (78.49, 69.19),
        "q+tuple+a-img": (79.20, 72.80),
    },
    "balanced": {  # table 2
        "prior": (63.85, 63.85),
        "blind-q+tuple": (65.98, 63.33),
        "q+tuple+h-img": (65.89, 71.03),
        "q+tuple+a-img": (68.08, 74.65),
    },
    "pairs": {"blind-q+tuple": (0.0, 0.0), "q+tuple+h-img": (3.20, 23.13), "q+tuple+a-img": (9.84, 34.73)},  # table 3
}
_PHOTO_TESTS = ("all", "yes/no", "number", "other")
_RETRIEVAL_AND_SALIENCY = {  # tables 2 and 3
    "baseline": (54.06, 79.78, 32.99, 40.29),
    "nlor-c": (51.59, 78.60, 32.32, 36.21),
    "nlor": (52.25, 79.44, 32.51, 36.86),
    "nlor-mc": (52.94, 79.54, 32.40, 38.18),
    "nlor-3b": (53.62, 79.57, 31.75, 39.68),
    "nlor-m": (53.97, 79.79, 32.94, 39.92),
    "sal": (52.63, 79.45, 32.96, 37.50),
    "nlor-3b-sal": (52.74, 79.01, 31.37, 38.45),
    "sal-m": (53.96, 79.64, 33.32, 39.92),
    "nlor-sal": (54.51, 79.81, 33.19, 40.93),
}


def describe(photos: bool, generated: bool, photo_pairs: bool = False) -> Description:
    return _coco(generated, photo_pairs) if photos else _abstract_scenes(generated)


def _abstract_scenes(generated: bool) -> Description:
    unbalanced, balanced = _SETS
    return Description(
        title="Yes/no questions about abstract scenes",
        generated=generated,
        trains={name: Part(name, "train") for name in _SETS},
        tests=[
            Test(unbalanced, Part(unbalanced, "val"), "Table 1: the unbalanced test set", unbalanced),
            Test(balanced, Part(balanced, "val"), "Table 2: the balanced test set", balanced),
            Test("pairs", Part(balanced, "val"), "Table 3: pairs of complementary scenes", balanced, "pairs"),
        ],
        resampled="original scenes",
        official_rows={  # yes/no rows (section 3)
            "unbalanced train": 24_396,
            "unbalanced val": 12_321,
            "balanced train": 22_055,
            "balanced val": 11_328,
        },
        needs_votes=True,
        published=[
            Published(model, train, test, value)
            for test, models in _YIN_AND_YANG.items()
            for model, values in models.items()
            for train, value in zip(_SETS, values, strict=True)
            if value is not None
        ],
        prior_note="The paper's is always yes in table 1 and always no in table 2, whatever the training set.",
        language_test=unbalanced,
    )


def _coco(generated: bool, has_pairs: bool) -> Description:
    val, (every, *answer_types) = COCO_TEST, _PHOTO_TESTS
    pairs = [Test("pairs", val, "Pairs of complementary photos", "coco", "pairs")] if has_pairs else []
    return Description(
        title="Retrieved and salient regions in photos",
        photos=True,
        scenes="",
        generated=generated,
        trains={"coco": Part("coco", "train")},
        tests=[
            Test(every, val, "Table 2: all questions", "coco"),
            *(Test(name, val, "Table 3: by answer type", "coco", "answer type") for name in answer_types),
            *pairs,
        ],
        resampled="photos",
        official_rows={"coco train": 248_349, "coco val": 121_512},  # VQA v1
        needs_votes=True,
        published=[
            Published(model, "coco", test, value)
            for model, values in _RETRIEVAL_AND_SALIENCY.items()
            for test, value in zip(_PHOTO_TESTS, values, strict=True)
        ],
    )
