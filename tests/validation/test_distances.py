"""Accepted distance input, rounding tolerances and validation errors."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from support import CITIES, SOLVERS, assert_exact, compute_gram, make_distances, make_points

import mds
from _cymds import ThreadPool
from mds._backends.base import validate_distances
from mds._validation.input import check_input

parametrize_solver = pytest.mark.parametrize("solver", SOLVERS)


def make_misaligned(matrix):
    return np.frombuffer(b"-" + matrix.tobytes(), offset=1).reshape(matrix.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda matrix: np.repeat(matrix, 2, axis=-1)[..., ::2],
    "reversed": lambda matrix: np.flip(np.flip(matrix).copy()),
    "window": lambda matrix: np.pad(matrix, 3, constant_values=np.nan)[
        (slice(3, -3),) * matrix.ndim
    ],
    "misaligned and read-only": make_misaligned,
    "list": np.ndarray.tolist,
    "unmasked": np.ma.array,
}


@parametrize_solver
@pytest.mark.parametrize("layout", LAYOUTS)
def test_memory_layouts_are_accepted(solver, layout):
    matrix = make_distances(45)
    for data in (matrix, squareform(matrix)):
        assert_exact(
            mds.classical(LAYOUTS[layout](data.copy()), solver=solver, overwrite=True), matrix
        )


@parametrize_solver
@pytest.mark.parametrize("dtype", [*"bBhHiIlLqQefg?O", ">f8", ">f4", ">f2", ">i2", ">u8"])
def test_dtypes_are_widened_before_squaring(solver, dtype):
    matrix = make_distances(77)
    if np.dtype(dtype).kind in "iu":
        matrix *= 0.99 * np.iinfo(dtype).max / matrix.max()
    stored = (matrix > 4 if dtype == "?" else matrix).astype(dtype)
    assert_exact(mds.classical(stored, solver=solver), stored)
    assert_exact(mds.classical(stored[np.triu_indices(77, 1)], solver=solver), stored)


@parametrize_solver
@pytest.mark.parametrize("n", [9, 500])
@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize(
    ("indices", "median_multiple", "message"),
    [
        ([(2, 7)], np.nan, r"entry \(2, 7\) is missing"),
        ([(7, 2)], np.nan, r"entry \(7, 2\) is missing"),
        ([(8, 8)], np.nan, r"entry \(8, 8\) is missing"),
        ([(2, 7), (7, 2)], np.inf, r"finite, but entry \(2, 7\) is inf"),
        ([(7, 2)], -np.inf, r"finite, but entry \(7, 2\) is -inf"),
        ([(2, 7), (7, 2)], -2e-4, r"negative, but entry \(2, 7\) is -"),
        ([(4, 4)], 0.06, r"diagonal must be zero, but entry \(4, 4\) .* similarities"),
        ([(4, 4), (1, 2)], -0.06, "diagonal must be zero"),
        ([(8, 0)], 30, r"symmetric, but entry \(0, 8\) is .* and entry \(8, 0\) is"),
    ],
)
def test_invalid_entry_raises_and_preserves_input(
    solver, n, squared, indices, median_multiple, message
):
    matrix = make_distances(n)
    matrix[tuple(np.transpose(indices))] = median_multiple * np.median(squareform(matrix))
    matrix = matrix * np.abs(matrix) if squared else matrix
    original = matrix.copy()
    with pytest.raises(ValueError, match=message):
        mds.classical(matrix, solver=solver, squared=squared, overwrite=True)
    np.testing.assert_array_equal(matrix, original)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_every_entry_is_validated(dtype):
    exact = make_distances(19).astype(dtype)
    for index in np.ndindex(19, 19):
        for value in (np.nan, -1, 1.02 * exact[index] + 0.5):
            matrix = exact.copy()
            matrix[index] = value
            with pytest.raises(ValueError, match=rf"entry \({index[0]}, {index[1]}\)"):
                mds.classical(matrix)
    for position, (i, j) in enumerate(np.transpose(np.triu_indices(19, 1))):
        condensed = squareform(exact)
        condensed[position] = -1
        with pytest.raises(ValueError, match=rf"entry \({i}, {j}\)"):
            mds.classical(condensed)


def test_asymmetry_is_detected_despite_outlier():
    points = make_points(200)
    points[0] = 1e9
    matrix = squareform(pdist(points))
    matrix[50, 60] *= 1.1
    with pytest.raises(ValueError, match=r"entry \(50, 60\)"):
        mds.classical(matrix)


def test_asymmetry_with_equal_row_sums_is_detected():
    matrix = 1 - np.eye(30)
    matrix[[1, 2, 3], [2, 3, 1]] = 1.1
    with pytest.raises(ValueError, match="symmetric"):
        mds.classical(matrix)


@parametrize_solver
@pytest.mark.parametrize("n", [10, 520])
@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("overwrite", [False, True])
def test_rounding_is_accepted_and_squares_are_averaged(solver, n, squared, overwrite):
    matrix = make_distances(n) * np.random.default_rng(0).uniform(0.998, 1.002, (n, n))
    median_distance = np.median(matrix[matrix > 0])
    matrix[1, 2] = matrix[2, 1] = -1e-7 * median_distance
    stored = matrix + 0.04 * median_distance * np.eye(n)
    stored = stored * np.abs(stored) if squared else stored
    options = {"squared": squared, "overwrite": overwrite}
    assert_exact(mds.classical(stored.copy(), solver=solver, **options), matrix)
    assert_allclose(mds.double_center(stored, **options), compute_gram(matrix), atol=1e-10)


@pytest.mark.parametrize("fill_value", [0, np.nan])
@pytest.mark.parametrize(("select_triangle", "side"), [(np.triu, "lower"), (np.tril, "upper")])
def test_empty_triangle_raises(fill_value, select_triangle, side):
    with pytest.raises(ValueError, match=f"The {side} triangle contains only"):
        mds.classical(np.where(select_triangle(np.ones((6, 6))), CITIES, fill_value))


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (np.ones(7), ValueError, "such as 6 for 4 samples or 10 for 5"),
        (np.ones((3, 4)), ValueError, "pass a metric"),
        (np.zeros((2, 3, 3)), ValueError, "classical_batch"),
        (np.zeros((0, 0)), ValueError, "non-empty"),
        (5, ValueError, "shape"),
        ([[0, 1], [1]], ValueError, "differ in length"),
        (sparse.csr_array(CITIES), TypeError, "sparse"),
        (CITIES * 1j, TypeError, "complex"),
        (CITIES.astype(str), TypeError, "text"),
        ("cities.csv", TypeError, "mds.read"),
        (np.ma.masked_equal(CITIES, 73), ValueError, r"entry \(2, 3\) is missing \(NaN or masked"),
        (np.corrcoef(make_points(8)), ValueError, "similarities"),
    ],
)
def test_invalid_data_raises(data, error, message):
    with pytest.raises(error, match=message):
        mds.classical(data)


def test_frame_columns_are_aligned_by_label():
    frame = pd.DataFrame(CITIES, list("ABCDEF"), list("ABCDEF"))
    result = mds.classical(frame[list("FCABED")])
    assert result.labels == tuple("ABCDEF")
    assert_exact(result, CITIES)
    with pytest.raises(ValueError, match="no column labeled 'F'"):
        mds.classical(frame.rename(columns={"F": "G"}))
    frame.loc["B", "D"] = np.nan
    with pytest.raises(ValueError, match=r"entry \('B', 'D'\)"):
        mds.classical(frame)


@parametrize_solver
@pytest.mark.parametrize("total", ["trace", "positive"])
def test_input_is_unchanged_without_overwrite(solver, total):
    matrix = make_distances(350)
    mds.classical(matrix, solver=solver, total=total)
    assert (matrix == make_distances(350)).all()
    assert_exact(
        mds.classical(matrix, solver=solver, total=total, overwrite=True), make_distances(350)
    )


@pytest.mark.parametrize("order", "CF")
def test_double_center_in_place(order):
    matrix = np.array(CITIES, order=order)
    assert np.shares_memory(mds.double_center(matrix, overwrite=True), matrix)
    assert_allclose(matrix, compute_gram(CITIES))


@pytest.mark.parametrize(
    ("options", "matrix_count"),
    [
        ({"solver": "syevr"}, 1),
        ({"solver": "syevr", "overwrite": True}, 0),
        ({"solver": "lanczos"}, 0),
        ({}, 0.25),
    ],
)
def test_peak_memory_in_matrix_copies(options, matrix_count):
    matrix = make_distances(1000)
    mds.classical(CITIES, solver="syevr")  # excludes lazy imports from the measurement
    tracemalloc.start()
    mds.classical(matrix, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix_count <= peak / matrix.nbytes < matrix_count + 0.3


def test_symmetric_matrix_is_validated_in_one_pass_per_triangle():
    """Many equal entries make the rounding error of the row checksums systematic."""
    matrix = np.round(make_distances(6000)) / 7 + 0.1
    np.fill_diagonal(matrix, 0)
    distances = check_input(matrix)
    with ThreadPool(2) as pool:
        summary = validate_distances(distances, distances.open(pool)).summary
    assert (summary.pass_count, summary.symmetrize) == (2, False)


def test_masked_overflowing_and_empty_lists():
    with pytest.raises(ValueError, match=r"entry \(0, 1\) is missing"):
        mds.classical(list(np.ma.masked_equal(CITIES, 411)))
    with pytest.raises(TypeError, match="too large"):
        mds.classical([10**400, 1, 1])
    with pytest.warns(mds.MDSWarning):
        assert mds.classical([], 1, landmarks=1).coordinates.tolist() == [[0]]


def test_rounding_is_accepted_when_most_samples_are_duplicates():
    rng = np.random.default_rng(0)
    exact = squareform(pdist(make_points(3).repeat([90, 5, 5], axis=0)))
    noisy = exact + 2.2e-16 * rng.integers(-1, 3, exact.shape)  # the rounding error of 1 − corrcoef
    result = mds.classical(noisy)
    assert_exact(result, exact)
    assert_allclose(result.transform(noisy), result.coordinates, atol=1e-12)
