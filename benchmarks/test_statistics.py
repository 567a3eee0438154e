"""Permutation tests with 999 permutations, fits with covariates, and Procrustes alignment."""

import itertools
import shutil
import subprocess
from functools import partial

import numpy as np
import pytest
from baselines import center_in_place
from scipy.linalg import eigh, orth, orthogonal_procrustes
from scipy.sparse.linalg import eigsh
from scipy.spatial import procrustes
from workloads import make_distances, make_points

import mds

SIZES = [24, 200, 1000, 3000, 10_000]
# The memory beside the input: a batch of permutations, and a constant.
BYTES_PER_SAMPLE, FIXED_BYTES = 16_000, 100e6

R_PREAMBLE = """
suppressMessages(library(vegan))
design <- read.csv("design.csv", stringsAsFactors = TRUE)
values <- readBin("values.bin", "double", file.size("values.bin") / 8)
values <- matrix(values, nrow(design), byrow = TRUE)
"""
ADONIS_SCRIPT = """
distances <- as.dist(values)
seconds <- system.time(test <- adonis2(distances ~ site + ph + batch, design, by = "terms"))
cat(seconds[["elapsed"]], format(test$F[3], digits = 15))
"""
ENVFIT_SCRIPT = """
cat(min(replicate(2, system.time(envfit(values, design))[["elapsed"]])))
"""


def run_vegan(script, values, design, directory):
    """Return the numbers that an R script prints."""
    values.tofile(directory / "values.bin")
    rows = [list(design), *zip(*design.values(), strict=True)]
    (directory / "design.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    output = subprocess.check_output(
        ["Rscript", "-"], input=R_PREAMBLE + script, cwd=directory, text=True
    )
    return map(float, output.split())


def make_groups(n, level_count, seed=0):
    codes = np.random.default_rng(seed).permutation(n) % level_count
    return np.char.add("level", codes.astype(str))


def make_design(n):
    ph = np.random.default_rng(1).normal(7, 1, n)
    return {"site": make_groups(n, 4), "ph": ph, "batch": make_groups(n, 3, seed=2)}


def make_basis(*columns):
    """Return an orthonormal basis of the centered variables, as columns."""
    matrix = np.column_stack(
        [each if each.dtype.kind == "f" else each[:, None] == np.unique(each) for each in columns]
    )
    return orth(matrix - matrix.mean(axis=0), 1e-9)


def make_permutations(n):
    """The first row is the identity."""
    indices = np.tile(np.arange(n), (1000, 1))
    np.random.default_rng(0).permuted(indices[1:], axis=1, out=indices[1:])
    return indices


def bind_skbio_test(name, matrix, groups, **options):
    """Return a call of scikit-bio's Numba engine, compiled beforehand."""
    pytest.importorskip("numba")
    distance = pytest.importorskip("skbio.stats.distance")
    run_test = partial(getattr(distance, name), engine="numba", **options)
    run_test(distance.DistanceMatrix(matrix[:12, :12].copy()), np.arange(12) % 2, permutations=9)
    return partial(run_test, distance.DistanceMatrix(matrix), groups)


@pytest.mark.parametrize("level_count", [2, 8, 50])
@pytest.mark.parametrize("n", SIZES)
def test_one_factor(compare_timings, n, level_count):
    matrix, groups = make_distances("braycurtis", n), make_groups(n, min(level_count, n // 2))
    baseline = bind_skbio_test("permanova", matrix, groups)
    expected = baseline(permutations=0)["test statistic"]
    compare_timings(
        partial(mds.run_permanova, matrix, groups),
        {"scikit-bio": (baseline, 2)},
        error=lambda result: abs(result.statistic[0] / expected - 1),
        max_bytes=BYTES_PER_SAMPLE * n + FIXED_BYTES,
    )


@pytest.mark.parametrize("n", sorted([500, *SIZES]))
def test_three_terms(compare_timings, n, tmp_path):
    matrix, design = make_distances("braycurtis", n), make_design(n)
    baselines, expected = {}, np.nan
    if n <= 500:  # vegan's time grows faster than n²
        if not shutil.which("Rscript"):
            pytest.skip("R with vegan is not installed")
        seconds, expected = run_vegan(ADONIS_SCRIPT, matrix, design, tmp_path)
        baselines = {"adonis2": (seconds, 20)}
    compare_timings(
        partial(mds.run_permanova, matrix, design),
        baselines,
        error=(lambda result: abs(result.statistic[2] / expected - 1)) if baselines else None,
        max_bytes=BYTES_PER_SAMPLE * n + FIXED_BYTES,
    )


@pytest.mark.parametrize("n", SIZES[:4])
def test_numeric_term(compare_timings, n):
    matrix, values = make_distances("jaccard", n), make_design(n)["ph"]

    def run_with_numpy():
        squares, vectors = matrix**2, make_basis(values)[:, 0][make_permutations(n)]
        sums = np.einsum("pi,pi->p", vectors @ squares, vectors)
        return -n * sums[0] / squares.sum(), np.mean(sums <= sums[0])

    compare_timings(
        partial(mds.run_permanova, matrix, values),
        {"NumPy": (run_with_numpy, 2)},
        error=lambda result: abs(result.r_squared[0] / run_with_numpy()[0] - 1),
    )


@pytest.mark.parametrize(("n", "level_count"), [(24, 4), (200, 12), (1000, 5)])
def test_pairwise(compare_timings, n, level_count):
    matrix, groups = make_distances("jaccard", n), make_groups(n, level_count)
    masks = [np.isin(groups, pair) for pair in itertools.combinations(np.unique(groups), 2)]
    calls = [bind_skbio_test("permanova", matrix[np.ix_(m, m)], groups[m]) for m in masks]
    compare_timings(
        partial(mds.run_pairwise_permanova, matrix, groups),
        {"scikit-bio": (lambda: [call() for call in calls], 2)},
    )


@pytest.mark.parametrize("kind", ["numeric", "factor"])
@pytest.mark.parametrize("n", SIZES[:3])
def test_fit_variables(compare_timings, n, kind, tmp_path):
    result = mds.classical(make_distances("jaccard", n))
    columns = make_points(n, 6).T if kind == "numeric" else [make_groups(n, 5, s) for s in range(6)]

    def fit_with_numpy():
        """One product for all variables and permutations."""
        coordinates, bases = result.coordinates, list(map(make_basis, columns))
        rows = (orth(coordinates) if kind == "numeric" else coordinates).T
        products = rows.take(make_permutations(n), axis=1) @ np.hstack(bases)
        sums = (products**2).sum(axis=0).reshape(1000, len(bases), -1).sum(axis=2)
        return sums[0] / (1 if kind == "numeric" else (rows**2).sum()), (sums >= sums[0]).mean(0)

    design, baselines = {f"x{i}": each for i, each in enumerate(columns)}, {}
    if shutil.which("Rscript"):
        [seconds] = run_vegan(ENVFIT_SCRIPT, result.coordinates, design, tmp_path)
        baselines["envfit"] = seconds, 2
    compare_timings(
        partial(result.fit_variables, design),
        baselines | {"NumPy": (fit_with_numpy, 2)},
        error=lambda fit: np.abs(fit.r_squared - fit_with_numpy()[0]).max(),
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("n", "center"), [*((n, "median") for n in SIZES[:3]), *((n, "centroid") for n in SIZES)]
)
def test_permdisp(compare_timings, n, center):
    matrix, groups = make_distances("braycurtis", n), make_groups(n, 4)
    baselines = [
        bind_skbio_test("permdisp", matrix, groups, test=center, method=method)
        for method in ("fsvd", "eigh")[: 1 if n > 3000 else 2]
    ]
    compare_timings(
        partial(mds.run_permdisp, matrix, groups, center=center),
        {"scikit-bio": (baselines[-1], 2), "with fsvd": (baselines[0], None)},
    )


@pytest.mark.parametrize("n", SIZES)
def test_covariates(compare_timings, n):
    matrix, design = make_distances("braycurtis", n), make_design(n)
    del design["batch"]

    def fit_with_scipy():
        gram, basis = center_in_place(matrix.copy()), make_basis(*design.values())
        gram -= basis @ (basis.T @ gram)
        gram -= gram @ basis @ basis.T
        return (
            eigh(gram, subset_by_index=(n - 2, n - 1)) if n <= 200 else eigsh(gram, 2, which="LA")
        )

    compare_timings(
        partial(mds.classical, matrix, covariates=design),
        {"SciPy": (fit_with_scipy, 2), "plain fit": (partial(mds.classical, matrix), 1 / 1.3)},
        max_bytes=BYTES_PER_SAMPLE * n,
    )


@pytest.mark.parametrize(("n", "k"), [(24, 2), (1000, 3), (100_000, 2), (2000, 50)])
def test_align(compare_timings, n, k):
    embedding, reference = make_points(n, k), make_points(n, k, seed=1)
    compare_timings(
        partial(mds.align, embedding, reference, scale=True),
        {"SciPy": (partial(procrustes, reference, embedding), 2)},
        error=lambda result: abs(result.disparity - procrustes(reference, embedding)[2]),
    )


@pytest.mark.parametrize(("m", "n"), [(10, 24), (200, 500)])
def test_consensus(compare_timings, m, n):
    stack = make_points(n, 3) + np.random.default_rng(1).normal(0, 0.3, (m, n, 3))

    def align_with_scipy():
        centered = stack - stack.mean(axis=1, keepdims=True)
        consensus, previous = centered[0], np.inf
        while np.abs(consensus - previous).max() > 1e-10 * np.abs(consensus).max():
            aligned = [item @ orthogonal_procrustes(item, consensus)[0] for item in centered]
            consensus, previous = np.mean(aligned, axis=0), consensus

    compare_timings(partial(mds.align, stack), {"SciPy": (align_with_scipy, 2)})
