"""A few generated photos of a coloured box, with questions, in COCO's layout."""

import json

from PIL import Image

COLOURS = ("red", "blue")


def write_coco(folder, pairs=False):
    """With `pairs`, each blue photo's first two questions are paired with the next photo's, as in VQA v2."""
    for split, ids in (("train", range(1, 41)), ("val", range(101, 113))):
        (folder / f"{split}2014").mkdir(parents=True)
        questions, annotations = [], []
        for image_id in ids:
            colour, photo = COLOURS[image_id % 2], Image.new("RGB", (64, 48), "grey")
            photo.paste(colour, (4 + image_id % 7, 6, 56, 44))
            photo.save(folder / f"{split}2014/COCO_{split}2014_{image_id:012}.jpg", quality=95)
            asked = [
                ("What color is the box?", "other", colour),
                ("Is the box red?", "yes/no", "yes" if colour == "red" else "no"),
                ("How many boxes are there?", "number", "1"),
            ]
            for question_id, (text, answer_type, answer) in enumerate(asked, 10 * image_id):
                key = {"question_id": question_id, "image_id": image_id}
                questions.append(key | {"question": text})
                labels = {
                    "question_type": text[:6].lower(),
                    "answer_type": answer_type,
                    "multiple_choice_answer": answer,
                }
                annotations.append(key | labels | {"answers": [{"answer": answer}] * 10})
        header = {"data_type": "mscoco", "data_subtype": f"{split}2014"}
        (folder / f"OpenEnded_mscoco_{split}2014_questions.json").write_text(
            json.dumps(header | {"questions": questions})
        )
        (folder / f"mscoco_{split}2014_annotations.json").write_text(json.dumps(header | {"annotations": annotations}))
        if pairs:
            listed = [[10 * id_ + number, 10 * id_ + 10 + number] for id_ in ids[::2] for number in (0, 1)]
            (folder / f"v2_mscoco_{split}2014_complementary_pairs.json").write_text(json.dumps(listed))
    return folder
