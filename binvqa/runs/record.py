"""The stored format of a run: run.json and results.json. docs/formats.md describes the rest."""

from typing import Any, TypeVar

import msgspec

from binvqa.datasets.description import Description
from binvqa.errors import DataError
from binvqa.storage import Location
from binvqa.storage.formats import from_json

FORMAT = 2  # format 1 lacks the fields that have a default below, and is read as it is
VALIDATION = "validation"  # the `test` of the rows in Results.validation
T = TypeVar("T")


class DataSummary(msgspec.Struct):
    location: str
    generated: bool
    rows: dict[str, int]  # by part
    majority_only: list[str]  # the parts without ten answers
    dropped: dict[str, int]  # rows, by reason
    left_out: list[str]  # rows of the tables, and why
    notes: list[str]
    vectors: str
    files: dict[str, str]  # a fingerprint for each archive or folder
    aligned_by: dict[str, dict[str, int]] = {}  # by training set: test phrases, by the way they were aligned
    description: Description = msgspec.field(default_factory=Description)


class StoredFile(msgspec.Struct, frozen=True):
    path: str  # within the run
    sha256: str


class StoredModel(msgspec.Struct):
    member: str
    variant: str
    train: str
    seed: int
    weights: StoredFile
    fitted: StoredFile | None
    seconds: float  # that training took


class UsersModel(msgspec.Struct):
    """A run never holds its code, only enough to know that code again."""

    file: str  # as the user typed it
    key: str


class Run(msgspec.Struct):
    format: int
    id: str
    command: str
    preset: str
    settings: dict[str, Any]
    departures: dict[str, Any]  # the settings that shape numbers and are not the preset's
    versions: dict[str, str]
    inputs: DataSummary
    devices: str
    timings: dict[str, float]
    units: list[str]  # of the cache
    built: list[str]  # those that this run had to compute
    models: list[StoredModel]
    vectors: StoredFile | None
    encoders: dict[str, Any]
    previous: str = ""
    changes: list[str] = []
    drops: list[str] = []
    accepted: bool = True  # false if fail_on_drop rejected it
    users_models: dict[str, UsersModel] = {}


class Row(msgspec.Struct):
    model: str
    variant: str
    train: str
    test: str
    metric: str
    mean: float
    low: float
    high: float
    per_seed: list[float]
    n: int
    paper: float | None

    @property
    def name(self) -> str:
        return f"{self.model} ({self.variant})" if self.variant else self.model


class Comparison(msgspec.Struct):
    """A paired test: `model` minus `against`."""

    model: str
    against: str
    train: str
    test: str
    difference: float
    low: float
    high: float
    p: float  # two-sided, with Holm's correction among the tests on one training and test set


class TypeScore(msgspec.Struct):
    model: str
    train: str
    test: str
    question_type: str
    n: int
    mean: float


class Analysis(msgspec.Struct):
    """Section 5.4, on the corrected rows of one test set. Percentages."""

    train: str
    test: str
    n: int
    tuples_right: float
    aligned_right: float | None  # of the known objects in rows whose tuple is right
    automatic: float
    corrected: float


class Balance(msgspec.Struct):
    """Section 3.2, as percentages of one test set's questions. The two causes are known only where it has groups."""

    test: str
    n: int
    unbalanced: float  # without a scene that has the opposite answer
    without_complement: float | None
    in_failed_pair: float | None


class Calibration(msgspec.Struct):
    """How far a model's probabilities can be trusted, as the mean over its seeds."""

    model: str
    variant: str
    train: str
    test: str
    n: int
    expected_calibration_error: float  # in points
    brier: float  # from 0 to 1
    wrong_and_sure: float  # the percentage of rows answered wrongly with a probability of 0.9 or more


class Cue(msgspec.Struct):
    """Words that give the answer away."""

    words: str
    answer: str
    share: float  # the percentage of the questions with these words that have that answer
    n: int


class Bias(msgspec.Struct):
    """Whether a blind baseline beats the best constant answer on one set of rows. Scores are percentages."""

    test: str
    constant: float
    blind: float  # of the best baseline
    p: float
    significant: bool
    baseline: str  # the name of the best
    n: int
    train: str  # what the baselines were fitted to, or "cross-validated"
    cues: list[Cue] = []


class Tried(msgspec.Struct):
    """One candidate of a search, as far as it got."""

    model: str
    train: str
    settings: dict[str, Any]
    epochs: int = 0
    validation_loss: float | None = None  # none if training diverged
    chosen: bool = False


class Results(msgspec.Struct):
    format: int
    generated: bool
    rows: list[Row]
    comparisons: list[Comparison]
    by_question_type: list[TypeScore]
    analysis: list[Analysis]
    calibration: list[Calibration] = []
    unseen_sentences: list[Row] = []  # on the test rows whose words no row of the training set has
    constant: dict[str, float] = {}  # by test set: what the best constant answer scores
    validation: list[Row] = []  # on the rows that each training set holds out
    search: list[Tried] = []
    blind: list[str] = []  # the models that never see the scene or photo
    balance: list[Balance] = []
    bias: list[Bias] = []  # by test set
    metrics: list[Row] = []  # precision, recall, F1 and the share of yeses


class _Versioned(msgspec.Struct):
    format: int


def read_stored(file: Location, shape: type[T]) -> T:
    data = file.read()
    if (found := from_json(data, _Versioned, file).format) > FORMAT:
        raise DataError(f"{file}: has format {found}, and this binvqa reads up to {FORMAT}; upgrade binvqa")
    return from_json(data, shape, file)
