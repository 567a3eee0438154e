"""Corrections and sample weights."""

from functools import partial

import baselines
import numpy as np
import pytest
from scipy.linalg import eigvals
from workloads import (
    make_distances,
)

import mds


def test_cailliez_constant(compare_timings):
    matrix = make_distances("braycurtis", 1000)

    def compute_constant():
        gram, linear = (
            baselines.center_in_place(values) for values in (matrix.copy(), np.sqrt(matrix))
        )
        blocks = [[np.zeros_like(gram), 2 * gram], [-np.eye(len(gram)), -4 * linear]]
        return eigvals(np.block(blocks), overwrite_a=True, check_finite=False).real.max()

    compare_timings(
        partial(mds.classical, matrix, correction="cailliez"),
        {"eigvals": (compute_constant, 20)},
        error=lambda result: abs(result.correction_constant / compute_constant() - 1),
    )


@pytest.mark.parametrize("option", ["lingoes", "cailliez", "sqrt", "weights"])
def test_corrections_on_large_matrix(compare_timings, option):
    options = (
        {"weights": np.arange(5000) % 5 + 1} if option == "weights" else {"correction": option}
    )
    result = compare_timings(
        partial(mds.classical, make_distances("braycurtis", 5000), **options), {}
    )
    assert result.report.solver == "lanczos"
