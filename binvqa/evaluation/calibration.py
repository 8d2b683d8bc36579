"""Whether a yes/no model is right as often as its probabilities say."""

import numpy as np

from binvqa.evaluation.predictions import System
from binvqa.evaluation.scorer import to_percent
from binvqa.runs.record import Calibration

BINS = 10  # of equal width, over the probability of the answer given
SURE = 0.9


def measure(p_yes: np.ndarray, yes: np.ndarray) -> tuple[float, float, float]:
    """The expected calibration error, the Brier score, and the share of rows that are wrong and sure."""
    confidence, right = np.maximum(p_yes, 1 - p_yes).round(12), (p_yes >= 0.5) == yes
    gaps = np.bincount(np.minimum((confidence * BINS).astype(int), BINS - 1), confidence - right)
    return np.abs(gaps).sum() / len(yes), np.mean((p_yes - yes) ** 2), np.mean(~right & (confidence >= SURE))


def calibration(systems: list[System], test: str, answers: np.ndarray, p_yes: np.ndarray) -> list[Calibration]:
    """`p_yes` is [systems, seeds, rows]. Rows whose majority is neither yes nor no do not count."""
    counted, found = np.isin(answers, ["yes", "no"]), []
    for system, seeds in zip(systems, p_yes[..., counted], strict=True) if counted.any() else ():
        error, brier, sure = np.mean([measure(seed, answers[counted] == "yes") for seed in seeds], 0)
        found.append(
            Calibration(*system, test, int(counted.sum()), to_percent(error), round(float(brier), 6), to_percent(sure))
        )
    return found
