"""A two-label conditional random field on the pixel grid, solved by mean field."""

import numpy as np

STEPS = 30


def marginals(evidence: np.ndarray, rgb: np.ndarray, smoothness: float) -> np.ndarray:
    """Each pixel's probability of being salient, given log odds `evidence` [H, W] and the colours [H, W, 3].

    Neighbours with different labels cost `smoothness` if they have the same colour, and less the more they differ.
    """
    down, across = ((np.diff(rgb, axis=axis) ** 2).sum(axis=2) for axis in (0, 1))
    beta = 1 / (down.mean() + across.mean() + 1e-9)  # 1 / (2 * mean squared difference)
    down, across = smoothness * np.exp(-beta * down), smoothness * np.exp(-beta * across)
    belief = np.tanh(evidence / 2)  # 2 * probability - 1
    for _ in range(STEPS):
        odds = evidence.copy()
        odds[1:] += down * belief[:-1]
        odds[:-1] += down * belief[1:]
        odds[:, 1:] += across * belief[:, :-1]
        odds[:, :-1] += across * belief[:, 1:]
        belief = (belief + np.tanh(odds / 2)) / 2  # damped, or the parallel updates oscillate
    return (belief + 1) / 2
