"""Gaussian mixtures over positions, fitted as the authors did: by k-means, not EM."""

from typing import NamedTuple

import numpy as np

SAMPLE = 10_000  # points that one clustering looks at
_FLOOR = 1e-20  # added to each weighted density, so that a point far from all of them is shared evenly


def cluster(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A seeded sample of the points, and each one's cluster. Few distinct points give fewer clusters."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    points = points[np.random.default_rng(0).permutation(len(points))[:SAMPLE]].astype(np.float64)
    distinct, labels = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) <= count:
        return points, labels
    with threadpool_limits(1):  # threads would change the order of the sums
        return points, KMeans(count, n_init=5, random_state=0).fit_predict(points)


class Mixture(NamedTuple):
    means: np.ndarray  # [components, 2]
    variances: np.ndarray  # [components, 2]
    weights: np.ndarray  # [components]

    @classmethod
    def fit(cls, points: np.ndarray, components: int) -> "Mixture":
        points, labels = cluster(points, components)
        mixture = cls(np.zeros((components, 2)), np.ones((components, 2)), np.zeros(components))
        for label in np.unique(labels):
            members = points[labels == label]
            mixture.means[label] = members.mean(0)
            mixture.variances[label] = np.maximum(2 * members.var(0), 1)  # at least a pixel
            mixture.weights[label] = len(members) / len(points)
        return mixture

    def posteriors(self, points: np.ndarray) -> np.ndarray:
        """[points, components]"""
        distance = ((points[:, None] - self.means) ** 2 / self.variances).sum(2)
        density = self.weights * np.exp(-distance / 2) / (2 * np.pi * np.sqrt(self.variances.prod(1))) + _FLOOR
        return density / density.sum(1, keepdims=True)
