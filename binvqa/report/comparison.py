"""The report of `binvqa compare`."""

from importlib.metadata import version

from binvqa.evaluation.baselines import BASELINES, CROSS_VALIDATED, REGRESSION
from binvqa.evaluation.bias import ALL
from binvqa.evaluation.findings import Findings
from binvqa.evaluation.metrics import EXACT, GROUPS, METRICS, PAIRS, UNREADABLE, VQA, get_retrieval_metrics
from binvqa.report.bias_tables import build_bias_table, build_input_table
from binvqa.report.page import GENERATED, Page, page_files
from binvqa.report.tables import TYPES_SHOWN, Table, highest, paired_tests, titled, with_interval
from binvqa.report.writers import markdown_bullets, markdown_table, markdown_text
from binvqa.runs.record import Row

TITLE = "How much of each score is language bias"
FEW_CATEGORIES = 3  # so few are each printed in full


class _Tables:
    def __init__(self, findings: Findings) -> None:
        self.findings, self.models = findings, [*findings.models, *BASELINES]
        self.cells = {(row.model, row.test, row.metric): row for row in findings.rows}
        self.sizes = {row.test: row.n for row in findings.rows if row.metric == EXACT and row.test != ALL}
        self.categories = sorted(sorted(self.sizes, key=lambda name: -self.sizes[name])[:TYPES_SHOWN])
        self.shown = ""
        if len(self.categories) < len(self.sizes):
            self.shown = f"; the {len(self.categories)} largest of {len(self.sizes)} categories, and the JSON has all"
        self.few = self.categories if 1 < len(self.categories) <= FEW_CATEGORIES else []

    def _title(self, title: str) -> str:
        return titled(title, self.findings.generated)

    def _name(self, model: str) -> str:
        return f"{model} (blind)" if model in BASELINES and "blind" not in model else model

    def _blind_note(self, test: str) -> str:
        train = self.cells[REGRESSION, test, EXACT].train
        note = f"blind rows are {train if train == CROSS_VALIDATED else f'trained on {train}'}"
        return note if test == ALL else f"{note}, with this category as a benchmark of its own"

    def metrics(self, test: str) -> Table:
        """A line a model, and a column a metric."""
        metrics = [metric for metric in METRICS if (REGRESSION, test, metric) in self.cells]
        if not get_retrieval_metrics("no").keys().isdisjoint(metrics):  # the benchmark's papers give those instead
            metrics = [metric for metric in metrics if metric not in get_retrieval_metrics("yes")]
        counts = {metric: self.cells[REGRESSION, test, metric].n for metric in metrics}
        if PAIRS in counts and counts[PAIRS] == counts.get(GROUPS):  # every group is a pair
            metrics.remove(GROUPS)
        if not self.findings.unreadable:
            metrics.remove(UNREADABLE)
        grid = [[self.cells[model, test, metric] for metric in metrics] for model in self.models]
        lines = [[self._name(model), *map(with_interval, rows)] for model, rows in zip(self.models, grid, strict=True)]
        best = [
            (at, column + 1)
            for column, metric in enumerate(metrics)
            for at in (highest([rows[column] for rows in grid]) if METRICS[metric].is_ranked else ())
        ]
        nouns = {EXACT: "questions", PAIRS: "pairs", GROUPS: "groups"}
        sizes = ", ".join(f"{counts[metric]:,} {nouns[metric]}" for metric in metrics if metric in nouns)
        header = ["Model", *(METRICS[metric].label for metric in metrics)]
        title = "All questions" if test == ALL else f"Category {test}"
        return Table(self._title(title), f"{sizes}; {self._blind_note(test)}", header, lines, frozenset(best))

    def _across(self, title: str, note: str, first: str, rows: list[Row], tests: list[str]) -> list[Table]:
        """A line a test, and a column a model."""
        cells = {(row.test, row.model): row for row in rows}
        models = [model for model in self.models if any((test, model) in cells for test in tests)]
        grid = [[cells[test, model] for model in models] for test in tests if models and (test, models[0]) in cells]
        lines = [[line[0].test, f"{line[0].n:,}", *map(with_interval, line)] for line in grid]
        best = frozenset((at, column + 2) for at, line in enumerate(grid) for column in highest(line))
        header = [first, "n", *map(self._name, models)]
        return [Table(self._title(title), note, header, lines, best, keys=2)] if lines else []

    def build_benchmark_table(self) -> list[Table]:
        """The figures that the benchmark's papers report on all its rows."""
        metrics = list(dict.fromkeys(row.metric for row in self.findings.rows if row.metric not in METRICS))
        lines = [
            [self._name(m), *(with_interval(self.cells[m, ALL, metric]) for metric in metrics)] for m in self.models
        ]
        title = self._title(f"{self.findings.benchmark}'s own metrics")
        return [Table(title, "as its papers report them", ["Model", *metrics], lines)] if metrics else []

    def build_reading_tables(self) -> list[Table]:
        """How the files were read: their rows, and the step that decided each reply."""
        steps = self.findings.extraction
        names = list(dict.fromkeys(step for counts in steps.values() for step in counts))
        lines = [[model, *(f"{counts.get(name, 0):,}" for name in names)] for model, counts in steps.items()]
        table = Table("How the answers were read", "the number that each step decided", ["Model", *names], lines)
        return [build_input_table("Input rows", self.findings.input), table, *self.unreadable()]

    def summary(self) -> list[Table]:
        findings, tables = (
            self.findings,
            [self.metrics(ALL), *self.build_benchmark_table(), *map(self.metrics, self.few)],
        )
        metric = "VQA accuracy" if findings.metric == VQA else "accuracy"
        if len(self.categories) > FEW_CATEGORIES:
            for kind, name in ((findings.metric, metric), (GROUPS, "share of groups with every row right")):
                rows = [row for row in findings.rows if row.metric == kind]
                title = "Groups by category" if kind == GROUPS else "By category"
                tables += self._across(
                    title,
                    f"{name}; each category is a benchmark of its own{self.shown}",
                    "Category",
                    rows,
                    self.categories,
                )
        note = "the sum over the tasks of accuracy and group accuracy, so up to 200 a task"
        tables += self._across(
            f"{findings.benchmark}'s score", note, "Tasks", findings.mme, [*dict.fromkeys(r.test for r in findings.mme)]
        )
        biases = [bias for bias in findings.bias if bias.test in (ALL, *self.categories) or bias.significant]
        tables.append(build_bias_table(self._title("Language bias"), biases))
        rows = [row for row in findings.blind_wrong if row.model in findings.models]
        note = f"{metric} on the questions that {REGRESSION} gets wrong"
        biased = [bias.test for bias in biases if bias.significant and bias.test in (ALL, *self.few)]
        return tables + self._across("Where the words mislead", note, "Category", rows, biased)

    def paired(self, tests: list[str]) -> list[Table]:
        chosen = [test for test in self.findings.comparisons if test.test in tests]
        return paired_tests(chosen, self.findings.generated)

    def unreadable(self) -> list[Table]:
        lines = [
            [unread.model, f"{unread.count:,}", id_, text[:100] or "(empty)"]
            for unread in self.findings.unreadable
            for id_, text in unread.examples
        ]
        note = "examples of what was read as neither yes nor no, and counts as wrong"
        return [Table("Unreadable answers", note, ["Model", "Count", "Id", "Answer"], lines, keys=4)] if lines else []


def markdown_comparison(findings: Findings) -> str:
    tables = _Tables(findings)
    sections = [
        f"# {TITLE}",
        *([f"**{GENERATED}**"] if findings.generated else []),
        *map(markdown_text, findings.verdict),
        *map(markdown_table, [*tables.summary(), *tables.paired([ALL]), *tables.build_reading_tables()]),
        "## Notes",
        markdown_bullets(findings.notes),
    ]
    return "\n\n".join(sections) + "\n"


def comparison_files(findings: Findings) -> dict[str, bytes]:
    from binvqa.report.comparison_plots import comparison_plots  # matplotlib is slow to import

    tables = _Tables(findings)
    many = tables.categories if len(tables.categories) > FEW_CATEGORIES else []
    page = Page(
        title=TITLE,
        subtitle=f"binvqa compare, on {findings.data}",
        generated=findings.generated,
        lead=findings.verdict,
        notes=findings.notes,
        tables=tables.summary(),
        paired=tables.paired([ALL, *tables.few]),
        details={
            "How the files were read": tables.build_reading_tables(),
            "Each category": list(map(tables.metrics, many)),
        },
        figures=comparison_plots(findings, [ALL, *tables.few], many),
        made_with=", ".join(f"{name} {version(name)}" for name in ("binvqa", "numpy", "scipy")) + ".",
    )
    return page_files(page, markdown_comparison(findings), findings.rows)
