"""A job's word vectors: where they come from, and the stage that picks those of the data's words."""

from dataclasses import dataclass, replace
from typing import Self

from binvqa.config import Settings
from binvqa.datasets.entries import Entry, list_entries
from binvqa.datasets.library import LIBRARY
from binvqa.datasets.problems import Problems
from binvqa.engine.cache import Attempt, CachedFile
from binvqa.engine.keys import digest
from binvqa.engine.runner import Runner
from binvqa.engine.stage import TASK, Step, stage
from binvqa.errors import BinvqaError
from binvqa.language.parser import MODEL, load_parser_alone, model_version
from binvqa.language.text import words
from binvqa.language.vectors import from_spacy, from_word2vec
from binvqa.pipeline.files import Files, with_checksums
from binvqa.pipeline.reading import Dataset
from binvqa.pipeline.rows import WordVectors
from binvqa.pipeline.sets import Experiment
from binvqa.storage import Location, locate

GOOGLE_NEWS = ("googlenews-vectors-negative300", "word2vec-google-news-300")


@dataclass(frozen=True)
class VectorSource:
    name: str
    file: Location | None  # none for spaCy's
    key: str | list[str]

    @classmethod
    def find(cls, runner: Runner, dataset: Dataset, settings: Settings) -> Self:
        """A job calls this early, so that a missing file stops it before any work."""
        if settings.vectors == MODEL:
            return cls(f"{MODEL} {model_version()}", None, [MODEL, model_version()])
        (entry,) = with_checksums(runner, [_find_file(dataset, settings.vectors)])
        runner.check_shared([entry.container])
        return cls(entry.name, entry.container, Files([entry]).key)


def _find_file(dataset: Dataset, vectors: str) -> Entry:
    if vectors == "word2vec":
        found = [e for e in dataset.files if not e.is_archive and e.name.lower().startswith(GOOGLE_NEWS)]
        if not found:
            raise BinvqaError(
                f"{dataset.location} lacks the GoogleNews vectors that the paper uses; run `binvqa download word2vec "
                f"DATA`, or pass --set vectors=FILE or --set vectors={MODEL}"
            )
        return found[0]
    file = locate(vectors)
    if [listed.path for listed in file.files()] != [""] or file.name.lower().endswith(".zip"):
        raise BinvqaError(f"vectors: {file} is not a word2vec file (plain, .gz or .bz2), word2vec or {MODEL}")
    return list_entries(file, Problems())[0]


@stage(TASK)
def vectors(out: Attempt, source: VectorSource, questions: list[CachedFile], other_texts: list[str]) -> None:
    """The vectors of the questions' words, other texts such as the scenes' names, and the commonest words."""
    texts = {text for clipart in LIBRARY for text in (clipart.label, *clipart.attributes)}.union(other_texts)
    for table in (shard.table() for shard in questions):
        for column in {"question", "primary", "relation", "secondary"}.intersection(table.column_names):
            texts.update(table[column].unique().to_pylist())
    wanted = sorted(set(words(" ".join(texts))))
    if not source.file:
        load_parser_alone()
    lexicon = from_word2vec(source.file, wanted) if source.file else from_spacy(wanted)
    out.write("vectors.safetensors", lexicon.to_bytes())


def add_vectors(runner: Runner, experiment: Experiment, source: VectorSource, other_texts: list[str]) -> None:
    sets = [shards for inputs in experiment.inputs.values() for shards in (inputs.train, *inputs.tests.values())]
    questions = {shard["questions"].key: shard["questions"] for shards in sets for shard in shards}
    step = Step(vectors, source, [questions[key] for key in sorted(questions)], other_texts)
    file = runner.one("Picking vectors", step)["vectors.safetensors"]
    experiment.vectors = WordVectors(file, digest([source, step.stage.code]))
    for inputs in experiment.inputs.values():
        inputs.context = replace(inputs.context, lexicon=experiment.vectors)
