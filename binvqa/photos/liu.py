"""Liu et al.'s three saliency cues (section 3.2). Each takes RGB [S, S, 3] in 0-1 and gives a map [S, S] in 0-1."""

import itertools
import warnings

import numpy as np
from scipy import ndimage
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from binvqa.photos.maps import rescale, resize

PYRAMID_LEVELS = 4
WINDOW = 9
LEVELS = 4  # of each of red, green and blue in a histogram
SIZES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7)  # of a centre rectangle, as shares of the photo's side
ASPECTS = (0.5, 0.75, 1.0, 1.5, 2.0)
STRIDE = 3  # between centres, in pixels
COLOURS = 6
WEIGHTS = (0.2, 0.4, 0.4)  # contrast, centre-surround, colour distribution


def liu_map(rgb: np.ndarray) -> np.ndarray:
    """The weighted sum of the cues, which is the CRF's unary term."""
    cues = multiscale_contrast(rgb), centre_surround(rgb), colour_distribution(rgb)
    return rescale(np.tensordot(WEIGHTS, cues, axes=1))


def multiscale_contrast(rgb: np.ndarray) -> np.ndarray:
    """Each pixel's mean squared difference from its neighbours, summed over a Gaussian pyramid."""
    total = np.zeros(rgb.shape[:2])
    for _ in range(PYRAMID_LEVELS):
        mean, mean_square = (ndimage.uniform_filter(x, (WINDOW, WINDOW, 1)) for x in (rgb, rgb**2))
        contrast = (rgb**2 - 2 * rgb * mean + mean_square).sum(axis=2)
        total += resize(contrast, len(total))
        rgb = ndimage.gaussian_filter(rgb, (1, 1, 0))[::2, ::2]
    return rescale(total)


def centre_surround(rgb: np.ndarray) -> np.ndarray:
    """Round each point, the rectangle whose colours differ most from its surround's votes for the pixels in it."""
    side = len(rgb)
    bins = (rgb * LEVELS).astype(int).clip(max=LEVELS - 1) @ LEVELS ** np.arange(3)
    counts = (bins[..., None] == np.unique(bins)).cumsum(0, dtype=np.float32).cumsum(1)
    integral = np.pad(counts, ((1, 0), (1, 0), (0, 0)))  # [S + 1, S + 1, bins]
    centres = np.arange(STRIDE // 2, side, STRIDE) + 1

    def histograms(half: np.ndarray) -> np.ndarray:  # [centres, centres, bins], for rectangles cut by the photo's edge
        (top, left), (bottom, right) = ((centres + sign * half[:, None]).clip(0, side) for sign in (-1, 1))
        strips = integral[bottom] - integral[top]
        return strips[:, right] - strips[:, left]

    shapes = np.array([(s / a**0.5, s * a**0.5) for s, a in itertools.product(SIZES, ASPECTS)]) * side / 2
    distances = []
    for shape in shapes:  # half the height, half the width
        centre = histograms(shape.round().astype(int))
        surround = histograms((shape * 2**0.5).round().astype(int)) - centre  # of the same area
        fits_down, fits_across = abs(centres - side / 2) + shape[:, None] <= side / 2
        distances.append(_chi_square(centre, surround) * np.outer(fits_down, fits_across))
    best = shapes[np.argmax(distances, axis=0).ravel()]  # [points, 2]
    points = np.array(list(itertools.product(centres, centres)))  # [points, 2]
    offsets = (np.arange(side) + 0.5 - points[..., None]) / best[..., None]  # [points, 2, S]; the rectangle ends at ±1
    falloff = np.exp(-0.5 * (1.5 * offsets) ** 2) * (abs(offsets) <= 1)  # its deviation is a third of the rectangle
    return rescale((falloff[:, 0].T * np.max(distances, axis=0).ravel()) @ falloff[:, 1])


def colour_distribution(rgb: np.ndarray) -> np.ndarray:
    """High for colours, the components of a Gaussian mixture, that are neither widespread nor far from the centre."""
    mixture = GaussianMixture(COLOURS, reg_covar=1e-3, max_iter=10, init_params="k-means++", random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(rgb[::2, ::2].reshape(-1, 3))
    membership = mixture.predict_proba(rgb.reshape(-1, 3))  # [pixels, colours]
    share = membership / (membership.sum(axis=0) + 1e-9)
    places = np.indices(rgb.shape[:2]).reshape(2, -1) - (len(rgb) - 1) / 2  # [2, pixels], from the centre
    variance = (places**2 @ share - (places @ share) ** 2).sum(axis=0)  # [colours]
    distance = np.hypot(*places) @ share
    return rescale(membership @ ((1 - rescale(variance)) * (1 - rescale(distance)))).reshape(rgb.shape[:2])


def _chi_square(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = (counts / counts.sum(axis=-1, keepdims=True).clip(min=1) for counts in (a, b))
    return ((a - b) ** 2 / (a + b + 1e-9)).sum(axis=-1) / 2
