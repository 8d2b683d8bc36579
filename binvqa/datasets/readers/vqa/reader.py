"""The reader of VQA's archives: the two sets of abstract scenes, and COCO."""

import pyarrow as pa
import pyarrow.compute as pc

from binvqa.datasets.dataset import Dataset, ReadOptions
from binvqa.datasets.description import Part
from binvqa.datasets.entries import Entry
from binvqa.datasets.pairs import find_opposite_pairs
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.base import Reader
from binvqa.datasets.readers.vqa.catalog import Catalog, pictures, survey
from binvqa.datasets.readers.vqa.pairs import with_pairs
from binvqa.datasets.readers.vqa.questions import read_parts, with_groups, yes_no_rows
from binvqa.datasets.readers.vqa.sets import COCO_TEST, describe
from binvqa.language.forms import is_yes_no

_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx")


class VqaReader(Reader):
    name = "VQA"

    def read_dataset(self, entries: list[Entry], problems: Problems, options: ReadOptions) -> Dataset | None:
        found = Problems()
        catalog = survey(entries, found)
        tables = [entry.path for entry in entries if entry.path.lower().endswith(_TABLES)]
        has_annotations = any(b'"answer_type"' in bytes(index.records) for index in catalog.indexes["annotations"][:1])
        if not (options.photos or catalog.indexes["questions"] or (has_annotations and not tables)):
            return None
        # A scene that has no id is one that no question uses.
        problems.found += [problem for problem in found.found if options.strict or not problem.skippable]
        dataset = _read_questions(catalog, problems, options)
        if tables:
            dataset.notes.append(f"Not read, because the data has VQA's questions files: {format_examples(tables)}.")
        if options.media != "none":
            _list_images(dataset, entries, catalog, problems, options)
        return dataset


def holds_photos(entries: list[Entry]) -> bool:
    """Whether `entries` are VQA's questions about COCO, and no others."""
    questions = survey(entries, Problems()).indexes["questions"]
    return bool(questions) and all(index.photos for index in questions)


def _read_questions(catalog: Catalog, problems: Problems, options: ReadOptions) -> Dataset:
    photos, only, notes = options.photos, options.part, problems.notes
    parts, files = read_parts(catalog, problems, photos, only, lenient=not options.strict)
    for part, rows in parts.items():
        if part.set == COCO_TEST.set and "answer" in rows.column_names and catalog.indexes["pairs"]:
            parts[part] = with_pairs(part, rows, catalog.indexes["pairs"], problems)
    if not photos:
        parts = {part: _yes_no(rows, notes) for part, rows in parts.items() if only or "answer" in rows.column_names}
    parts = {part: rows for part, rows in parts.items() if only or ("answer" in rows.column_names and len(rows))}
    all_photos = photos or {part.set for part in parts} == {COCO_TEST.set}
    photo_pairs = not only and COCO_TEST in parts and len(find_opposite_pairs(parts[COCO_TEST])) > 0
    description = describe(all_photos, catalog.generated, photo_pairs)
    return Dataset(description, parts, files=files, corrections=catalog.corrections, notes=notes)


def _list_images(
    dataset: Dataset, entries: list[Entry], catalog: Catalog, problems: Problems, options: ReadOptions
) -> None:
    """Add the scene files or pictures to `dataset`."""
    if options.photos is None and len({part.set == COCO_TEST.set for part in dataset.parts}) > 1:
        problems.add_fatal(
            "the data has questions about both COCO's photos and abstract scenes; keep one kind in a folder"
        )
    position = {entry.path: number for number, entry in enumerate(entries)}
    listed = pictures(entries) if options.media == "pictures" else catalog.scenes
    listed = sorted(listed, key=lambda image: position[image.entry.path], reverse=True)
    if not options.part and _use_annotated_tests(dataset, problems):
        listed = [image._replace(split="") for image in listed]
    # An original scene is in both sets, and an archive may lie beside its unpacked files: one copy is enough.
    dataset.images = list({(i.split, i.image_id, i.entry.size, i.entry.checksum): i for i in listed}.values())[::-1]
    if options.media == "scenes":
        dataset.unread = [entry.path for entry in entries if not entry.path.lower().endswith(".json")]


def _yes_no(rows: pa.Table, notes: list[str]) -> pa.Table:
    """Without annotations, only a question's form can tell."""
    if "answer" in rows.column_names:
        return yes_no_rows(rows)
    kept = rows.filter(pa.array(map(is_yes_no, rows["question"].to_pylist()), pa.bool_()))
    if len(kept) < len(rows):
        notes.append(f"Left out {len(rows) - len(kept):,} questions that, by their form, yes or no does not answer.")
    return kept


def _use_annotated_tests(data: Dataset, problems: Problems) -> bool:
    """The authors' own release cuts VQA's train into train and val, and calls VQA's val test. This undoes that.

    Returns whether any part has a new name.
    """
    tests = [part for part in data.parts if part.split not in ("train", "val")]
    for part in tests:
        rows, train, val = data.parts.pop(part), Part(part.set, "train"), Part(part.set, "val")
        if part.split != "test":
            problems.add_fatal(f"the {part} questions have annotations, but only train, val and test can be used")
            continue
        note = f"The annotated {part} questions are the test set, and are counted as val"
        if val in data.parts:
            both = pa.concat_tables(data.parts[one] for one in (train, val) if one in data.parts)
            if pc.count_distinct(both["question_id"]).as_py() < len(both):
                problems.add_fatal(f"the {train} and {val} questions share question_ids, so both cannot be trained on")
            data.parts[train] = with_groups(both.sort_by("question_id"))
            note += f"; the data's own {len(data.parts[val]):,} val questions are trained on"
        data.parts[val] = rows
        data.notes.append(f"{note}.")
    return bool(tests)
