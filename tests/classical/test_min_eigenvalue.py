"""`min_eigenvalue` is exact or None, and `min_eigenvalue_bound` is an upper bound."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist
from support import SOLVERS

import mds
from mds._cli.main import main

N_SAMPLES = 300
GENERATOR = np.random.default_rng(0)
TABLE = GENERATOR.random((N_SAMPLES, 12)) ** 3
MATRIX = cdist(TABLE, TABLE, "braycurtis")
WEIGHTS = GENERATOR.uniform(0.1, 30, N_SAMPLES)
VARIABLE = GENERATOR.random(N_SAMPLES)


def compute_expected(matrix, weights=None, covariate=None):
    scales = np.ones(len(matrix)) if weights is None else np.sqrt(weights)
    design = np.column_stack([scales] if covariate is None else [scales, scales * covariate])
    projector = np.eye(len(matrix)) - design @ np.linalg.pinv(design)
    gram = projector @ (-0.5 * matrix**2 * np.outer(scales, scales)) @ projector
    return np.linalg.eigvalsh(gram)[0]


def test_lanczos_gives_only_a_bound():
    result = mds.classical(MATRIX, solver="lanczos")
    assert result.min_eigenvalue is None
    assert compute_expected(MATRIX) * (1 + 1e-12) <= result.min_eigenvalue_bound < 0
    assert "lowest eigenvalue is at most -" in str(result)


@pytest.mark.parametrize(
    "options", [{"solver": "syevr"}, {"solver": "lanczos", "total": "positive"}]
)
def test_dense_solver_and_spectrum_give_exact_value(options):
    result = mds.classical(MATRIX, **options)
    assert result.min_eigenvalue == pytest.approx(compute_expected(MATRIX), rel=1e-10)
    assert result.min_eigenvalue_bound == result.min_eigenvalue
    assert "lowest eigenvalue is -" in str(result)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("covariate", [None, VARIABLE], ids=["plain", "partial"])
@pytest.mark.parametrize("scale", [1, 1e100])
def test_compute_min_eigenvalue_matches_eigvalsh(solver, weights, covariate, scale):
    result = mds.classical(
        MATRIX * scale,
        solver=solver,
        weights=weights,
        covariates=covariate,
        overwrite=True,
        compute_min_eigenvalue=True,
    )
    expected = compute_expected(MATRIX, weights, covariate) * scale**2
    assert result.min_eigenvalue == pytest.approx(expected, rel=1e-10)
    assert result.min_eigenvalue_bound == result.min_eigenvalue


def test_compute_min_eigenvalue_uses_sqrt_correction():
    result = mds.classical(
        MATRIX**2, correction="sqrt", solver="lanczos", compute_min_eigenvalue=True
    )
    assert result.min_eigenvalue == pytest.approx(compute_expected(MATRIX), rel=1e-10)


def test_compute_min_eigenvalue_adds_passes_and_preserves_coordinates():
    default, result = (
        mds.classical(TABLE, metric="braycurtis", solver="lanczos", compute_min_eigenvalue=flag)
        for flag in (False, True)
    )
    assert result.min_eigenvalue == pytest.approx(compute_expected(MATRIX), rel=1e-10)
    assert result.report.passes > default.report.passes
    np.testing.assert_array_equal(result.coordinates, default.coordinates)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (TABLE, {"metric": "euclidean"}),
        (TABLE, {"metric": "euclidean", "metric_params": {"w": np.arange(1.0, 13)}}),
        (TABLE, {"metric": "euclidean", "covariates": VARIABLE}),
        (MATRIX, {"correction": "lingoes"}),
        (MATRIX, {"correction": "cailliez"}),
        (cdist(TABLE, TABLE), {"compute_min_eigenvalue": True}),
    ],
)
def test_min_eigenvalue_of_euclidean_distances_is_zero(data, options):
    result = mds.classical(data, solver="lanczos", **options)
    assert result.min_eigenvalue == result.min_eigenvalue_bound == 0


def test_landmarks_give_only_a_bound():
    result = mds.classical(MATRIX, landmarks=40)
    assert result.min_eigenvalue is None
    assert compute_expected(MATRIX) <= result.min_eigenvalue_bound < 0
    with pytest.raises(ValueError, match="compute_min_eigenvalue") as error:
        mds.classical(MATRIX, landmarks=40, compute_min_eigenvalue=True)
    assert error.value.parameter == "landmarks"


@pytest.mark.parametrize("solver", ["syevr", "lanczos"])
def test_save_preserves_value_and_bound(solver, tmp_path):
    result = mds.classical(MATRIX, solver=solver)
    result.save(tmp_path / "model.npz")
    model = mds.load(tmp_path / "model.npz")
    assert model.min_eigenvalue == result.min_eigenvalue
    assert model.min_eigenvalue_bound == result.min_eigenvalue_bound


def test_version_1_value_loads_as_bound():
    path = Path(__file__).parents[1] / "io" / "version1" / "distances.npz"
    model = mds.load(path)
    assert model.min_eigenvalue is None
    with np.load(path) as archive:
        assert model.min_eigenvalue_bound == archive["min_eigenvalue"] < 0


@pytest.mark.parametrize(
    ("solver", "label"), [("syevr", "Negative"), ("lanczos", "Negative (bound)")]
)
def test_scree_legend_marks_a_bound(solver, label):
    ax = mds.classical(MATRIX, solver=solver).plot_scree(ax=Figure().add_subplot())
    assert label in ax.get_legend_handles_labels()[1]


def test_estimator_forwards_compute_min_eigenvalue():
    model = mds.ClassicalMDS(metric="braycurtis", solver="lanczos", compute_min_eigenvalue=True)
    assert model.fit(TABLE).result_.min_eigenvalue == pytest.approx(compute_expected(MATRIX))


def test_command_forwards_compute_min_eigenvalue(tmp_path):
    np.save(input_path := tmp_path / "distances.npy", MATRIX)
    model_path = tmp_path / "model.npz"
    assert main([str(input_path), "--compute-min-eigenvalue", "--save", str(model_path)]) == 0
    assert mds.load(model_path).min_eigenvalue == pytest.approx(compute_expected(MATRIX))
