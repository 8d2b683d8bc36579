from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from binvqa.evaluation.metrics import EXACT, Outcomes
from binvqa.evaluation.predictions import System
from binvqa.evaluation.scorer import Scorer
from binvqa.evaluation.statistics import adjust_holm, compute_permutation_p
from tests.evaluation.simulation import DESIGNS, PLANTED_ACCURACY, build_rows, measure_bias, measure_models

COINS = np.random.default_rng(0).random(2500) < 0.5


def build_scorer(row_count, **columns):
    rows = build_rows({"question": [f"Is it w{row}?" for row in range(row_count)], "answer": [1] * row_count} | columns)
    return Scorer.from_rows("all", rows.sort_by("position"))


def build_outcomes(*seeds):
    return Outcomes(np.array(seeds), np.array(seeds), np.array(seeds, float))


def estimate(scorer, *seeds):
    return scorer.estimate(System("model"), build_outcomes(*seeds), EXACT)


def compare(scorer, first, second):
    return scorer.compute_difference(build_outcomes(*first), build_outcomes(*second), EXACT)


@given(st.integers(1, 60), st.floats(0, 1))
def test_independent_rows_get_the_exact_binomial_interval(row_count, share):
    correct_count = round(share * row_count)
    row = estimate(build_scorer(row_count), np.arange(row_count) < correct_count)
    expected = stats.binomtest(correct_count, row_count).proportion_ci()
    assert (row.low, row.high) == pytest.approx((100 * expected.low, 100 * expected.high), abs=1e-3)


@pytest.mark.parametrize("column", ["image", "group", "question"])
def test_copies_of_a_row_do_not_narrow_the_interval(column):
    keys = [f"Is it w{row % 2500}?" for row in range(7500)]
    row = estimate(build_scorer(7500, **{column: keys}), np.tile(COINS, 3))
    assert row.high - row.low == pytest.approx(2 * 1.96, rel=0.03)  # the standard error is one point


def test_pair_ids_that_chain_the_images_do_not_narrow_the_interval():
    images, is_correct = [(row + 1) // 10 for row in range(2000)], COINS[(np.arange(2000) + 1) // 10]
    plain = estimate(build_scorer(2000, image=images), is_correct)
    paired = estimate(build_scorer(2000, image=images, group=[row // 2 for row in range(2000)]), is_correct)
    assert paired.high - paired.low == pytest.approx(plain.high - plain.low, rel=0.05)


def test_seeds_that_disagree_widen_the_interval_and_hide_a_difference():
    scorer, seeds = build_scorer(1000), [np.arange(1000) < count for count in (400, 500, 600)]
    row = estimate(scorer, *seeds)
    assert row.per_seed == [40, 50, 60]
    assert row.low < 35 < 65 < row.high
    assert compare(scorer, seeds, seeds[:1]).p > 0.05 > compare(scorer, seeds[1:2], seeds[:1]).p


@given(st.integers(0, 15), st.integers(0, 15))
def test_few_differences_get_mcnemars_exact_test(gains, losses):
    rows = np.arange(200)
    difference = compare(build_scorer(200), [rows >= losses], [rows < 200 - gains])
    assert difference.p == pytest.approx(stats.binomtest(gains, gains + losses).pvalue if gains + losses else 1)
    assert difference.low < difference.mean == pytest.approx((gains - losses) / 200)


@given(st.lists(st.integers(-6, 6), max_size=9))
def test_the_permutation_test_counts_every_assignment_of_signs(totals):
    sums = np.abs([np.dot(signs, totals) for signs in product((-1, 1), repeat=len(totals))])
    assert compute_permutation_p(np.array(totals) / 3) == pytest.approx(np.mean(sums >= abs(sum(totals))))


def test_pairing_finds_a_small_steady_gain():
    scorer, better = build_scorer(2500), COINS | (np.arange(2500) % 50 == 0)
    difference = compare(scorer, [better], [COINS])
    assert estimate(scorer, better).low < estimate(scorer, COINS).high
    assert difference.p < 1e-5
    assert difference.low > 0


def test_holm():
    assert adjust_holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


SMALL_DESIGNS = [name for name, design in DESIGNS.items() if design.row_count <= 600]


@pytest.mark.parametrize("name", SMALL_DESIGNS)
def test_simulated_intervals_cover_and_false_differences_are_rare(name):
    coverage, false_differences = measure_models(DESIGNS[name], 200)
    assert coverage >= 0.93 - 2 * 0.018  # less two standard errors of the simulation
    assert false_differences <= 0.05 + 2 * 0.015


def test_simulated_false_claims_of_bias_are_rare():
    assert np.mean([measure_bias(DESIGNS[name], 6)[0] for name in SMALL_DESIGNS]) <= 0.05


def test_a_planted_bias_is_found():
    claims, scores = measure_bias(DESIGNS["large"], 3, is_biased=True)
    assert claims == 1
    assert scores == pytest.approx(100 * PLANTED_ACCURACY, abs=3)
