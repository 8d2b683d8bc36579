"""The vision-language model's answers and speed, beside a plain `generate` loop that asks one question at a time.

    python -m tests.benchmarks.vlm PHOTOS QUESTIONS.csv [--model NAME] [--pictures N] [--questions N] [--precision P]

PHOTOS is a zip archive, and the table has a `question` column. Each picture gets other questions. Both sides use one
precision and one tile a picture, and take turns, so that other work on the machine slows them alike. Loading is not
timed. It exits 1 if an answer differs, or if it is under three times as fast with five or more questions a picture.
"""

import argparse
import csv
import re
import time
import zipfile
from collections import Counter

import transformers

from binvqa.photos.images import open_photo
from binvqa.precision import best_precision, torch_dtype
from binvqa.vlm.model import Vlm
from binvqa.vlm.passes import Asked
from binvqa.vlm.pinned import pin
from binvqa.vlm.settings import VlmSettings

TARGET, TARGET_QUESTIONS = 3, 5


def plain_loop(model, device, precision):
    processor = transformers.AutoProcessor.from_pretrained(model, do_image_splitting=False)
    network = transformers.AutoModelForImageTextToText.from_pretrained(model, dtype=torch_dtype(precision)).to(device)

    def ask(picture, question):
        content = [{"type": "image"}, {"type": "text", "text": VlmSettings().prompt.format(question=question)}]
        text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        inputs = processor(text=text, images=[picture], return_tensors="pt").to(device, network.dtype)
        tokens = network.generate(**inputs, max_new_tokens=3, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        return re.sub(r"\W.*", "", processor.decode(tokens, skip_special_tokens=True).strip().lower())

    return lambda asked: [ask(asked.picture, question) for question in asked.questions]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("photos")
    parser.add_argument("table")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--pictures", type=int, default=8)
    parser.add_argument("--questions", type=int, default=TARGET_QUESTIONS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision")
    options = parser.parse_args()
    precision = options.precision or best_precision(options.device)
    with open(options.table, newline="") as file:
        questions = iter(dict.fromkeys(row["question"] for row in csv.DictReader(file)))
    with zipfile.ZipFile(options.photos) as archive:
        pictures = [open_photo(archive.read(name), name) for name in archive.namelist()[: options.pictures]]
    work = [Asked(picture, [next(questions) for _ in range(options.questions)]) for picture in pictures]

    pinned = pin(options.model)
    vlm = Vlm(pinned, VlmSettings(), options.device, precision)
    sides = {"plain": plain_loop(pinned.folder(), options.device, precision)}
    sides["binvqa"] = lambda asked: vlm.answer([asked]).p_yes.tolist()
    for answer in sides.values():
        answer(Asked(pictures[0], ["Is this a warm-up?"]))
    cpu, wall, found = Counter(), Counter(), {side: [] for side in sides}
    for asked in work:
        for side, answer in sides.items():
            started = time.process_time(), time.perf_counter()
            found[side] += answer(asked)
            cpu[side] += time.process_time() - started[0]
            wall[side] += time.perf_counter() - started[1]

    count = len(found["plain"])
    for side in sides:
        print(f"{side}: {cpu[side] / count:.2f} CPU seconds and {wall[side] / count:.2f} seconds a question")
    both = zip(found["plain"], found["binvqa"], strict=True)
    differing = [(word, round(p_yes, 3)) for word, p_yes in both if word != ("yes" if p_yes > 0.5 else "no")]
    timed = cpu if options.device == "cpu" else wall
    gain = timed["plain"] / timed["binvqa"]
    print(f"{gain:.1f} times as fast in {precision}; {count - len(differing)} of {count} answers agree", *differing)
    raise SystemExit(bool(differing) or (options.questions >= TARGET_QUESTIONS and gain < TARGET))


if __name__ == "__main__":
    main()
