"""Assembles a Dataset from tables of questions, with scene graphs, with scenes in their rows, or with no scenes."""

import re
from collections import Counter, defaultdict
from itertools import chain
from pathlib import PurePosixPath

import pyarrow as pa

from binvqa.datasets.dataset import (
    MULTIPLE_CHOICE,
    OPEN,
    OTHER_SPLIT,
    REPEATED,
    TRAIN,
    UNLABELLED,
    Benchmark,
    Dataset,
    InputFile,
    ReadOptions,
)
from binvqa.datasets.description import UNSPLIT, Description, Part, Test
from binvqa.datasets.problems import Problems, format_examples
from binvqa.datasets.readers.labels import is_withheld
from binvqa.datasets.readers.registry import READERS, Contents
from binvqa.datasets.readers.table import Table
from binvqa.datasets.records import (
    Record,
    build_part,
    deduplicate_records,
    exclude_bad_rows,
    get_remaining,
    read_records,
    validate_records,
)
from binvqa.datasets.scene_index import SceneIndex
from binvqa.datasets.split_names import STANDARD_SPLITS, find_split_in_path, normalize_split_name
from binvqa.datasets.table_selection import TableSelection, select_tables

MAX_SPLITS = 100
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_SHARD_SUFFIX = re.compile(r"-\d+-of-\d+.*")


def assemble_dataset(contents: Contents, problems: Problems, options: ReadOptions) -> Dataset:
    """Build a Dataset from `contents`, and add what is wrong with them to `problems`."""
    selection, dataset = select_tables(contents), Dataset(Description(), {}, corrections=contents.corrections)
    by_table: dict[Table, list[Record]] = {}
    for table in selection.tables:
        by_table[table] = read_records(table, sum(map(len, by_table.values())))
        dataset.notes += table.notes
    splits = _group_by_split(by_table, problems)
    dataset.splits, dataset.benchmark = list(splits), _find_benchmark(selection.tables)
    _report_unread_files(dataset, contents, selection, problems)
    records = [record for own in splits.values() for record in own]
    index = _index_scenes(dataset, contents, selection, records, problems, options)
    labelled = [split for split, own in splits.items() if not all(map(is_withheld, {r.truth for r in own}))]
    dataset.needs_test_set = labelled in ([UNSPLIT], [TRAIN])
    selected = _select_splits(splits, labelled, options, problems)
    for split, own in splits.items():
        if split in selected:
            validate_records(own, split in labelled, problems)
            _add_part(dataset, split, own, index, problems, options)
        else:
            for record in get_remaining(own):
                record.exclusion = OTHER_SPLIT if split in labelled else UNLABELLED
    if index and options.media == "scenes":
        dataset.scenes = index.build_table()
    if index and options.strict:
        for source in chain.from_iterable(contents.scenes.values()):
            index.read_key(source)
    _cast_integer_ids(dataset, records)
    dataset.files = [_describe_file(table, own) for table, own in by_table.items()]
    annotated = {file.table.annotations: file for file in dataset.files[::-1] if file.table and file.table.annotations}
    dataset.files += [file.join_annotations(annotations) for annotations, file in annotated.items()]
    describe_dataset(dataset)
    return dataset


def _find_benchmark(tables: list[Table]) -> Benchmark | None:
    return next(iter(benchmarks)) if len(benchmarks := {table.benchmark for table in tables}) == 1 else None


def _group_by_split(by_table: dict[Table, list[Record]], problems: Problems) -> dict[str, list[Record]]:
    """A row's split is in its column, or else in its file's path. The standard splits come first."""
    splits = defaultdict(list)
    for table, records in by_table.items():
        cells, default = table.get_role_texts("split"), find_split_in_path(table.path)
        names = {cell: normalize_split_name(cell) or default for cell in set(cells)}
        if len(names) > MAX_SPLITS:
            problems.add_fatal(f"{table.path}: has {len(names):,} splits, and the limit is {MAX_SPLITS}")
            continue
        for record, cell in zip(records, cells, strict=True):
            record.split = names[cell] or UNSPLIT
        if any(names.values()):
            unnamed = (record for record, cell in zip(records, cells, strict=True) if not names[cell])
            exclude_bad_rows(unnamed, "rows without a split, which the others have", problems)
        for record in get_remaining(records):
            splits[record.split].append(record)
    if UNSPLIT in splits and len(splits) > 1:
        for path in dict.fromkeys(record.table.path for record in splits.pop(UNSPLIT)):
            problems.add_fatal(
                f"{path}: other tables have a split, so give it a split column, or a name such as train.csv"
            )
    order = dict.fromkeys([*STANDARD_SPLITS.values(), *sorted(splits)])
    return {split: splits[split] for split in order if split in splits}


def _report_unread_files(dataset: Dataset, contents: Contents, selection: TableSelection, problems: Problems) -> None:
    for error in selection.damaged.values():
        problems.add_fatal(error)
    for path, cause in selection.unrelated.items():
        # To leave out what was meant as a split would change the experiment.
        is_split = find_split_in_path(path) not in ("", *dataset.splits) and not path.lower().endswith(".json")
        if is_split or not selection.tables:
            problems.add_fatal(cause)
        else:
            dataset.notes.append(f"Not read: {cause}.")
    dataset.notes += [f"Not read: {cause}." for cause in selection.redundant.values()]
    dataset.unread = [*contents.errors, *(table.path for table in contents.tables if table not in selection.tables)]


def _index_scenes(
    dataset: Dataset,
    contents: Contents,
    selection: TableSelection,
    records: list[Record],
    problems: Problems,
    options: ReadOptions,
) -> SceneIndex | None:
    """Even where no scene is required, their content tells which rows are about identical scenes."""
    has_images = any(record.image for record in records)
    if any(table.read_scene for table in selection.tables) or (has_images and contents.scenes):
        return SceneIndex(contents.scenes, problems if options.media == "scenes" else Problems())
    if contents.scenes and records:
        dataset.notes.append("The scenes are not used: no table has a column named image, image_id or scene.")
    for path in selection.unrelated if has_images and options.media == "scenes" else ():
        if re.search("scene|graph", path.lower()):  # the blind models alone are not what was meant
            problems.add_fatal(f"{path}: holds no scenes in GQA's format, which is one JSON object of scenes by id")
    return None


def _select_splits(
    splits: dict[str, list[Record]], labelled: list[str], options: ReadOptions, problems: Problems
) -> list[str]:
    if options.part:
        # Rows without a split stand for any, and a test set may have to be held out from train.
        fallback = list(splits) if list(splits) == [UNSPLIT] else labelled if labelled == [TRAIN] else []
        return [options.part.split] if options.part.split in splits else fallback
    if splits and not labelled:
        tables = list(dict.fromkeys(record.table for records in splits.values() for record in records))
        problems.add_fatal(
            f"{format_examples([table.path for table in tables])}: no row has an answer, in a column named answer or "
            "label. If another column holds the truth, pass --map answer=COLUMN"
        )
    return list(splits) if options.strict else labelled


def _add_part(
    dataset: Dataset,
    split: str,
    records: list[Record],
    index: SceneIndex | None,
    problems: Problems,
    options: ReadOptions,
) -> None:
    part, missing = Part("", split), []
    for record in get_remaining(records) if index else ():
        if key := index and index.find_key(record):
            record.image_key, record.image = key, record.image or key
        elif options.media == "scenes":
            missing.append(record)
    exclude_bad_rows(missing, "questions without a readable scene", problems, "image")
    _unify_categories(records)
    deduplicate_records(records, problems)
    _name_categories_after_files(records)
    remaining, counts = get_remaining(records), Counter(record.exclusion for record in records)
    paths = format_examples(list(dict.fromkeys(record.table.path for record in records)))
    if counts[MULTIPLE_CHOICE] > len(remaining) and all(record.options for record in remaining):
        problems.add_fatal(
            f"{paths}: {counts[MULTIPLE_CHOICE]:,} of the {len(records):,} questions are multiple choice, which binvqa "
            "does not score; it scores yes/no questions"
        )
    elif not remaining and (not problems.found or counts[OPEN]):
        problems.add_fatal(f"{paths}: has no yes/no question{part.format_suffix()}")
    for reason in (reason for reason in (OPEN, MULTIPLE_CHOICE) if counts[reason]):
        dataset.notes.append(f"Excluded {counts[reason]:,} {reason}{part.format_suffix()}.")
    # A question is repeated by design in a file that holds several models or seeds.
    repeats = [r.id for r in records if r.original and not (r.table.roles["model"] or r.table.roles["seed"])]
    if repeats:
        ids = format_examples(list(dict.fromkeys(repeats)))
        dataset.notes.append(f"Excluded {len(repeats):,} {REPEATED}{part.format_suffix()} (id {ids}).")
    if remaining:
        dataset.parts[part] = build_part(remaining)
    else:
        dataset.notes.append(f"No question is left{part.format_suffix()} once the bad rows are skipped.")


def _unify_categories(records: list[Record]) -> None:
    """Give the categories that differ only in letter case their commonest spelling."""
    counts, spellings = Counter(record.category for record in records), dict[str, str]()
    for name in sorted(counts, key=lambda name: (counts[name], name)):
        spellings[name.casefold()] = name
    for record in records if len(spellings) < len(counts) else ():
        record.category = spellings[record.category.casefold()]


def _name_categories_after_files(records: list[Record]) -> None:
    """Where a split has several files, a row without a category takes its file's name. Shards are one file."""
    paths = {table: PurePosixPath(table.path) for table in {record.table for record in get_remaining(records)}}
    stems = {table: _SHARD_SUFFIX.sub("", path.stem) for table, path in paths.items()}
    full_names = {table: str(path.parent / stems[table]) for table, path in paths.items()}
    names = stems if len(set(stems.values())) == len(set(full_names.values())) else full_names
    for record in get_remaining(records) if len(set(names.values())) > 1 else ():
        record.category = record.category or names[record.table]


def _cast_integer_ids(dataset: Dataset, records: list[Record]) -> None:
    if all(_INTEGER.fullmatch(record.id) for record in records if record.id):
        for part, rows in dataset.parts.items():
            column = rows.column_names.index("given_id")
            dataset.parts[part] = rows.set_column(column, "given_id", rows["given_id"].cast(pa.int64()))


def _describe_file(table: Table, records: list[Record]) -> InputFile:
    parts = {split: Part("", split) for split in {record.split for record in records}}
    return InputFile(
        table.path,
        table.numbers,
        [record.id for record in records],
        [parts[record.split] for record in records],
        [(record.original or record).question_id for record in records],
        [record.exclusion for record in records],
        table,
    )


def describe_dataset(dataset: Dataset) -> None:
    """Set the description of `dataset` from its parts: each but train is a test set."""
    tested = [part for part in dataset.parts if part.split != TRAIN]
    grouped = [part for part in tested if dataset.parts[part]["grouped"].to_numpy().any()]
    kind = "" if dataset.scenes is None else "clipart" if dataset.scenes["clipart"].to_numpy().all() else "graph"
    dataset.description = Description(
        title="Yes/no questions about scenes" if kind else "Yes/no questions",
        scenes=kind,
        trains={TRAIN: Part("", TRAIN)},
        tests=[
            *(Test(part.split, part, "Accuracy", TRAIN) for part in tested),
            *(Test(f"{part} groups", part, "Group accuracy", TRAIN, "groups") for part in grouped),
        ],
        resampled="rows that share a group or a scene",
    )
    for reader in READERS:
        dataset.description = reader.describe(dataset) or dataset.description
