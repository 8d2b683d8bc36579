"""`make bench`: binvqa beside a plain script, on this machine. All its scenes are generated.

usage: bench.py [SECTION...] [--questions REAL_QUESTIONS] [--photos COCO] [--work FOLDER]
"""

import argparse
import json
import shutil
import tempfile
import zipfile
from pathlib import Path

from tests.benchmarks import compare, inputs, layers, photos, readers, training
from tests.benchmarks.measure import binvqa, measure

OFFICIAL, SAMPLE = 50_000, 5_000


class Bench:
    def __init__(self, work, questions, photo_source):
        self.work, self.photo_source = work, photo_source
        self.texts = inputs.real_texts(questions) if questions else ()

    def fresh(self, name):
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def plain(self, module, function, *arguments):
        code = f"import json, pathlib; from tests.benchmarks.plain_{module} import *; print(json.dumps({function}))"
        return measure("-c", code.format(*(f"pathlib.Path({str(path)!r})" for path in arguments)))

    def prepare(self):
        """The plain script is timed on the smallest set and scaled, but for its fitting, which takes a sample."""
        sample = inputs.scenes(self.work, SAMPLE, self.texts)
        self.fresh("out").mkdir()
        plain = self.plain("prepare", "prepare({}, {})", sample, self.work / "out")
        steps = json.loads(plain.stdout)
        read, inflate = (
            float(self.plain("reading", f"merely_read({{}}, {parse})", sample).stdout) for parse in (True, False)
        )
        print(f"plain script, {SAMPLE:,} scenes: {plain}; steps { {step: round(s, 1) for step, s in steps.items()} }")
        ours = {}
        for count in (SAMPLE, 20_000, OFFICIAL):
            data, scale = inputs.scenes(self.work, count, self.texts), count / SAMPLE
            ours[count] = binvqa("prepare", "--data", data, "--output", self.fresh("out"))
            print(f"prepare, {count:,} scenes: {ours[count]}")
            for peer, seconds in {
                "plain script": plain.seconds + (scale - 1) * (sum(steps.values()) - steps["fitting"]),
                "zipfile and json merely reading": scale * read,
                "zipfile merely inflating": scale * inflate,
            }.items():
                print(f"  {peer}, scaled: {seconds:.1f} s, {seconds / ours[count].seconds:.2f}x ours")
        print(f"  again, unchanged: {binvqa('prepare', '--data', data, '--output', self.work / 'out')}")
        print(f"  ten times the data takes {ours[OFFICIAL].seconds / ours[SAMPLE].seconds:.1f}x the time")
        one = binvqa("prepare", "--data", data, "--output", self.fresh("out"), cores=1)
        print(f"  on one core: {one}; all cores are {one.seconds / ours[OFFICIAL].seconds:.2f}x as fast")

    def scale(self):
        """Ten times the official size, with small scene files so that it fits on a disk."""
        times = []
        for count in (OFFICIAL, 10 * OFFICIAL):
            data = self.work / f"scale-{count}"
            if not data.exists():
                binvqa("generate", data, "--scenes", -(-2 * count // 3))  # val has half as many as train
            measured = binvqa("prepare", "--data", data, "--output", self.fresh("out"))
            print(f"prepare, {count:,} small scenes: {measured}; the driver alone {measured.driver_gigabytes:.2f} GB")
            times.append(measured.seconds)
        print(f"  ten times the data takes {times[1] / times[0]:.1f}x the time")

    model, grid, layers, photos = training.model, training.grid, layers.layers, photos.photos

    def demo(self):
        for precision in ("fp32", "auto"):  # not bf16, which would be forced on the models that are quicker without
            job = ("ablations", "--output", self.fresh("demo"), "--set", f"precision={precision}")
            print(f"the demo, cold, precision={precision}: {binvqa(*job)}")

    def commands(self):
        print(f"--help: {binvqa('--help').seconds:.2f} s")
        for count in (1_000, 214_000):
            annotations, results = inputs.scoring_files(self.work, count)
            print(f"score, {count:,} questions: {binvqa('score', '--annotations', annotations, '--results', results)}")
        for count in (10, 20_000):
            texts = self.texts[:count] or [f"Is the dog near {number} trees?" for number in range(count)]
            (self.work / "questions.txt").write_text("\n".join(texts))
            print(f"tuples, {len(texts):,} questions: {binvqa('tuples', self.work / 'questions.txt')}")
        for count in (SAMPLE, OFFICIAL):
            data, output = inputs.scenes(self.work, count, self.texts), self.fresh("out")
            print(f"{count:,} scenes")
            for command, cores in ("check", None), ("check", 1), ("audit", None):
                print(f"  {command}, {cores or 'all'} cores: {binvqa(command, '--data', data, cores=cores)}")
            binvqa("ablations", "--data", data, "--output", output, "--seeds", 1, "--set", "max_epochs=1")
            timings = json.loads(next(output.glob("runs/*/run.json")).read_text())["timings"]
            print(f"  scoring and drawing the report: {timings['Scoring'] + timings['Drawing']:.1f} s")
            predicted = binvqa("predict", "--run", output, "--data", data, "--results", output / "r.json")
            print(f"  predict, test split: {predicted}")
        with zipfile.ZipFile(next(data.glob("scene_json*val2015.zip"))) as archive:
            scene = archive.extract(archive.namelist()[0], self.work)
        for model in ("reasoner", "q+tuple+a-img"):
            asked = ("ask", scene, "Is the dog near the tree?", "--run", output, "--model", model)
            print(f"ask {model}, three times:", *(f"{binvqa(*asked).seconds:.2f} s" for _ in range(3)))

    def readers(self):
        readers.readers(demo if (demo := self.work / "demo").exists() else None)
        compare.time_compare()

    def s3(self):
        from tests.cluster.seaweed import seaweed

        if not shutil.which("weed"):
            return print("S3: skipped; it needs SeaweedFS's weed on PATH")
        with seaweed(self.fresh("weed")) as server:
            for count in (SAMPLE, OFFICIAL):
                data = inputs.scenes(self.work, count, self.texts)
                for name, places in {
                    "folder": (data, self.fresh("out")),
                    "S3": (server.upload(data), f"{server.uri}/{count}"),
                }.items():
                    job = ("prepare", "--data", places[0], "--output", places[1])
                    print(f"prepare, {count:,} scenes, {name}: {binvqa(*job)}; again: {binvqa(*job).seconds:.1f} s")


def main():
    sections = ("prepare", "demo", "photos", "model", "grid", "layers", "commands", "readers", "s3", "scale")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--questions", help="real abstract-scene questions, for their variety")
    parser.add_argument("--photos", help="VQA over COCO, to sample real photos from")
    parser.add_argument("--work", type=Path, help="keeps the generated data for next time")
    arguments = parser.parse_args()
    print("Generated scenes, with " + ("real questions' texts" if arguments.questions else "templated questions"))
    with tempfile.TemporaryDirectory() as scratch:
        (work := (arguments.work or Path(scratch)).resolve()).mkdir(exist_ok=True)
        bench = Bench(work, arguments.questions, arguments.photos)
        for section in arguments.sections or sections:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
