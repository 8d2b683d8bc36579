"""Question and annotation files to one checked table for each part of a data set."""

import re
from collections import defaultdict
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from binvqa.columns import concat_columns, numbers
from binvqa.datasets.dataset import OPEN, REPEATED, YES_NO, InputFile
from binvqa.datasets.description import Part
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.vqa.catalog import Catalog, Index, records
from binvqa.errors import DataError
from binvqa.language.text import UNUSABLE, is_usable

COMPLEMENT = 900_000_000  # a complement's ids are this plus its original's question_id
_BALANCED_FOLDER = re.compile(r"\bbalanced_(train|val|test)_data\b")  # of the authors' own release
Id = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Question(msgspec.Struct, gc=False):
    question_id: Id
    image_id: Id
    question: str


class _Answer(msgspec.Struct, gc=False):
    answer: str


class Annotation(msgspec.Struct, gc=False):
    question_id: Id
    answer_type: str
    multiple_choice_answer: str
    image_id: Id | None = None
    question_type: str = ""
    answers: list[_Answer] | None = None
    voted: bool | None = None  # `binvqa export` says of each complement whether anyone voted on it

    @property
    def given(self) -> list[str]:
        return [answer.answer for answer in self.answers or ()]


class _Label(NamedTuple):
    question_id: int
    image_id: int | None
    question_type: str
    answer_type: str
    answer: str  # the majority
    answers: list[str]  # sorted; empty if the file has only the majority
    voted: bool | None


_LABELS = {
    "question_type": pa.string(),
    "answer_type": pa.string(),
    "answer": pa.string(),
    "answers": pa.list_(pa.string()),
    "voted": pa.bool_(),
}


def read_parts(
    catalog: Catalog, problems: Problems, photos: bool | None = False, only: Part | None = None, lenient: bool = False
) -> tuple[dict[Part, pa.Table], list[InputFile]]:
    """Return each part's rows, sorted by question_id, and the input files. `photos=None` takes both kinds of data.

    A test split, or the `only` part asked for, may lack annotations, and then it has no answer columns. If `lenient`,
    what is not going to be used is not looked at: such a test split, and for scenes the questions that are not yes/no.
    """
    labels = _gather(catalog.indexes["annotations"], "annotations", photos, only, problems)
    used = {"", "train", "val", *(part.split for part in labels)}
    indexes = [index for index in catalog.indexes["questions"] if index.split in used or only or not lenient]
    questions = _gather(indexes, "questions", photos, only, problems)
    for part in labels.keys() - questions.keys():
        problems.add_fatal(f"{labels[part].path}: there are annotations for {part}, but no questions file")
    parts, files = {}, []
    for part, asked in sorted(questions.items()):
        if part.set != "coco":
            problems.notes += _bring_originals(catalog, part, asked, labels.get(part))
        if part in labels and (unvoted := sum(row.voted is False for row in labels[part].by_id.values() if row)):
            problems.notes.append(
                f"{unvoted:,} {part} complements have no votes, and carry the answer that their maker intended."
            )
        if part in labels or part.split.startswith("test") or only:
            parts[part] = _join(asked, labels.get(part), problems, yes_no_only=lenient and not photos)
            files += _describe_files(part, asked, labels.get(part))
        else:
            problems.add_fatal(f"{asked.path}: all {len(asked.by_id):,} questions lack annotations: no file for {part}")
    if not questions and not problems.found:
        wanted = only or {None: "VQA", False: "abstract-scene", True: "COCO"}[photos]
        problems.add_fatal(f"the data holds no {wanted} questions file; `binvqa download` fetches the official ones")
    return parts, files


class _Gathered(NamedTuple):
    path: str
    by_id: dict[int, Any]  # None for an id with conflicting records
    file_ids: dict[str, list[int]]  # by path
    exclusions: dict[int, str]  # by id: the reason


def _describe_files(part: Part, questions: _Gathered, labels: _Gathered | None) -> list[InputFile]:
    files, reasons = [], questions.exclusions | (labels.exclusions if labels else {})
    for gathered in filter(None, (questions, labels)):
        seen: set[int] = set()
        for path, ids in gathered.file_ids.items():
            exclusions = []
            for id_ in ids:
                exclusions.append(REPEATED if id_ in seen else reasons.get(id_, ""))
                seen.add(id_)
            files.append(
                InputFile(path, range(len(ids)), ids, [part] * len(ids), ids, exclusions, None, gathered is questions)
            )
    return files


def _gather(
    indexes: list[Index], kind: str, photos: bool | None, only: Part | None, problems: Problems
) -> dict[Part, _Gathered]:
    """Merges each part's files. A record may be repeated, as in the MultipleChoice file, but not contradicted."""
    gathered: dict[Part, _Gathered] = {}
    versions = defaultdict(set)
    for index in sorted(indexes, key=lambda index: ("MultipleChoice" in index.path, index.path)):
        if photos not in (None, index.photos) or (only and index.split != only.split):
            continue
        try:
            items = _read_questions(index) if kind == "questions" else _read_labels(index)
            part = _part_of(index, items)
        except DataError as error:
            problems.add_fatal(error)
            continue
        if only not in (None, part):
            continue
        path, by_id, file_ids, exclusions = gathered.setdefault(part, _Gathered(index.path, {}, {}, {}))
        file_ids[index.path] = [item.question_id for item in items]
        problems.row_count += len(items) if kind == "questions" else 0
        conflicts = sorted({i.question_id for i in items if by_id.setdefault(i.question_id, i) not in (i, None)})
        by_id.update(dict.fromkeys(conflicts))
        exclusions.update(dict.fromkeys(conflicts, f"{kind} with conflicting duplicates"))
        where = index.path if path == index.path else f"{index.path} and {path}"
        problems.add_bad_rows(where, f"{kind} with conflicting duplicates", conflicts)
        if index.photos and items:  # v1 numbers a photo's questions in tens, v2 in thousands
            versions[items[0].question_id // 1000 == items[0].image_id].add(index.path)
    if len(versions) > 1:
        problems.add_fatal(
            f"{min(versions[False])} is VQA v1 and {min(versions[True])} is v2; keep one version in a folder"
        )
    return gathered


def _bring_originals(catalog: Catalog, part: Part, asked: _Gathered, labels: _Gathered | None) -> list[str]:
    """Adds the originals of a part's complements from the unbalanced set. Returns what the user should know."""
    high = [question for id_, question in asked.by_id.items() if question and id_ >= COMPLEMENT]
    notes, missing = [], {q.question_id - COMPLEMENT for q in high if _is_complement(q)} - asked.by_id.keys()
    if strays := [q.question_id for q in high if not _is_complement(q) and q.question_id - COMPLEMENT in asked.by_id]:
        notes.append(
            f"{len(strays):,} {part} questions have a complement's question_id but another image_id, so they are in no "
            f"pair (question_id {format_examples(strays)})."
        )
    if not missing:
        return notes
    source = Part("unbalanced", part.split)
    for kind, gathered in (("questions", asked), ("annotations", labels)):
        if gathered and (known := _gather(catalog.indexes[kind], kind, False, source, Problems()).get(source)):
            gathered.by_id.update(
                {id_: known.by_id[id_] for id_ in missing & known.by_id.keys() - gathered.by_id.keys()}
            )
    if brought := missing & asked.by_id.keys():
        notes.append(f"{len(brought):,} {part} complements bring their originals from the {source} questions.")
    if alone := sorted(id_ + COMPLEMENT for id_ in missing - brought):
        notes.append(
            f"{len(alone):,} {part} complements are in no pair, because no {part.split} file has their originals "
            f"(question_id {format_examples(alone)})."
        )
    return notes


def _is_complement(item: Question | _Label) -> bool:
    return item.question_id >= COMPLEMENT and item.image_id in (None, item.question_id)


def _part_of(index: Index, items: list[Any]) -> Part:
    if not index.split:
        raise DataError(f"{index.path}: neither its data_subtype nor its name says train, val or test")
    if index.photos:
        return Part("coco", index.split)
    balanced = index.year == "2017" or _BALANCED_FOLDER.search(index.path) or any(map(_is_complement, items))
    return Part("balanced" if balanced else "unbalanced", index.split)


def _read_questions(index: Index) -> list[Question]:
    questions = records(index, Question)
    for question in questions:
        question.question = " ".join(question.question.split())
    return questions


def _read_labels(index: Index) -> list[_Label]:
    class Spelling(dict[str, str]):
        def __missing__(self, text: str) -> str:
            folded = text.strip().lower()
            return self.setdefault(text, folded if folded in ("yes", "no", YES_NO) else text)

    spell = Spelling()
    return [
        _Label(
            a.question_id,
            a.image_id,
            a.question_type.lower(),
            spell[a.answer_type],
            spell[a.multiple_choice_answer],
            sorted([spell[given.answer] for given in a.answers or ()]),
            a.voted,
        )
        for a in records(index, Annotation)
    ]


def _join(asked: _Gathered, labels: _Gathered | None, problems: Problems, yes_no_only: bool) -> pa.Table:
    others = set()
    if labels and yes_no_only:
        others = {id_ for id_, label in labels.by_id.items() if label and label.answer_type != YES_NO}
    asked.exclusions.update(dict.fromkeys(others, OPEN))
    questions = {id_: question for id_, question in sorted(asked.by_id.items()) if question and id_ not in others}

    def drop(path: str, cause: str, ids: list[int]) -> None:
        problems.add_bad_rows(path, cause, ids)
        asked.exclusions.update(dict.fromkeys(ids, cause))
        for id_ in ids:
            questions.pop(id_, None)

    texts = {question.question for question in questions.values()}
    unusable = {text for text in texts if not is_usable(text)}
    drop(asked.path, UNUSABLE, [id_ for id_, question in questions.items() if question.question in unusable])
    if labels:
        path, label = labels.path, labels.by_id
        drop(asked.path, "questions without an annotation", [id_ for id_ in questions if id_ not in label])
        drop(path, "annotations without a question", sorted(label.keys() - asked.by_id.keys() - others))
        questions = {id_: question for id_, question in questions.items() if label[id_]}
        strays = [id_ for id_, question in questions.items() if label[id_].image_id not in (None, question.image_id)]
        drop(path, "annotations whose image_id is not their question's", strays)
        bare = [id_ for id_ in questions if not label[id_].answers]
        if len(bare) < len(questions):
            drop(path, "annotations without `answers`, which the others have", bare)
    rows = list(questions.values())
    columns = {
        "question_id": pa.array([row.question_id for row in rows], pa.int64()),
        "image_id": pa.array([row.image_id for row in rows], pa.int64()),
        "question": pa.array([row.question for row in rows], pa.string()),
    }
    if labels:
        for name, kind in _LABELS.items():
            columns[name] = pa.array([getattr(labels.by_id[row.question_id], name) for row in rows], kind)
    return with_groups(pa.table(columns))


def with_groups(rows: pa.Table) -> pa.Table:
    """An original and its complement are a group, and all the questions about an original scene are a family."""
    ids, images = numbers(rows, "question_id"), numbers(rows, "image_id")
    complement = (ids >= COMPLEMENT) & (ids == images)
    groups = np.where(complement, ids - COMPLEMENT, ids)
    scene_of = dict(zip(ids[~complement].tolist(), images[~complement].tolist(), strict=True))
    families = np.array([scene_of.get(group, group // 10) for group in groups.tolist()], np.int64)
    columns = {"group_id": groups, "family_id": families, "complement": complement}
    columns |= {"given_id": ids, "given_image": images, "position": np.arange(len(ids)), "offset": np.arange(len(ids))}
    columns |= dict.fromkeys(("given_group", "directory", "file"), pa.repeat("", len(ids)))
    # A row without a complement is no group of one, so only pairs are scored.
    return concat_columns([rows, pa.table(columns | {"grouped": np.zeros(len(ids), bool)})])


def yes_no_rows(rows: pa.Table) -> pa.Table:
    return rows.filter(rows["answer_type"].to_numpy() == YES_NO)
