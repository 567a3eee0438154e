"""Solutions of `smacof` against reference formulas and R."""

import itertools
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from stress_oracle import compute_stress_1, to_condensed
from support import (
    CITIES,
    REFERENCE_SETS,
    interrupt_after_signal_checks,
    load_reference,
    make_distances,
    make_points,
    needs_data,
)

import mds
from _cymds import SUPPORTED_INSTRUCTION_SETS

parametrize_ordinal = pytest.mark.parametrize("ordinal", [False, True], ids=["metric", "ordinal"])
ignore_mds_warnings = pytest.mark.filterwarnings("ignore::mds.MDSWarning")


def make_pair_weights(n, zero_proportion=0.0):
    rng = np.random.default_rng(n)
    size = n * (n - 1) // 2
    return rng.lognormal(size=size) * (rng.random(size) >= zero_proportion)


@needs_data
@parametrize_ordinal
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_defaults_reach_best_r_stress(name, ordinal):
    matrix, expected = load_reference(name)
    result = mds.smacof(matrix, ordinal=ordinal)
    best = expected["monomds" if ordinal else "smacof_ratio"]["stress1"]
    assert result.converged
    assert result.stress <= best + 1e-4
    assert result.stress == pytest.approx(compute_stress_1(result, matrix, ordinal), abs=1e-10)


@ignore_mds_warnings
@parametrize_ordinal
@pytest.mark.parametrize("k", [1, 2, 3, 4, 5])
def test_reported_stress_matches_embedding_at_small_sizes(k, ordinal):
    for n, weighted in itertools.product([*range(max(k, 3), 20), 63, 64, 65, 73], [False, True]):
        matrix, weights = make_distances(n).round(1), make_pair_weights(n) if weighted else None
        result = mds.smacof(matrix, k, ordinal=ordinal, pair_weights=weights, n_init=1, max_iter=9)
        assert result.coordinates.shape == (n, k)
        assert result.stress == pytest.approx(
            compute_stress_1(result, matrix, ordinal, weights), abs=1e-9
        )


@parametrize_ordinal
@pytest.mark.parametrize("zero_proportion", [None, 0, 0.3])
def test_solution_is_local_minimum(zero_proportion, ordinal):
    matrix = make_distances(16).round(1)
    weights = None if zero_proportion is None else make_pair_weights(16, zero_proportion)
    result = mds.smacof(matrix, ordinal=ordinal, pair_weights=weights)
    refined = minimize(
        lambda flat: compute_stress_1(flat.reshape(16, 2), matrix, ordinal, weights),
        result.coordinates.ravel(),
        options={"maxiter": 10},
    )
    assert refined.fun > result.stress - 1e-6


@ignore_mds_warnings
@parametrize_ordinal
@pytest.mark.parametrize(
    "weights", [None, make_pair_weights(40, 0.3)], ids=["unweighted", "weighted"]
)
def test_stress_is_non_increasing(weights, ordinal):
    options = {"ordinal": ordinal, "pair_weights": weights, "init": "random", "n_init": 1}
    stresses = [
        mds.smacof(make_distances(40), max_iter=max_iter, **options).stress
        for max_iter in range(1, 60)
    ]
    assert (np.diff(stresses) <= 0).all()
    assert stresses[-1] < 0.8 * stresses[0]


@parametrize_ordinal
@pytest.mark.parametrize(
    "decimals", [None, 2, 0], ids=["no ties", "small tie groups", "large tie groups"]
)
def test_thread_count_changes_only_rounding(decimals, ordinal):
    matrix = make_distances(333) if decimals is None else make_distances(333).round(decimals)
    serial, *parallel = (mds.smacof(matrix, ordinal=ordinal, n_threads=n) for n in (1, 3, 3))
    assert serial.stress == pytest.approx(compute_stress_1(serial, matrix, ordinal), abs=1e-10)
    assert parallel[0].stress == pytest.approx(serial.stress, abs=1e-7)
    np.testing.assert_array_equal(parallel[0].coordinates, parallel[1].coordinates)


@ignore_mds_warnings
@pytest.mark.parametrize("max_iter", [1, 3, 10, 100])
def test_weighted_stress_with_large_tie_groups(max_iter):
    matrix, weights = make_distances(90).round(), make_pair_weights(90, 0.1)
    result = mds.smacof(matrix, 3, ordinal=True, pair_weights=weights, n_init=2, max_iter=max_iter)
    assert result.stress == pytest.approx(
        compute_stress_1(result, matrix, True, weights), abs=1e-10
    )


@ignore_mds_warnings
def test_tie_group_spanning_thread_partitions():
    matrix = np.minimum(make_distances(200), np.quantile(make_distances(200), 0.1))
    result = mds.smacof(matrix, ordinal=True, n_threads=4, max_iter=5)
    assert result.stress == pytest.approx(compute_stress_1(result, matrix, True), abs=1e-10)


@ignore_mds_warnings
@pytest.mark.parametrize("instruction_set", SUPPORTED_INSTRUCTION_SETS[:-1])
def test_instruction_sets_agree(instruction_set):
    expression = (
        "[mds.smacof(np.arange(1, 667) % 17 + np.arange(666) / 9, k, ordinal=o, pair_weights=w, "
        "geometry=g, n_init=1, tol=0.1, init='classical' if g == 'euclidean' else "
        "np.sin(np.arange(37 * (k + (g == 'spherical'))) ** 2).reshape(37, -1) / 3"
        ").stress for k in (2, 3, 5) for o in (0, 1) "
        "for g in ('euclidean', 'spherical', 'hyperbolic') "
        "for w in (None, np.arange(666) % 5)]"
    )
    command = [sys.executable, "-c", f"import mds, numpy as np; print(*{expression})"]
    stdout = subprocess.check_output(command, env=os.environ | {"MDS_SIMD": instruction_set})
    np.testing.assert_allclose(list(map(float, stdout.split())), eval(expression), rtol=1e-6)


@parametrize_ordinal
def test_embedding_is_centered_on_principal_axes(ordinal):
    coordinates = mds.smacof(make_distances(50), 3, ordinal=ordinal, init="random").coordinates
    scatter = coordinates.T @ coordinates
    np.testing.assert_allclose(coordinates.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(scatter, np.diag(np.sort(scatter.diagonal())[::-1]), atol=1e-9)
    assert (coordinates.max(axis=0) > -coordinates.min(axis=0)).all()


def test_metric_embedding_has_least_squares_scale():
    fitted, original = pdist(mds.smacof(CITIES).coordinates), to_condensed(CITIES)
    assert fitted @ original == pytest.approx(fitted @ fitted, rel=1e-12)


@pytest.mark.parametrize("init", ["classical", "random"])
def test_planar_points_are_recovered(init):
    original = pdist(make_points(30, 2))
    result = mds.smacof(original, init=init)
    assert result.stress < 1e-8
    np.testing.assert_allclose(pdist(result.coordinates), original, atol=1e-7)


def test_ordinal_fit_inverts_monotone_distortion():
    original = pdist(make_points(60, 2))
    result = mds.smacof(np.exp(original), ordinal=True)
    assert result.stress < 1e-5
    assert np.corrcoef(pdist(result.coordinates), original)[0, 1] > 0.9999


@pytest.mark.filterwarnings("ignore:There are too few data")
@parametrize_ordinal
def test_smacof_separates_coincident_init(ordinal):
    matrix = squareform(pdist([[0, 1], [0, -1], [3, 0], [-4, 0], [9, 0]]))
    init = [[0, 0], [0, 0], [3, 1], [-4, 0], [9, 0]]
    result = mds.smacof(matrix, init=init, ordinal=ordinal)
    assert pdist(result.coordinates)[0] > 0.1 or (ordinal and result.stress < 1e-6)


def test_duplicate_samples_have_equal_coordinates():
    rows = np.r_[np.arange(20), 3]
    coordinates = mds.smacof(make_distances(20)[np.ix_(rows, rows)], n_init=1).coordinates
    np.testing.assert_allclose(coordinates[3], coordinates[20], atol=1e-9)


@parametrize_ordinal
def test_trivial_inputs(ordinal):
    assert mds.smacof([[0]], 1, ordinal=ordinal).coordinates.tolist() == [[0]]
    np.testing.assert_allclose(mds.smacof([4], ordinal=ordinal), [[2, 0], [-2, 0]])
    result = mds.smacof(np.zeros((5, 5)), ordinal=ordinal)
    assert (result.stress, result.converged, result.coordinates.any()) == (0, True, False)


def test_random_init_is_seeded():
    first, second, other = (
        mds.smacof(make_distances(60), init="random", n_init=1, random_state=seed)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, second)
    assert not np.array_equal(first, other)


@needs_data
def test_explicit_init_defaults_to_single_start():
    matrix, expected = load_reference("dune")
    init, stress = mds.classical(matrix), expected["smacof_ratio"]
    for shifted in (init, 1e-200 * init.coordinates, 1e200 * (init.coordinates + 1e4)):
        actual = mds.smacof(matrix, init=shifted).stress
        assert actual == pytest.approx(stress["stress1_from_classical_start"], abs=1e-5)
    assert mds.smacof(matrix, init=init, n_init=30).stress < stress["stress1"] + 1e-5


def test_max_iter_warns():
    with pytest.warns(mds.MDSWarning, match="did not converge in max_iter=2"):
        result = mds.smacof(make_distances(30), max_iter=2)
    assert (result.n_iter, result.converged) == (2, False)


@pytest.mark.parametrize("groups", [2, 3])
def test_degenerate_ordinal_solution_warns(groups):
    table = make_points(30) + 30 * np.eye(8)[np.arange(30) % groups]
    with pytest.warns(mds.MDSWarning, match="degenerate"):
        mds.smacof(pdist(table), ordinal=True)


def test_accurately_embedded_clusters_do_not_warn():
    table = make_points(30, 2) + 1000 * np.eye(2)[np.arange(30) % 2]
    assert mds.smacof(pdist(table), ordinal=True).stress < 1e-9


def test_ordinal_fit_of_equal_distances_warns():
    with pytest.warns(mds.MDSWarning, match="distances are equal"):
        mds.smacof(1 - np.eye(8), ordinal=True)


def test_metric_fit_allocates_only_the_float32_copy_of_its_start():
    matrix = make_distances(1500)
    mds.smacof(make_distances(20))  # excludes lazy imports from the measurement
    tracemalloc.start()
    mds.smacof(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (1 / 4 + 1 / 6) * matrix.nbytes


def test_ordinal_fit_exceeding_memory_raises():
    with pytest.raises(MemoryError, match="ordinal fit of 1,000,000 samples"):
        mds.smacof(np.broadcast_to(0.0, (10**6, 10**6)), ordinal=True)


@parametrize_ordinal
@pytest.mark.parametrize("n", [12, 400])
def test_sigint_interrupts_smacof(n, ordinal):
    matrix = make_distances(n)
    with pytest.raises(KeyboardInterrupt), interrupt_after_signal_checks(3):
        mds.smacof(matrix, ordinal=ordinal, n_init=10**9)


@parametrize_ordinal
def test_progress_bar_completes(ordinal, capsys):
    mds.smacof(make_distances(200), ordinal=ordinal, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("slope", [0, 1])
@pytest.mark.parametrize("ordinal", [False, True])
def test_rank_deficient_init_gives_full_rank_embedding(slope, ordinal):
    plane = np.random.default_rng(0).random((12, 2)) * [3, 1]
    line = plane[:, :1] * [1, slope]
    result = mds.smacof(pdist(plane), init=line, ordinal=ordinal)
    assert (
        result.stress < 0.5 * mds.smacof(pdist(plane), 1, init=line[:, :1], ordinal=ordinal).stress
    )


def test_collinear_samples_remain_collinear():
    assert not mds.smacof(pdist(np.arange(200.0)[:, None])).coordinates[:, 1].any()
