"""The orthonormalization behind the bases of a design."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from _cymds import orthonormalize_rows


@pytest.mark.parametrize("length", [5, 8, 61])
def test_basis_is_orthonormal_and_skips_dependent_rows(length):
    a, b, c, d = np.random.default_rng(0).standard_normal((4, length))
    rows = np.array([1e-90 * a, 0 * a, a + 1e-5 * b, b, a + 1e-9 * d, 1e90 * c])
    basis, indices = orthonormalize_rows(rows)
    assert_array_equal(indices, [0, 2, 5])
    assert_allclose(basis @ basis.T, np.eye(3), atol=1e-15)
    assert_allclose([a, b, c] @ basis.T @ basis, [a, b, c], atol=1e-9)
