"""When published figures may stand beside ours."""

from binvqa.datasets.description import Published
from binvqa.runs.record import DataSummary

TOLERANCE = 0.001  # of a part's rows: the authors' own lists are one row short


def miscounts(data: DataSummary) -> dict[str, tuple[int, int]]:
    """The parts that lack the official row count: what they have, and that count."""
    official = data.description.official_rows
    return {part: (rows, official[part]) for part, rows in data.rows.items() if official.get(part, rows) != rows}


def why_not_official(data: DataSummary) -> str:
    """Empty if the data is what the papers used."""
    description = data.description
    if data.generated:
        return "the data is generated"
    if any(abs(rows - official) > TOLERANCE * official for rows, official in miscounts(data).values()):
        return "the data does not have the official row counts"
    if description.needs_votes and any(str(test.part) in data.majority_only for test in description.tests):
        return "the annotations lack the ten answers"
    return description.unofficial


def published(data: DataSummary) -> list[Published]:
    return [] if why_not_official(data) else data.description.published
