"""The answers that photo models choose from, and vectors of texts in the space of the photos' features."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import pyarrow as pa

from binvqa.columns import numbers
from binvqa.engine.cache import Attempt, CachedFile
from binvqa.engine.runner import Runner
from binvqa.engine.stage import NETWORK, TASK, Step, stage
from binvqa.errors import BinvqaError
from binvqa.language.text import words
from binvqa.models.answers import votes
from binvqa.photos.networks import Pretrained
from binvqa.photos.weights import ENCODER, is_aligned
from binvqa.pipeline.rows import Shards, add_kind, stream_rows, with_kinds
from binvqa.pipeline.sets import Experiment, Sets
from binvqa.storage.formats import to_json, to_tensors

ANSWERS = 1000  # section 3.3
FEWEST_VOTES = 2


def _commonest(counts: Counter[str], least: int = 1) -> list[str]:
    return sorted((answer for answer in counts if counts[answer] >= least), key=lambda a: (-counts[a], a))[:ANSWERS]


@stage(TASK)
def answers(out: Attempt, shards: Shards) -> None:
    """The commonest majority answers, the commonest votes and the words of a training set, without validation rows."""
    majorities, voted, vocabulary = Counter[str](), Counter[str](), set[str]()
    for rows in stream_rows(shards):
        rows = rows.filter(~numbers(rows, "validation"))
        majorities.update(rows["answer"].to_pylist())
        voted.update(vote for given in votes(rows) for vote in given)
        vocabulary.update(words(" ".join(rows["question"].to_pylist())))
    fitted = {"answers": _commonest(majorities), "voted": _commonest(voted, FEWEST_VOTES), "words": sorted(vocabulary)}
    out.write("fitted.json", to_json(fitted, indent=-1))


def add_answers(runner: Runner, experiment: Experiment) -> list[str]:
    """Returns the voted answers of all training sets."""
    every = experiment.inputs.values()
    steps = [Step(answers, with_kinds(inputs.train, "questions", "labels", "split")) for inputs in every]
    files = [unit["fitted.json"] for unit in runner.run("Listing answers", steps)]
    for inputs, file in zip(every, files, strict=True):
        inputs.context = replace(inputs.context, fitted=file)
    return sorted({answer for file in files for answer in file.json()["voted"]})


def suited_to_encoder(sets: Sets, encoder: str, named: bool) -> Sets:
    """Without the models that compare photos with texts, if the encoder cannot. `named` ones are refused instead."""
    unable = [model for model in sets.grid.models if "texts" in sets.grid.needs(model)]
    if not unable or is_aligned(encoder):
        return sets
    cause = f"{', '.join(unable)}: the encoder {encoder} cannot compare photos with texts"
    if named:
        raise BinvqaError(f"{cause}; pass --set encoder={ENCODER}")
    kept = sets.grid.keeping([model for model in sets.grid.models if model not in unable])
    return sets._replace(grid=kept, left_out=[*sets.left_out, cause])


@stage(NETWORK)
def answer_vectors(out: Attempt, voted: list[str], network: Pretrained) -> None:
    from binvqa.photos.texts import of_answers

    out.write("texts.safetensors", to_tensors({"vectors": of_answers(voted, network)}))


@stage(NETWORK)
def question_vectors(out: Attempt, questions: CachedFile, network: Pretrained) -> None:
    from binvqa.photos.texts import of_questions

    vectors = of_questions(questions.table(["question"])["question"].to_pylist(), network)
    out.table("texts.parquet", pa.table({"question_vector": vectors}))


def add_texts(runner: Runner, experiment: Experiment, network: Pretrained) -> None:
    every = experiment.inputs.values()
    of_answers = [Step(answer_vectors, i.context.fitted.json()["voted"], network) for i in every if i.context.fitted]
    files = [shard["questions"] for inputs in every for shard in chain(inputs.train, *inputs.tests.values())]
    of_questions = {file: Step(question_vectors, file, network) for file in files}
    runner.run("Encoding texts", [*of_answers, *of_questions.values()])

    def with_vectors(shards: Shards) -> Shards:
        return add_kind(shards, "texts", [runner[of_questions[s["questions"]]]["texts.parquet"] for s in shards])

    for inputs, step in zip(every, of_answers, strict=True):
        inputs.context = replace(inputs.context, texts=runner[step]["texts.safetensors"])
        inputs.train = with_vectors(inputs.train)
        inputs.tests = {name: with_vectors(shards) for name, shards in inputs.tests.items()}
