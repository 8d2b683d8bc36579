"""Scores saved models beside the blind baselines: on all rows, on each category, and by a benchmark's own figures."""

from itertools import combinations

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import Benchmark, Dataset, Figure
from binvqa.datasets.description import Part
from binvqa.datasets.leakage import find_overlaps
from binvqa.evaluation.baselines import REGRESSION
from binvqa.evaluation.bias import ALL, BlindEvaluation, evaluate_blind
from binvqa.evaluation.calibration import calibration
from binvqa.evaluation.findings import Findings, Unreadable
from binvqa.evaluation.inversion import find_inversions
from binvqa.evaluation.metrics import (
    EXACT,
    GROUPS,
    PAIRS,
    UNREADABLE,
    YES_SHARE,
    Outcomes,
    Ratio,
    compute_metric,
    get_retrieval_metrics,
)
from binvqa.evaluation.predictions import Predictions, System, build_stored_table, describe_questions
from binvqa.evaluation.result_files.models import SavedModel
from binvqa.evaluation.statistics import Statistic, linearize_ratio
from binvqa.evaluation.verdict import describe_baselines
from binvqa.models.answers import probability_of_yes
from binvqa.runs.record import Row

FEW_CLUSTERS = 20  # below which the report warns that little can be concluded
EXAMPLE_COUNT = 5
Tests = dict[str, tuple[np.ndarray, BlindEvaluation]]


def score_models(
    findings: Findings,
    dataset: Dataset,
    parts: list[Part],
    rows: pa.Table,
    is_scored: np.ndarray,
    models: list[SavedModel],
) -> pa.Table:
    """Add the figures of `models` to `findings`, and return all predictions.

    `rows` are those of the `parts` of `dataset`, and the mask `is_scored` selects the ones that every model answered.
    """
    train_part, benchmark = dataset.get_training_part(parts[0]), dataset.benchmark or Benchmark("")
    train = dataset.parts[train_part] if train_part else None
    tests = evaluate_blind(rows, train, str(train_part), is_scored)
    overall = tests[ALL][1]
    scorer = overall.scorer
    predictions = {System(model.name): model.build_predictions(is_scored) for model in models}
    outcomes = {system: scorer.grade(seeds) for system, seeds in predictions.items()}
    has_pairs = np.bincount(np.unique(rows["group_id"].to_numpy(), return_inverse=True)[1]).max() == 2
    metrics = [findings.metric, EXACT, *([PAIRS] if has_pairs else []), GROUPS, *get_retrieval_metrics("yes")]
    metrics += [*get_retrieval_metrics(benchmark.positive), YES_SHARE, UNREADABLE]
    for indices, evaluation in tests.values():
        own = {system: answers.select(indices) for system, answers in outcomes.items()}
        _score_test(findings, evaluation, own, list(dict.fromkeys(metrics)))
    findings.benchmark = benchmark.name
    findings.notes += _describe_methods(tests, train, any(len(model.seeds) > 1 for model in models))
    _score_figures(findings, benchmark, tests, predictions, outcomes)
    overlaps = find_overlaps(dataset)
    findings.leaks = [found.message for part in parts for found in overlaps[str(part)] if found.is_severe]
    findings.leaks += find_inversions(overall, train)
    ids = scorer.rows["given_id"].cast(pa.string())
    for model, (system, seeds) in zip(models, predictions.items(), strict=True):
        findings.extraction[model.name] = model.count_steps(is_scored)
        findings.unreadable += _find_unreadable(model.name, seeds[0], ids)
        if not any(table["probability"].null_count for table in seeds):
            p_yes = np.array(list(map(probability_of_yes, seeds)))
            findings.calibration += calibration([system], ALL, scorer.rows["answer"].to_numpy(), p_yes[None])
    for name, table in overall.predictions.items():
        predictions[System(name)] = [
            table.append_column("text", table["answer"]).select(["text", "answer", "probability"])
        ]
        outcomes[System(name)] = overall.outcomes[name]
    questions = describe_questions(scorer.rows, ids)
    return pa.concat_tables(
        build_stored_table(
            {"model": system.model, "seed": seed}, {"test": scorer.rows["part"]} | questions, table, scores
        )
        for system, seeds in predictions.items()
        for seed, (table, scores) in enumerate(zip(seeds, outcomes[system].scores, strict=True))
    )


def _add_baselines(models: dict[System, Outcomes], evaluation: BlindEvaluation) -> dict[System, Outcomes]:
    return models | {system: evaluation.outcomes[name] for name, system in evaluation.systems.items()}


def _score_test(
    findings: Findings, evaluation: BlindEvaluation, models: dict[System, Outcomes], metrics: list[str]
) -> None:
    scorer, outcomes = evaluation.scorer, _add_baselines(models, evaluation)
    is_misleading = (scorer.truth.labels >= 0) & ~evaluation.outcomes[REGRESSION].is_correct[0]
    for system, own in outcomes.items():
        findings.rows += [row for metric in metrics if (row := scorer.estimate(system, own, metric))]
        if is_misleading.any() and system != evaluation.systems[REGRESSION]:
            ratio = Ratio(own.scores * is_misleading, is_misleading, int(is_misleading.sum()))
            findings.blind_wrong.append(scorer.summarize_ratio(system, findings.metric, ratio))
    pairs = [*combinations(models, 2), *((model, blind) for model in models for blind in evaluation.systems.values())]
    findings.comparisons += scorer.compare(outcomes, pairs, findings.metric)
    findings.bias.append(evaluation.bias)


def _describe_methods(tests: Tests, train: pa.Table | None, has_seeds: bool) -> list[str]:
    overall = tests[ALL][1]
    clusters, notes = overall.scorer.clusters, [describe_baselines(overall, train)]
    if len(tests) > 1:
        notes.append(
            "The blind figures for all questions never see a category. Those for a category treat it as a benchmark "
            "of its own, and are fitted to that category alone."
        )
    line = f"Figures are percentages, with 95% intervals over {clusters.count:,} "
    line += f"clusters, which keep together {', '.join(clusters.link_names)}" if clusters.link_names else "questions"
    notes.append(line + (", and over a model's seeds." if has_seeds else "."))
    if not overall.scorer.links.has_image.any():
        notes.append("The data names no images, so questions about one image count as independent.")
    return notes + (
        [f"Fewer than {FEW_CLUSTERS} clusters support almost no conclusion."] if clusters.count < FEW_CLUSTERS else []
    )


def _find_figure_tests(figure: Figure, tests: Tests) -> list[str]:
    """Return the test for each category of `figure`, which may be part of a file's name; none unless all are here."""
    found = [
        [test for test in tests if test.lower() == name] or [test for test in tests if name in test.lower()]
        for name in figure.categories or [ALL]
    ]
    return [test for (test,) in found] if all(len(candidates) == 1 for candidates in found) else []


def _estimate_figure(figure: Figure, tests: Tests, system: System, by_test: dict[str, Outcomes]) -> Row | None:
    """Sum the terms of `figure`, for the outcomes `by_test` of `system`."""
    scorer, term_count = tests[ALL][1].scorer, len(by_test) * len(figure.terms)
    per_seed, count, (residuals, weights) = np.zeros(1), 0, np.zeros((2, len(scorer.rows)))
    for test, outcomes in by_test.items():
        indices, evaluation = tests[test]
        for term in figure.terms:
            if not (ratio := compute_metric(term, evaluation.scorer.truth, outcomes)):
                return None
            statistic = linearize_ratio(ratio.numerators, ratio.denominators)
            per_seed = per_seed + statistic.per_seed / term_count
            residuals[indices] += statistic.residuals / term_count
            weights[indices] += statistic.weights
            count += ratio.item_count if term == figure.terms[0] else 0
    scale = 1 if figure.is_mean else term_count
    row = scorer.summarize(system, figure.metric, Statistic(per_seed, residuals, weights), count, scale)
    row.test = figure.test
    return row


def _score_figures(
    findings: Findings, benchmark: Benchmark, tests: Tests, predictions: Predictions, outcomes: dict[System, Outcomes]
) -> None:
    """Add the figures that the papers on `benchmark` report, and note where its own script would give others."""
    overall = tests[ALL][1]

    def estimate(figure: Figure, system: System, own: Outcomes | None) -> Row | None:
        by_test = {
            test: own.select(tests[test][0]) if own else tests[test][1].outcomes[system.model]
            for test in _find_figure_tests(figure, tests)
        }
        return _estimate_figure(figure, tests, system, by_test) if by_test else None

    for figure in benchmark.figures:
        for system in (*outcomes, *overall.systems.values()):
            if not (row := estimate(figure, system, outcomes.get(system))):
                continue
            (findings.rows if figure.test == ALL else findings.mme).append(row)
            if benchmark.official_rule and system in predictions:
                read_reply, rule = benchmark.official_rule
                answers = [list(map(read_reply, table["text"].to_pylist())) for table in predictions[system]]
                graded = overall.scorer.grade([pa.table({"answer": pa.array(seed, pa.string())}) for seed in answers])
                if (official := estimate(figure, system, graded)) and 0 < round(official.mean, 2) != round(row.mean, 2):
                    findings.notes.append(
                        f"{benchmark.name}'s own script {rule}, and gives {system.model} {official.mean:.2f} for "
                        f"{figure.test}."
                    )


def _find_unreadable(model: str, predictions: pa.Table, ids: pa.ChunkedArray) -> list[Unreadable]:
    is_unreadable, examples = predictions["answer"].is_null(), dict[str, str]()
    for id_, text in zip(ids.filter(is_unreadable), predictions["text"].filter(is_unreadable), strict=True):
        examples.setdefault(" ".join(text.as_py().split())[:200], id_.as_py())
        if len(examples) == EXAMPLE_COUNT:
            break
    shown = [(id_, text) for text, id_ in examples.items()]
    return [Unreadable(model, predictions["answer"].null_count, shown)] if shown else []
