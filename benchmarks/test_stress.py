"""`smacof` against scikit-learn, s_gd2, vegan and SciPy, each with one start; and INDSCAL.

The error column is the relative excess of the `smacof` stress over the lowest baseline stress, all
recomputed with one formula. A negative value means that `smacof` found the lower stress.
"""

import shutil
import subprocess
import time
from functools import partial

import numpy as np
import pytest
from baselines import compute_stress_1
from scipy.optimize import minimize
from scipy.sparse.csgraph import shortest_path
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS
from workloads import KINDS, make_distances

import mds
from _cymds import minimize_stress
from mds._analysis.spaces import SPACES
from mds._stress.problem import make_problem, open_stress_pool
from mds._validation.input import check_input

MAX_RELATIVE_EXCESS = 1e-3
# At n = 4,000 the baselines take up to a minute each, so there is one workload.
CASES = [*((kind, n) for n in (24, 200, 1000) for kind in KINDS), ("braycurtis", 4000)]

# Timed inside R, excluding the classical initialization.
MONO_MDS_SCRIPT = """
files <- commandArgs(TRUE)
suppressMessages(library(vegan))
numbers <- readBin(files[1], "double", file.size(files[1]) / 8)
n <- numbers[1]
start <- matrix(numbers[1 + 1:(2 * n)], n)
d <- structure(numbers[-(1:(1 + 2 * n))], Size = n, class = "dist")
times <- c()
while (sum(times) < 0.5) times <- c(times, system.time(fit <- monoMDS(d, start))[["elapsed"]])
writeBin(c(min(times), fit$points), files[2])
"""


def time_fit(call):
    """Repeat `call` for at least 0.5 s; return its minimum time and its embedding."""
    times = []
    while sum(times) < 0.5:
        start = time.perf_counter()
        coordinates = call()
        times.append(time.perf_counter() - start)
    return min(times), coordinates


def time_scikit_learn(matrix, ordinal):
    model = MDS(metric="precomputed", metric_mds=not ordinal, init="classical_mds", n_init=1)
    return time_fit(lambda: model.fit_transform(matrix))


def time_s_gd2(matrix, weights=None):
    s_gd2 = pytest.importorskip("s_gd2")
    condensed_distances = squareform(matrix, checks=False)
    return time_fit(
        lambda: s_gd2.mds_direct(len(matrix), condensed_distances, weights, random_seed=0)
    )


def has_vegan():
    command = ["Rscript", "-e", "library(vegan)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def time_mono_mds(matrix, directory):
    start = mds.classical(matrix).coordinates
    np.concatenate([[len(matrix)], start.T.ravel(), squareform(matrix, checks=False)]).tofile(
        directory / "in"
    )
    (directory / "fit.R").write_text(MONO_MDS_SCRIPT)
    subprocess.run(["Rscript", "fit.R", "in", "out"], cwd=directory, check=True)
    output = np.fromfile(directory / "out")
    return float(output[0]), output[1:].reshape(2, -1).T


def compare_stress_fits(compare_timings, matrix, ordinal, baseline_fits):
    """`baseline_fits` is {name: ((seconds, embedding), target speedup)}."""
    min_stress = min(
        compute_stress_1(coordinates, matrix, ordinal)
        for (_, coordinates), _ in baseline_fits.values()
    )

    def compute_relative_excess(result):
        return compute_stress_1(result, matrix, ordinal) / min_stress - 1

    result = compare_timings(
        lambda: mds.smacof(matrix, ordinal=ordinal, n_init=1),
        {name: (seconds, target) for name, ((seconds, _), target) in baseline_fits.items()},
        error=compute_relative_excess,
    )
    if len(matrix) >= 200:  # with fewer samples, `smacof` defaults to several starts
        assert compute_relative_excess(result) <= MAX_RELATIVE_EXCESS


@pytest.mark.parametrize(("kind", "n"), CASES)
def test_metric_stress(compare_timings, kind, n):
    matrix = make_distances(kind, n)
    baseline_fits = {
        "scikit-learn": (time_scikit_learn(matrix, ordinal=False), 20),
        "s_gd2": (time_s_gd2(matrix), 2),
    }
    compare_stress_fits(compare_timings, matrix, False, baseline_fits)


@pytest.mark.parametrize(("kind", "n"), CASES)
def test_ordinal_stress(compare_timings, kind, n, tmp_path):
    matrix, baseline_fits = make_distances(kind, n), {}
    if n < 4000:
        baseline_fits["scikit-learn"] = time_scikit_learn(matrix, ordinal=True), 25
    if has_vegan():
        baseline_fits["monoMDS"] = time_mono_mds(matrix, tmp_path), 3
    if not baseline_fits:
        pytest.skip("R with vegan is not installed")
    compare_stress_fits(compare_timings, matrix, True, baseline_fits)


@pytest.mark.parametrize("case", ["missing", "weighted"])
@pytest.mark.parametrize("n", [24, 200, 1000])
def test_weighted_stress(compare_timings, n, case):
    matrix = make_distances("cityblock", n)
    distances = squareform(matrix)
    if case == "missing":
        weights = 1.0 * (np.random.default_rng(0).random(len(distances)) > 0.3)
        fit = partial(mds.smacof, np.where(weights, distances, np.nan), n_init=1)
    else:
        weights = distances**-2
        fit = partial(mds.smacof, distances, pair_weights=weights, n_init=1)
    # The step sizes of s_gd2 depend on its smallest weight, which must be positive.
    seconds, coordinates = time_s_gd2(matrix, np.maximum(weights, 1e-3 * (weights == 0)))
    fitted = pdist(coordinates)
    squared_cosine = (weights @ (fitted * distances)) ** 2 / (weights @ fitted**2)
    expected = np.sqrt(1 - squared_cosine / (weights @ distances**2))
    compare_timings(fit, {"s_gd2": (seconds, 2)}, error=lambda result: result.stress / expected - 1)


@pytest.mark.parametrize("n", [24, 200])
def test_stress_curve(compare_timings, n):
    matrix = make_distances("jaccard", n)
    models = [MDS(k, metric="precomputed", init="classical_mds", n_init=1) for k in range(1, 7)]
    compare_timings(
        partial(mds.compute_stress_curve, matrix, n_init=1),
        {"scikit-learn": (lambda: [model.fit(matrix) for model in models], 2)},
    )


@pytest.mark.parametrize(("n", "new_count"), [(24, 1), (1000, 100)])
def test_stress_transform(compare_timings, n, new_count):
    matrix = make_distances("jaccard", n + new_count)
    result, new = mds.smacof(matrix[:n, :n]), matrix[n:, :n]

    def compute_stress_and_gradient(point, targets):
        differences = point - result.coordinates
        fitted = np.sqrt(np.einsum("ia,ia->i", differences, differences))
        return (fitted - targets) @ (fitted - targets), 2 * (1 - targets / fitted) @ differences

    def project_with_scipy():
        """One start per sample, where `transform` has four."""
        for row in new:
            start = result.coordinates[row.argmin()] + 1e-6
            minimize(compute_stress_and_gradient, start, (row,), "L-BFGS-B", jac=True)

    compare_timings(partial(result.transform, new), {"SciPy L-BFGS": (project_with_scipy, 2)})


def make_hyperbolic_distances(n, noise=0.1):
    """Noisy distances of points within 5 units of the origin, at curvature −1."""
    rng = np.random.default_rng(0)
    norms, angles = 5 * np.sqrt(rng.random(n)), 2 * np.pi * rng.random(n)
    points = np.sinh(norms)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    products = np.outer(np.cosh(norms), np.cosh(norms)) - points @ points.T
    distances = np.arccosh(np.maximum(squareform(products, checks=False), 1))
    return squareform(distances * rng.lognormal(0, noise, len(distances)))


def make_tree_distances(n):
    """Path lengths in a complete binary tree."""
    edges, children = np.zeros((n, n)), np.arange(1, n)
    edges[children, (children - 1) // 2] = 1
    return shortest_path(edges, directed=False)


def fit_hyperbolic_with_scipy(matrix):
    """The method of hydraPlus at curvature −1: a spectral start, then L-BFGS. Returns stress-1."""
    n = len(matrix)
    values, vectors = eigsh(np.cosh(matrix), 4, which="BE", v0=np.arange(1.0, n + 1))
    heights = np.abs(vectors[:, -1]) * np.sqrt(values[-1])
    directions = vectors[:, :2] * np.sqrt(-values[:2])
    directions += 1e-6 * np.random.default_rng(0).standard_normal((n, 2))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    start = np.sqrt(np.maximum(heights**2 - 1, 0))[:, None] * directions

    def compute_stress_and_gradient(flat):
        points = flat.reshape(n, 2)
        heights = np.sqrt(1 + (points**2).sum(axis=1))
        products = np.maximum(np.outer(heights, heights) - points @ points.T, 1 + 1e-14)
        sines = np.sqrt(products**2 - 1)
        residuals = np.log(products + sines) - matrix
        np.fill_diagonal(residuals, 0)
        slopes = residuals / sines
        gradient = (slopes @ heights / heights)[:, None] * points - slopes @ points
        return np.vdot(residuals, residuals) / 2, 2 * gradient.ravel()

    options = {"maxiter": 1000}
    fit = minimize(
        compute_stress_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return np.sqrt(2 * fit.fun) / np.linalg.norm(matrix)


@pytest.mark.parametrize(
    ("make_matrix", "n"),
    [(make_hyperbolic_distances, 24), (make_hyperbolic_distances, 500), (make_tree_distances, 511)],
)
def test_hyperbolic_fit(compare_timings, make_matrix, n):
    matrix = make_matrix(n)
    seconds, expected = time_fit(lambda: fit_hyperbolic_with_scipy(matrix))
    result = compare_timings(
        lambda: mds.smacof(matrix, geometry="hyperbolic", curvature=-1, n_init=1),
        {"SciPy L-BFGS": (seconds, 10)},
        error=lambda result: result.stress / expected - 1,
    )
    assert result.stress <= expected * (1 + MAX_RELATIVE_EXCESS)


@pytest.mark.parametrize("ordinal", [False, True], ids=["metric", "ordinal"])
@pytest.mark.parametrize("geometry", ["spherical", "hyperbolic"])
def test_curved_iteration(compare_timings, geometry, ordinal):
    """The target is at most four times a Euclidean iteration, without validation and sorting."""
    distances = check_input(make_hyperbolic_distances(2000))
    iteration_count = 5 if ordinal else 20
    with open_stress_pool("benchmark", [distances], ordinal, None, False) as pool:
        stress = make_problem(distances, 2, pool, ordinal).stress
        normal = stress.rms_distance / 2 * np.random.default_rng(0).standard_normal((2000, 2))

        def run_iterations(space):
            points, extras = space.to_points(normal), np.array([space.radius])
            fit = minimize_stress(
                space.make_geometry(stress, 2, True), points, extras, iteration_count, 0
            )
            assert fit[3] == iteration_count

        compare_timings(
            lambda: run_iterations(SPACES[geometry](stress.rms_distance)),
            {"Euclidean": (lambda: run_iterations(SPACES["euclidean"]()), 1 / 4)},
        )


@pytest.mark.parametrize("ordinal", [False, True], ids=["metric", "ordinal"])
@pytest.mark.parametrize("n_init", [1, "auto"])
def test_indscal(compare_timings, n_init, ordinal):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((100, 2))
    stack = np.array([pdist(points * factors) for factors in rng.uniform(0.3, 1.5, (50, 2))])
    stack *= rng.lognormal(0, 0.15, stack.shape)
    options = {"n_init": n_init, "ordinal": ordinal}
    compare_timings(
        lambda: mds.fit_indscal(stack, **options),
        {"50 smacof fits": (lambda: [mds.smacof(item, **options) for item in stack], 1)},
    )
