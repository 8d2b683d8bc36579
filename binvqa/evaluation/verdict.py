"""States a benchmark's bias, and a comparison's outcome, in a few sentences."""

import pyarrow as pa

from binvqa.datasets.links import PAIR, RARE_TEXT
from binvqa.datasets.problems import format_examples
from binvqa.datasets.splitter import FOLD_COUNT
from binvqa.evaluation.baselines import REGRESSION
from binvqa.evaluation.bias import ALL, BlindEvaluation
from binvqa.evaluation.findings import Findings
from binvqa.evaluation.metrics import GROUPS, METRICS, PAIRS, VQA
from binvqa.evaluation.statistics import SIGNIFICANCE_LEVEL
from binvqa.runs.record import Bias, Row

MAX_DESCRIBED_MODELS = 4  # that get sentences of their own, the best first
MIN_PRINTED_P = 0.001
_MAX_NAMED_CATEGORIES = 3


def format_p_value(p: float) -> str:
    return f"< {MIN_PRINTED_P}" if p < MIN_PRINTED_P else f"{p:.3f}"


def _state_p_value(p: float) -> str:
    return f"p {format_p_value(p)}" if p < MIN_PRINTED_P else f"p = {format_p_value(p)}"


def _join_names(names: list[str] | tuple[str, ...], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if len(names) > 1 else "".join(names)


def _describe_cues(bias: Bias) -> str:
    cues = [f'"{cue.words}" ({cue.share:.0f}% {cue.answer})' for cue in bias.cues]
    return f" The words that most give the answer away are {_join_names(cues, 'and')}." if cues else ""


def describe_bias(biases: list[Bias], metric: str, subject: str = "this benchmark") -> list[str]:
    """Describe the bias of all rows, which is the first of `biases`, and of the worst category among the others."""
    overall, *categories = biases
    score = "has a VQA accuracy of" if metric == VQA else "scores"
    figures = (
        f"{score} {overall.blind:.1f}, against {overall.constant:.1f} for the best constant answer "
        f"({_state_p_value(overall.p)})"
    )
    biased = [bias for bias in categories if bias.significant and bias.n < overall.n]
    scope = f"in {subject} as a whole" if biased else f"in {subject}"
    if overall.significant:
        lines = [f"There is language bias in {subject}: without seeing any image, {overall.baseline} {figures}."]
        lines[0] += _describe_cues(overall)
    else:
        lines = [f"No language bias was detected {scope}: the best blind baseline {figures}."]
    if biased:
        worst = max(biased, key=lambda bias: bias.blind - bias.constant)
        lines.append(
            f"Taken as benchmarks of their own, {len(biased)} of the {len(categories)} categories "
            f"{'is' if len(biased) == 1 else 'are'} biased. The worst is {worst.test}, where {worst.baseline} scores "
            f"{worst.blind:.1f}, against {worst.constant:.1f} ({_state_p_value(worst.p)}).{_describe_cues(worst)}"
        )
    if overall.significant or biased:
        lines[-1] += (
            " Such bias is a property of the benchmark, not of a model: it does not show that any model uses it."
        )
    return lines


def describe_baselines(evaluation: BlindEvaluation, train: pa.Table | None) -> str:
    """Say what the baselines of `evaluation` were fitted to: the rows `train`, or folds."""
    if train is not None or not (families := evaluation.families):
        return f"The blind baselines were trained on the {len(train or ()):,} questions of {evaluation.train_name}."
    line = f"There is no separate train split, so the blind baselines were cross-validated in {FOLD_COUNT} folds"
    line += f", which keep together {_join_names(families.kept, 'and')}." if families.kept else "."
    if purged := [name for name in families.cut if name in (PAIR, RARE_TEXT)]:
        line += f" No fold is trained on part of {_join_names(purged, 'or')} and tested on the rest."
    if parted := [name for name in families.cut if name not in purged]:
        line += f" The folds cannot keep together {_join_names(parted, 'or')}, which would leave too little to split."
    line += " The prior is the best constant answer."
    return line


class _Narrator:
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.rows = {(row.model, row.test, row.metric): row for row in findings.rows}
        self.tests = {(test.model, test.against, test.test): test for test in findings.comparisons}

    def get_accuracy(self, model: str, test: str = ALL) -> Row:
        return self.rows[model, test, self.findings.metric]

    def describe_model(self, model: str) -> str:
        findings, own, bias = self.findings, self.get_accuracy(model), self.findings.bias[0]
        test, line = (
            self.tests[model, bias.baseline, ALL],
            f"{model} scores {own.mean:.1f} ({own.low:.1f}–{own.high:.1f})",
        )
        if test.p >= SIGNIFICANCE_LEVEL:
            line += f", which is not measurably different from the blind baseline ({_state_p_value(test.p)})."
        elif test.difference < 0:
            line += f", which is {-test.difference:.1f} points worse than the blind baseline."
        else:
            line += f", which is {test.difference:.1f} points better than the blind baseline."
            line += self.describe_weak_categories(model)
        for row in (row for row in findings.blind_wrong if (row.model, row.test) == (model, ALL) and bias.significant):
            line += f" On the {row.n:,} questions that {REGRESSION} gets wrong, it scores {row.mean:.1f}."
        figures = [f"{r.metric} {r.mean:.2f}" for r in findings.rows if r.model == model and r.metric not in METRICS]
        figures += [f"{row.mean:.2f} for {row.test}" for row in findings.mme if row.model == model]
        for metric, noun in ((PAIRS, "pairs"), (GROUPS, "groups")):
            if sets := self.rows.get((model, ALL, metric)):
                line += f" It gets {sets.mean:.1f}% of the {noun} wholly right."
                break
        if figures:
            line += f" By {findings.benchmark}'s own metrics, it has {_join_names(figures, 'and')}."
        for unreadable in (found for found in findings.unreadable if found.model == model):
            line += f" {unreadable.count:,} of its answers could not be read as yes or no, and count as wrong."
        return line

    def describe_weak_categories(self, model: str) -> str:
        categories = self.findings.bias[1:]
        tests = [(bias, self.tests[model, bias.baseline, bias.test]) for bias in categories]
        weak = [bias for bias, test in tests if test.p >= SIGNIFICANCE_LEVEL or test.difference < 0]
        if len(weak) > _MAX_NAMED_CATEGORIES:
            names = format_examples([bias.test for bias in weak])
            return f" It is not measurably better in {len(weak)} of the {len(categories)} categories ({names})."
        figures = [f"{b.test} ({self.get_accuracy(model, b.test).mean:.1f} against {b.blind:.1f})" for b in weak]
        return f" It is not measurably better on {_join_names(figures, 'or')}." if weak else ""

    def describe_lead(self, first: str, second: str) -> str:
        test = self.tests.get((first, second, ALL)) or self.tests[second, first, ALL]
        if test.p < SIGNIFICANCE_LEVEL:
            return f"{first} is the best, {abs(test.difference):.1f} points ahead of {second}."
        return f"The best two, {first} and {second}, are not measurably different ({_state_p_value(test.p)})."


def describe_findings(findings: Findings, exclusions: dict[str, int]) -> list[str]:
    """Return the verdict on `findings`. `exclusions` counts by reason the questions that cannot be scored."""
    narrator, scored_count = _Narrator(findings), findings.bias[0].n
    ranked = sorted(findings.models, key=lambda model: -narrator.get_accuracy(model).mean)
    lines = []
    if findings.subset:
        lines.append(f"This is a subset: only {scored_count:,} of the {findings.questions:,} questions are scored.")
    lines.append(" ".join([*describe_bias(findings.bias, findings.metric), *findings.leaks]))
    lines += map(narrator.describe_model, ranked[:MAX_DESCRIBED_MODELS])
    if len(ranked) > 1:
        lines.append(narrator.describe_lead(*ranked[:2]))
    if exclusions:
        excluded = _join_names([f"{count:,} {reason}" for reason, count in exclusions.items()], "and")
        lines.append(f"These figures are for {scored_count:,} yes/no questions, and leave out {excluded}.")
    return lines
