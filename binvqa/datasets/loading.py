"""Reads a data set in any format, and selects from it what training, prediction or a pretrained model needs."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from binvqa.datasets.assembly import assemble_dataset, describe_dataset
from binvqa.datasets.dataset import TRAIN, ColumnMap, Dataset, ReadOptions
from binvqa.datasets.description import UNSPLIT, Part
from binvqa.datasets.entries import PICTURES, Entry
from binvqa.datasets.images import rows_with_images
from binvqa.datasets.links import RARE_TEXT
from binvqa.datasets.pictures import find_pictures, select_test_sets
from binvqa.datasets.problems import Problems
from binvqa.datasets.readers.registry import READERS, may_be_table, read_files
from binvqa.datasets.split_names import find_split_in_path
from binvqa.datasets.splitter import TEST_SHARE, Splitter, add_families


def select_entries(entries: list[Entry], options: ReadOptions) -> list[Entry]:
    """Return those of `entries` that a reader may open."""
    if options.photos:
        return [entry for entry in entries if entry.path.lower().endswith((".json", *PICTURES))]
    suffixes = PICTURES if options.media == "pictures" else ()
    return [entry for entry in entries if may_be_table(entry) or entry.path.lower().endswith(suffixes)]


def read_dataset(entries: list[Entry], problems: Problems, options: ReadOptions) -> Dataset:
    """Read the data in `entries`. What is wrong with it is added to `problems`, and is the caller's to raise."""
    for reader in READERS:
        if dataset := reader.read_dataset(entries, problems, options):
            return dataset
    # An archive may lie beside its unpacked files.
    distinct = {(e.name, find_split_in_path(e.path), e.size, e.checksum): e for e in entries if may_be_table(e)}
    dataset = assemble_dataset(read_files(list(distinct.values()), options.column_map), problems, options)
    if not dataset.files and not problems.found:
        problems.add_fatal(
            "the data holds no VQA questions file and no table of questions; `binvqa download` fetches official ones"
        )
    if options.media == "pictures":
        dataset.images = find_pictures(dataset.parts, entries)
    return dataset


def load_training_data(entries: list[Entry], problems: Problems, options: ReadOptions) -> Dataset:
    """Read the parts that have answers, with their families. If none is a test set, hold one out."""
    dataset = read_dataset(entries, problems, options)
    dataset.parts = {part: rows for part, rows in dataset.parts.items() if "answer" in rows.column_names}
    _split_dataset(dataset)
    if dataset.images or options.photos:
        _drop_rows_without_images(dataset, problems, options)
    return dataset


def load_part(entries: list[Entry], problems: Problems, part: Part, column_map: ColumnMap) -> Dataset:
    """Read `part`, with or without answers, or else the rows that `select_split` is to take it from."""
    dataset = read_dataset(entries, problems, ReadOptions("scenes", False, part=part, column_map=column_map))
    _drop_unnamed_images(dataset)
    return dataset


def select_split(dataset: Dataset, split: str, problems: Problems, held_out: Collection[tuple[str, str]] = ()) -> None:
    """Reduce `dataset`, as `load_part` gave it, to `split`, which may be a test set that training held out.

    `held_out` has the id and the question of each row that a run held out. If all are here, they are the test set.
    """
    if dataset.needs_test_set and all("answer" in rows.column_names for rows in dataset.parts.values()):
        _split_dataset(dataset, held_out)
    names = dict.fromkeys([*dataset.splits, *(part.split for part in dataset.parts)])
    dataset.parts = {part: rows for part, rows in dataset.parts.items() if part.split in (split, UNSPLIT)}
    if dataset.splits and not dataset.parts and not problems.found:
        problems.add_fatal(
            f"the data has no {split} split; it has {', '.join(name for name in names if name != UNSPLIT)}"
        )


def load_picture_tests(entries: list[Entry], problems: Problems, options: ReadOptions) -> Dataset:
    """Read the questions to test a pretrained model on, each with its picture."""
    if not any(entry.path.lower().endswith(PICTURES) for entry in entries):
        problems.add_fatal(
            "the data holds no PNG or JPEG file; `binvqa download abstract --images` fetches those of VQA"
        )
    dataset = select_test_sets(read_dataset(entries, problems, options))
    _drop_rows_without_images(dataset, problems, options)
    return dataset


def _drop_unnamed_images(dataset: Dataset) -> None:
    named = {
        (split, image_id)
        for part, rows in dataset.parts.items()
        for image_id in rows["image_id"].unique().to_pylist()
        for split in ("", part.split)
    }
    dataset.images = [image for image in dataset.images if (image.split, image.image_id) in named]


def _drop_rows_without_images(dataset: Dataset, problems: Problems, options: ReadOptions) -> None:
    """Also drop the images that no row names, unless they are scene files that are to be checked."""
    if options.media == "pictures" or not options.strict:
        _drop_unnamed_images(dataset)
    noun = "photo" if options.media == "pictures" else "scene"
    dataset.parts = rows_with_images(dataset.parts, dataset.images, problems, noun)


def _split_dataset(dataset: Dataset, held_out: Collection[tuple[str, str]] = ()) -> None:
    """Give each part its families, unless its reader has, and hold out a test set if the data needs one."""
    for part, rows in dataset.parts.items():
        if "family_id" not in rows.column_names:
            dataset.parts[part], cut_links = add_families(rows)
            dataset.notes += [
                f"Splitting cannot keep together {name}{part.format_suffix()}, since that would chain too many rows."
                for name in cut_links
                if part.split in (TRAIN, UNSPLIT) and name != RARE_TEXT
            ]
    if not dataset.needs_test_set or not dataset.parts:
        return
    (rows,) = dataset.parts.values()
    dataset.parts = {Part("", TRAIN): rows}
    test_split = next((split for split in ("test", "val", "dev") if split not in dataset.splits), "")
    if test_split and len(rows) > 1:
        train, test = Splitter.for_test_set(rows).hold_out(TEST_SHARE)
        if held_out:
            keys = list(zip(rows["given_id"].cast(pa.string()).to_pylist(), rows["question"].to_pylist(), strict=True))
            stored = np.array([key in held_out for key in keys])
            train, test = (
                (~stored, stored) if set(keys).issuperset(held_out) and (stored != test).any() else (train, test)
            )
        dataset.parts = {Part("", TRAIN): rows.filter(train), Part("", test_split): rows.filter(test)}
        dataset.notes.append(
            f"The data has no answered split to test on, so {test.sum():,} of its {len(rows):,} rows are held out as "
            f"{test_split}."
        )
        if purged_count := int((~train & ~test).sum()):
            dataset.notes.append(f"Excluded {purged_count:,} training rows whose opposite is in {test_split}.")
    describe_dataset(dataset)
