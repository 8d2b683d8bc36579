"""The one module of 95% intervals and paired tests. Rows that are linked count as one observation, a cluster.

Every figure is a ratio of two sums over rows. Its variance follows from the rows' residuals, summed by cluster.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from binvqa.datasets.links import (
    GROUP,
    IMAGE,
    MAX_CHAIN_SHARE,
    MAX_COMPONENT_SHARE,
    NO_LINK,
    REPEAT,
    Links,
    combine_keys,
)

SIGNIFICANCE_LEVEL = 0.05
_UPPER_QUANTILE = 1 - SIGNIFICANCE_LEVEL / 2
_PRIOR_ERROR_COUNT = 0.5  # in wholly wrong clusters
_SCORE_RESOLUTION = 3600  # steps to a point, which VQA's thirtieths averaged over a few seeds need
_MAX_EXACT_STEPS = 5_000_000  # of the convolution in an exact permutation test


def _count_effective(totals: np.ndarray) -> float:
    """Return Kish's effective number of clusters that have the weights `totals`."""
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


class Clusters:
    """The clusters of the rows that `links` describes.

    Where links chain too many rows to form one cluster, as pairs do with photos, each kind of link is a clustering of
    its own, and their variances combine as in Cameron, Gelbach and Miller (2011).
    """

    def __init__(self, links: Links) -> None:
        components = links.find_components((GROUP, REPEAT, IMAGE), MAX_CHAIN_SHARE)
        self.codes, self.count, self.link_names = components.codes, int(components.codes.max()) + 1, components.kept
        self._crossed = []  # (indices of linked rows, their codes, their codes within each cluster)
        for key in (*(links.declared[name] for name in components.cut), links.rare_texts):
            linked = np.flatnonzero(key != NO_LINK)
            if len(linked) and np.bincount(key[linked]).max() <= MAX_COMPONENT_SHARE * len(key):
                cells = combine_keys(key[linked], self.codes[linked])
                if cells.max() + 1 > len(np.unique(key[linked])):
                    self._crossed.append((linked, key[linked], cells))

    def sum_by_cluster(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, values)

    def count_effective(self, weights: np.ndarray) -> float:
        """Return the effective number of independent clusters, for rows that have `weights`."""
        counts = [_count_effective(self.sum_by_cluster(weights))]
        for linked, codes, _ in self._crossed:
            counts.append(_count_effective(np.append(np.bincount(codes, weights[linked]), np.delete(weights, linked))))
        return min(counts)

    def compute_crossed_variance(self, residuals: np.ndarray) -> float:
        """Return the variance of the sum of `residuals` that the links across clusters add."""
        sums = (
            [np.bincount(key, residuals[linked]) for key in (codes, cells)] for linked, codes, cells in self._crossed
        )
        return sum((max(0.0, float(by_key @ by_key - by_cell @ by_cell)) for by_key, by_cell in sums), 0.0)

    def compute_variance(self, residuals: np.ndarray) -> float:
        """Return the variance of the sum of `residuals`."""
        sums = self.sum_by_cluster(residuals)
        return float(sums @ sums) + self.compute_crossed_variance(residuals)


class Statistic(NamedTuple):
    """A figure from 0 to 1, linearised."""

    per_seed: np.ndarray  # [seeds]
    residuals: np.ndarray  # [rows]: each row's share of the figure's error, as the mean over seeds
    weights: np.ndarray  # [rows]: each row's share of the denominator


def linearize_ratio(numerators: np.ndarray, denominators: np.ndarray) -> Statistic:
    """Return the ratio of the sums of `numerators` [seeds, rows] and `denominators` [rows] or [seeds, rows]."""
    denominators = np.atleast_2d(denominators)
    totals = denominators.sum(1, float, keepdims=True)
    scale = 1 / np.where(totals > 0, totals, np.inf)
    per_seed = numerators.sum(1, float, keepdims=True) * scale
    residuals = (numerators - per_seed * denominators) * scale
    return Statistic(per_seed[:, 0], residuals.mean(0), denominators.mean(0))


def _add_seed_variance(variance: float, degrees: float, seeds: Sequence[np.ndarray]) -> tuple[float, float]:
    """Add the variance of the mean of each of `seeds`. Return the total and Satterthwaite's degrees of freedom."""
    terms = [(variance, max(1.0, degrees)), *((s.var(ddof=1) / len(s), len(s) - 1) for s in seeds if np.ptp(s) > 0)]
    total = sum(term for term, _ in terms)
    return total, total**2 / sum(term**2 / dof for term, dof in terms) if total > 1e-24 else max(1.0, degrees)


def compute_interval(statistic: Statistic, clusters: Clusters) -> tuple[float, float]:
    """Return the Clopper-Pearson interval at the effective sample size, as in Korn and Graubard (1998)."""
    mean, residuals = float(statistic.per_seed.mean()), statistic.residuals
    cluster_count, row_count = clusters.count_effective(statistic.weights), _count_effective(statistic.weights)
    if not cluster_count:
        return 0.0, 1.0
    variance = clusters.compute_variance(residuals) * _correct_for_few(cluster_count) / _correct_for_few(row_count)
    variance = max(variance, float(residuals @ residuals))
    # Few errors cannot show how alike a cluster's rows are, so the variance is shrunk towards that of equal rows.
    error_count, worst_variance = cluster_count * min(mean, 1 - mean), mean * (1 - mean) / cluster_count
    variance += max(0, worst_variance - variance) * _PRIOR_ERROR_COUNT / (_PRIOR_ERROR_COUNT + error_count)
    variance, degrees = _add_seed_variance(variance, cluster_count - 1, [statistic.per_seed])
    if variance > 1e-24 and 0 < mean < 1:
        ratio = special.stdtrit(max(1.0, row_count - 1), _UPPER_QUANTILE) / special.stdtrit(degrees, _UPPER_QUANTILE)
        size = mean * (1 - mean) / variance * min(1.0, ratio**2)
    else:
        size = cluster_count
    low = special.betaincinv(size * mean, size * (1 - mean) + 1, 1 - _UPPER_QUANTILE) if mean > 0 else 0.0
    high = special.betaincinv(size * mean + 1, size * (1 - mean), _UPPER_QUANTILE) if mean < 1 else 1.0
    return min(float(low), mean), max(float(high), mean)


def _correct_for_few(count: float) -> float:
    """Return Bessel's correction for a variance that was estimated from `count` observations."""
    return count / (count - 1) if count >= 2 else 2.0


def compute_permutation_p(differences: np.ndarray) -> float:
    """Return the two-sided p-value of flipping the sign of each cluster's total in `differences`.

    It is exact, unless so many clusters differ that the normal approximation is as good. For single rows that are
    right or wrong, this is McNemar's exact test.
    """
    steps = np.rint(differences * _SCORE_RESOLUTION).astype(np.int64)
    if not len(steps := steps[steps != 0]):
        return 1.0
    steps //= np.gcd.reduce(steps)
    sizes = np.abs(steps)
    smaller_side = int(min(sizes[steps > 0].sum(), sizes[steps < 0].sum()))
    if sizes.max() == 1:
        return min(1.0, 2 * float(special.bdtr(smaller_side, len(steps), 0.5)))
    if len(steps) * smaller_side > _MAX_EXACT_STEPS:
        return math.erfc(abs(steps.sum()) / math.sqrt(2 * (sizes.astype(float) ** 2).sum()))
    mass = np.eye(1, smaller_side + 1)[0]  # of each total of the positive sizes, up to the observed one
    for size in sizes.tolist():
        mass[size:] += mass[: max(0, len(mass) - size)].copy()
        mass /= 2
    return min(1.0, 2 * float(mass.sum()))


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p: float  # two-sided


def compare_paired(first: np.ndarray, second: np.ndarray, weights: np.ndarray, clusters: Clusters) -> Difference:
    """Test `first` minus `second`, which are two systems' scores [seeds, rows] on rows that have `weights`."""
    total, differences = float(weights.sum()), first.mean(0) - second.mean(0)
    mean, seeds = float(differences.sum()) / total, [scores.sum(1) / total for scores in (first, second)]
    residuals, cluster_count = (differences - mean * weights) / total, clusters.count_effective(weights)
    variance = clusters.compute_variance(residuals) * _correct_for_few(cluster_count)
    p = compute_permutation_p(clusters.sum_by_cluster(differences))
    # The permutation ignores the seeds, and the links across clusters. A t-test covers those.
    with_seeds, degrees = _add_seed_variance(variance, cluster_count - 1, seeds)
    if with_seeds > variance or clusters.compute_crossed_variance(residuals) > 0:
        p = max(p, 2 * float(special.stdtr(degrees, -abs(mean) / math.sqrt(with_seeds))))
    # As in Bonett and Price (2012), one more cluster is taken to differ each way, lest few differences give no width.
    variance, degrees = _add_seed_variance(variance + 2 / cluster_count**2, cluster_count - 1, seeds)
    radius = float(special.stdtrit(degrees, _UPPER_QUANTILE)) * math.sqrt(variance)
    return Difference(mean, max(-1.0, mean - radius), min(1.0, mean + radius), p)


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    """Adjust `p_values` for there being several tests, and round them to four significant digits."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(f"{p:.4g}") for p in adjusted[np.argsort(order)]]
