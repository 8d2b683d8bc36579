"""The commands about data sets and questions."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Exit, Option

from binvqa.commands import options as o


class Collection(StrEnum):
    abstract = "abstract"
    coco = "coco"
    nlvr = "nlvr"
    word2vec = "word2vec"


Destination = Annotated[str, Argument(help="A folder or s3:// URI.", show_default=False)]


def download(
    collection: Annotated[Collection, Argument(case_sensitive=False)],
    dest: Destination,
    images: Annotated[bool, Option("--images", help="abstract: the PNGs too, for the report's gallery.")] = False,
    vqa_version: Annotated[int, Option(min=1, max=2, help="coco: the paper uses 1.")] = 1,
    mirror: Annotated[str | None, Option(help="A URL under which the same files lie side by side.")] = None,
) -> None:
    """Fetch the official files. Run it again to resume."""
    from binvqa.datasets.download import fetch
    from binvqa.datasets.sources import local_path, official_urls
    from binvqa.storage import locate

    folder = locate(dest)
    for url in official_urls(collection, images, vqa_version):
        name = url.rpartition("/")[2]
        file = folder / local_path(url)
        fetch(f"{mirror.rstrip('/')}/{name}" if mirror else url, file)
        print(file, flush=True)


def generate(
    dest: Destination,
    scenes: Annotated[int, Option(min=10, help="For training; val gets half as many.")] = 2000,
    seed: int = 0,
    clean: Annotated[bool, Option("--clean", help="No wrong complements and no dissenting voters.")] = False,
    held_out: Annotated[bool, Option("--held-out", help="Val has only unseen phrasings and pairings.")] = False,
    full_size: Annotated[bool, Option("--full-size", help="About 220 KB a scene, like real files.")] = False,
) -> None:
    """Write generated scenes and questions in the official archives' layout."""
    from binvqa.datasets.generated.archives import generate_into
    from binvqa.datasets.generated.examples import Recipe
    from binvqa.storage import locate

    generate_into(locate(dest), Recipe(scenes, seed, max(1, scenes // 20), clean, held_out, full_size))
    print(locate(dest))


def check(data: o.Data, column_map: o.Map = None) -> None:
    """List every problem with a data set, in one pass. Exits 1 if there is any."""
    from binvqa.datasets.readers.column_aliases import parse_column_map
    from binvqa.pipeline import check as checking
    from binvqa.storage import locate

    facts, problems = checking.check(locate(data), parse_column_map(column_map or []))
    print("\n".join([*facts, f"Problems: {len(problems):,}" if problems else "No problems.", *problems]))
    raise Exit(int(bool(problems)))


def audit(
    data: o.Data,
    worklist: Annotated[str | None, Option(help="Write all questions that need a complement to this CSV file.")] = None,
    as_json: o.Json = False,
    column_map: o.Map = None,
    skip_bad_rows: o.SkipBadRows = False,
) -> None:
    """Measure the language bias of any yes/no set, in VQA's format or as a table."""
    from binvqa.datasets.readers.column_aliases import parse_column_map
    from binvqa.evaluation.audit import audit_data
    from binvqa.report.audit import audit_markdown, worklist_csv
    from binvqa.storage import locate
    from binvqa.storage.outputs import write_output

    audits = audit_data(locate(data), skip_bad_rows, parse_column_map(column_map or []))
    if worklist:
        write_output(locate(worklist), worklist_csv(audits), [locate(data)])
    if as_json:
        o.print_json(audits)
    else:
        print(audit_markdown(audits))


def _lines(file: str) -> list[tuple[str, str]]:
    """The lines that are not blank, each with its place."""
    from binvqa.storage import locate
    from binvqa.storage.formats import to_text

    text = to_text(sys.stdin.buffer.read() if file == "-" else locate(file).read(), file)
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [(f"{file}, line {number}", line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def tuples(file: Annotated[str, Argument(help="A question a line; - for standard input.")]) -> None:
    """Print each question's <P, R, S> tuple, as JSON lines."""
    from binvqa.language.text import checked_question
    from binvqa.language.tuples import extract_tuples

    questions = [checked_question(line, place) for place, line in _lines(file)]
    for question, found in zip(questions, extract_tuples(questions), strict=True):
        o.print_json({"question": question, **found._asdict()}, indent=0)


def regions(
    file: Annotated[str, Argument(help="JSON lines of photo (a path) and query; - for standard input.")],
    preset: o.Preset = None,
    device: o.Device = None,
    config: o.Config = None,
    assignments: o.Set = None,
) -> None:
    """Print each query's retrieved boxes and its photo's salient box, as JSON lines."""
    settings = o.settings_from(config, assignments, preset=preset, device=device)
    from binvqa.answering.regions import find_regions

    for found in find_regions(_lines(file), file, settings):
        o.print_json(found, indent=0)
