import numpy as np
import pytest

from binvqa.evaluation.calibration import calibration
from binvqa.evaluation.predictions import System


def test_known_values():
    """Four rows at 0.75 of which three are right, and one that is wrong at 0.9. "maybe" does not count."""
    answers, p_yes = np.array(["yes", "yes", "no", "no", "yes", "maybe"]), [0.75, 0.75, 0.25, 0.75, 0.1, 1]
    (found,) = calibration([System("m", "", "train")], "test", answers, np.array([[p_yes]]))
    assert (found.n, found.expected_calibration_error, found.wrong_and_sure) == (5, 18, 20)
    assert found.brier == pytest.approx((3 * 0.25**2 + 0.75**2 + 0.9**2) / 5)
