"""Measures the error rates of the statistics on simulated data: python -m tests.benchmarks.error_rates [REPLICATES]"""

import sys

from tests.evaluation.simulation import DESIGNS, PLANTED_ACCURACY, measure_bias, measure_models


def print_error_rates(replicate_count=400):
    print("| Design | Rows | Coverage | False differences | False bias | Planted bias, found |")
    for name, design in DESIGNS.items():
        coverage, false_differences = measure_models(design, 5 * replicate_count)
        false_bias, planted = measure_bias(design, replicate_count)[0], ""
        if design.row_count >= 5000:
            errors = measure_bias(design, replicate_count // 10, is_biased=True)[1] - 100 * PLANTED_ACCURACY
            planted = f"{errors.min():+.1f} to {errors.max():+.1f}"
        rates = " | ".join(f"{100 * rate:.1f}" for rate in (coverage, false_differences, false_bias))
        print(f"| {name} | {design.row_count:,} | {rates} | {planted} |", flush=True)


if __name__ == "__main__":
    print_error_rates(*map(int, sys.argv[1:]))
