"""Dask arrays on the threaded and synchronous schedulers."""

import pickle
import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pytest
from dask.callbacks import Callback
from scipy.spatial.distance import cdist, pdist, squareform
from support import CITIES, assert_exact, assert_same_components, make_distances, make_points

import mds
from mds._backends.dask import nystrom

N_SAMPLES = 120
DISTANCES = make_distances(N_SAMPLES)
FEATURES = np.abs(make_points(N_SAMPLES))
UNEVEN_CHUNKS = ((1, 50, 0, 9, 60), (33, 80, 7))


@pytest.fixture(autouse=True)
def use_synchronous_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_same_embedding(actual, expected):
    np.testing.assert_allclose(actual.explained, expected.explained, rtol=1e-9)
    unit = np.abs(expected.coordinates).max() or 1
    np.testing.assert_allclose(actual.coordinates / unit, expected.coordinates / unit, atol=1e-6)
    assert actual.labels == expected.labels


def assert_matches_numpy(values, chunks, *arguments, **options):
    result = mds.classical(da.from_array(values, chunks), *arguments, **options)
    expected = mds.classical(values, *arguments, **options)
    assert_same_embedding(result, expected)
    return result, expected


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
@pytest.mark.parametrize("chunks", [N_SAMPLES, 37, (25, N_SAMPLES), (N_SAMPLES, 41), UNEVEN_CHUNKS])
def test_embedding_is_independent_of_chunks(scheduler, chunks):
    with dask.config.set(scheduler=scheduler):
        result = mds.classical(da.from_array(DISTANCES, chunks), 3)
    assert_exact(result, DISTANCES)
    assert result.report.solver == "lanczos"
    assert result.min_eigenvalue is None
    assert result.min_eigenvalue_bound < 0


def test_compute_min_eigenvalue_matches_spectrum():
    result = mds.classical(da.from_array(DISTANCES, 37), compute_min_eigenvalue=True)
    assert result.min_eigenvalue == pytest.approx(mds.spectrum(DISTANCES)[-1], rel=1e-10)


@pytest.mark.parametrize("chunks", [-1, 1000, ((3, 0, 2, 7000, 134, 1),)])
def test_condensed_input(chunks):
    assert_exact(mds.classical(da.from_array(squareform(DISTANCES), chunks), 3), DISTANCES)


def test_schedulers_are_bitwise_identical():
    array = da.from_array(DISTANCES, 17)
    with dask.config.set(scheduler="threads"):
        threaded = mds.classical(array)
    np.testing.assert_array_equal(threaded.coordinates, mds.classical(array).coordinates)


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@pytest.mark.parametrize("n", [1, 2, 3, 6])
def test_small_inputs_match_numpy(n):
    matrix = CITIES[:n, :n]
    assert_matches_numpy(matrix, 2, n)
    assert_matches_numpy(squareform(matrix), 2, n)
    assert_matches_numpy(FEATURES[:n], 2, n, metric="cityblock")
    assert_matches_numpy(FEATURES[:n], 2, n, metric="euclidean")


@pytest.mark.parametrize("dtype", ["float32", "float16", "int16", ">f8"])
def test_dtypes_match_numpy(dtype):
    assert_matches_numpy((100 * DISTANCES).astype(dtype), 50)


@pytest.mark.parametrize(
    "options",
    [
        {"weights": np.linspace(0.1, 3, N_SAMPLES)},
        {"correction": "lingoes"},
        {"correction": "cailliez"},
        {"correction": "sqrt"},
        {"n_components": 0.9},
        {"n_components": 25},
        {"labels": [f"s{i}" for i in range(N_SAMPLES)], "overwrite": True},
        {"landmarks": np.arange(N_SAMPLES - 1, 0, -3)},
    ],
    ids=lambda options: str(options)[:28],
)
@pytest.mark.parametrize("metric", ["precomputed", "braycurtis", "euclidean"])
def test_options_match_numpy(metric, options):
    if metric == "euclidean" and options.get("n_components") == 25:
        options = {"n_components": 8}
    values = DISTANCES if metric == "precomputed" else FEATURES
    result, expected = assert_matches_numpy(values, (70, 50), metric=metric, **options)
    assert (result.correction_constant or 0) == pytest.approx(expected.correction_constant or 0)


def test_squared_and_rounded_input():
    noise = np.random.default_rng(0).uniform(-1e-4, 1e-4, DISTANCES.shape)
    assert_exact(mds.classical(da.from_array(DISTANCES**2, 50), squared=True), DISTANCES)
    rounded = DISTANCES * (1 + noise)
    assert_exact(mds.classical(da.from_array(rounded, UNEVEN_CHUNKS)), rounded)


@pytest.mark.filterwarnings("ignore:The eigenvalues overflow")
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales_match_numpy(scale):
    assert_matches_numpy(DISTANCES * scale, 50)
    assert_matches_numpy(FEATURES * scale, 50, metric="cityblock")
    assert_matches_numpy(FEATURES * scale, 50, metric="euclidean")
    assert_matches_numpy(FEATURES * scale, ((60, 59, 1), -1), metric="euclidean", correction="sqrt")


def test_eigenvalue_multiplicity_exceeding_block_size():
    with pytest.warns(mds.MDSWarning, match="tied"):
        result = mds.classical(1 - da.eye(60, chunks=30), 20)
    np.testing.assert_allclose(result.eigenvalues, 0.5)


@pytest.mark.parametrize(
    "metric",
    [
        *("sqeuclidean", "cityblock", "braycurtis", "chebyshev", "canberra", "cosine"),
        *("correlation", "hamming", "jaccard", "seuclidean", "mahalanobis", "jensenshannon"),
    ],
)
@pytest.mark.filterwarnings(
    "ignore:The last retained eigenvalue is tied"
)  # Mahalanobis ties all eigenvalues
def test_metrics_match_scipy(metric):
    table = FEATURES > 0.3 if metric in ("hamming", "jaccard") else FEATURES
    result = mds.classical(da.from_array(table, ((1, 70, 0, 49), (3, 5))), metric=metric)
    assert_exact(result, squareform(pdist(table, metric)))


def test_callable_metric_and_metric_params():
    assert_matches_numpy(FEATURES[:30], 11, metric=lambda u, v: np.abs(u - v).sum())
    assert_matches_numpy(FEATURES, 50, metric="minkowski", metric_params={"p": 3})


def test_braycurtis_accepts_one_zero_row():
    assert_matches_numpy(np.vstack([FEATURES, 0 * FEATURES[:1]]), 50, metric="braycurtis")


@pytest.mark.parametrize(
    "table",
    [
        FEATURES + 1e9,
        np.linalg.qr(FEATURES)[0] * 10.0 ** (-2.3 * np.arange(8)) @ np.linalg.qr(FEATURES[:8])[0],
        make_points(40, 3000) + np.random.default_rng(0).normal(0, 0.01, (40, 3000)),
    ],
    ids=["large offset", "small eigenvalues", "wide"],
)
def test_euclidean_features_match_svd(table):
    result = mds.classical(da.from_array(table, (17, 1000)), 3, metric="euclidean")
    shifted = table - table[0]
    left_vectors, singular_values, _ = np.linalg.svd(
        shifted - shifted.mean(axis=0), full_matrices=False
    )
    assert_same_components(result.coordinates, left_vectors[:, :3] * singular_values[:3])
    assert_same_components(result.transform(table), result.coordinates)


@pytest.fixture
def enable_preconditioner(monkeypatch):
    def enable():
        monkeypatch.setattr(nystrom, "MIN_LANDMARKS", 1)
        monkeypatch.setattr(nystrom, "SAMPLES_PER_LANDMARK", 2)

    return enable


@pytest.mark.parametrize("n_components", [2, 10])
@pytest.mark.parametrize("storage", ["features", "square", "condensed"])
def test_preconditioner_saves_passes(enable_preconditioner, storage, n_components):
    table = np.random.default_rng(0).standard_normal((700, 40)) / np.sqrt(np.arange(1, 41))
    matrix = squareform(pdist(table, "cityblock"))
    array, metric = {
        "features": (da.from_array(table, 300), "cityblock"),
        "square": (da.from_array(matrix, (300, 450)), "precomputed"),
        "condensed": (da.from_array(squareform(matrix), 100_000), "precomputed"),
    }[storage]
    plain_count = mds.classical(array, n_components, metric=metric).report.passes
    enable_preconditioner()
    result = mds.classical(array, n_components, metric=metric)
    assert_exact(result, matrix)
    assert result.report.passes <= plain_count - 2


@pytest.mark.parametrize("correction", [None, "sqrt", "lingoes", "cailliez"])
@pytest.mark.parametrize("scale", [1, 1e150])
def test_preconditioner_keeps_result(enable_preconditioner, correction, scale):
    enable_preconditioner()
    assert_matches_numpy(DISTANCES * scale, UNEVEN_CHUNKS, correction=correction)
    assert_matches_numpy(DISTANCES**2 * scale, 70, correction=correction, squared=True)
    assert_matches_numpy(FEATURES * scale, 70, correction=correction, metric="cityblock")


def test_preconditioner_keeps_validation(enable_preconditioner):
    enable_preconditioner()
    table = FEATURES.copy()
    table[41, 2] = np.nan
    with pytest.raises(mds.InvalidFeaturesError) as error:
        mds.classical(da.from_array(table, 50), metric="cityblock")
    assert error.value.index == (41, 2)
    with pytest.warns(mds.MDSWarning, match="positive eigenvalues"):
        assert not mds.classical(da.zeros((40, 40), chunks=25)).coordinates.any()


def test_euclidean_features_need_at_most_three_passes():
    table = da.random.default_rng(0).normal(size=(500_000, 3), chunks=(100_000, 3)) * [3, 2, 1]
    result = mds.classical(table, metric="euclidean")
    np.testing.assert_allclose(result.explained, [9 / 14, 4 / 14], atol=0.01)
    assert result.report.passes <= 3


def test_euclidean_spectrum_matches_numpy():
    lazy = mds.spectrum(da.from_array(FEATURES, 50), metric="euclidean")
    np.testing.assert_allclose(lazy, mds.spectrum(FEATURES, metric="euclidean"), atol=1e-10)


@pytest.mark.parametrize("max_pairs", [None, 500])
@pytest.mark.parametrize(
    ("values", "metric"),
    [
        (DISTANCES, "precomputed"),
        (squareform(DISTANCES), "precomputed"),
        (FEATURES, "euclidean"),
        (FEATURES, "seuclidean"),
    ],
)
def test_pairs_match_numpy(values, metric, max_pairs):
    result = mds.classical(values, metric=metric)
    lazy = da.from_array(values, 45 if values.ndim == 2 else 2000)
    pairs, expected = (result.pairs(data, max_pairs=max_pairs) for data in (lazy, values))
    assert pairs.sampled == (max_pairs is not None)
    np.testing.assert_allclose(pairs.original, expected.original, rtol=1e-12)
    np.testing.assert_array_equal(pairs.fitted, expected.fitted)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (DISTANCES, {"correction": "cailliez"}),
        (DISTANCES, {"landmarks": 40}),
        (FEATURES, {"metric": "euclidean"}),
        (FEATURES, {"metric": "cosine", "landmarks": 40}),
    ],
)
def test_transform_before_and_after_saving(tmp_path, values, options):
    lazy = da.from_array(values, (70, 50))
    result = mds.classical(lazy, **options)
    result.save(tmp_path / "model.npz")
    assert b"dask" not in pickle.dumps(result)
    for model in (result, mds.load(tmp_path / "model.npz")):
        for new in (lazy, values):
            np.testing.assert_allclose(model.transform(new), result.coordinates, atol=1e-6)
        assert model.transform(lazy[:0]).shape == (0, 2)


def test_model_without_training_rows_can_be_saved(tmp_path):
    result = mds.classical(da.from_array(FEATURES, 50), metric="cosine")
    result.save(tmp_path / "model.npz")
    loaded = mds.load(tmp_path / "model.npz")
    assert loaded.pairs(FEATURES).relative_error == result.pairs(FEATURES).relative_error
    with pytest.raises(ValueError, match="Fit with landmarks"):
        loaded.transform(FEATURES)


def test_estimator_accepts_dask_array():
    lazy, estimator = da.from_array(FEATURES, 50), mds.ClassicalMDS(metric="euclidean")
    coordinates = estimator.fit_transform(lazy)
    np.testing.assert_allclose(coordinates, mds.classical(FEATURES, metric="euclidean"), atol=1e-9)
    np.testing.assert_allclose(estimator.transform(lazy), coordinates, atol=1e-9)
    assert estimator.n_features_in_ == 8
    assert not hasattr(estimator, "dissimilarity_matrix_")


def count_elements(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(count_elements, value))
    return getattr(value, "size", 0)


@pytest.mark.parametrize(
    "case", ["fit", "rounded", "asymmetric", "landmarks", "pairs", "transform"]
)
def test_task_results_are_smaller_than_matrix(monkeypatch, case):
    n, table = 1200, make_points(1200)
    matrix = cdist(table, table, "cityblock")
    model = mds.classical(matrix)
    matrix[3, 700] *= {"rounded": 1.001, "asymmetric": 2}.get(case, 1)
    lazy, sizes = da.from_array(matrix, 200), []

    def record_result_sizes(graph, keys, **options):
        with Callback(posttask=lambda key, result, *_: sizes.append(count_elements(result))):
            results = dask.get(graph, keys, **options)
        sizes.append(count_elements(results))
        return results

    with dask.config.set(scheduler=record_result_sizes):
        if case == "asymmetric":
            with pytest.raises(ValueError, match="symmetric"):
                mds.classical(lazy)
        elif case == "pairs":
            model.pairs(lazy, max_pairs=1000)
        elif case == "transform":
            model.transform(lazy)
        else:
            mds.classical(lazy, landmarks=100 if case == "landmarks" else None)
    assert 0 < max(sizes) <= n * n / 6


def test_pass_reads_one_triangle():
    reads = []

    def record_read(chunk, block_id=None):
        reads.append(block_id)
        return chunk

    lazy = da.from_array(DISTANCES, 30).map_blocks(record_read, meta=DISTANCES[:0, :0])
    result = mds.classical(lazy)
    assert reads.count((3, 0)) == 1
    assert result.report.passes - 1 <= reads.count((0, 3)) <= result.report.passes


@pytest.mark.parametrize("metric", ["precomputed", "cityblock", "euclidean"])
def test_progress_bar_completes(capsys, metric):
    mds.classical(
        da.from_array(DISTANCES if metric == "precomputed" else FEATURES, 50),
        metric=metric,
        progress=True,
    )
    stderr = capsys.readouterr().err
    assert "pass " in stderr
    assert "100%" in stderr


# One product with the single chunk takes minutes, so the process exits only if SIGINT stops a
# running task. The signal follows CPU time, which does not depend on the load of the machine.
INTERRUPT_SCRIPT = """
import os, signal, sys, threading, time
import dask, dask.array as da, mds

def interrupt_at(cpu_time):
    while time.process_time() < cpu_time:
        time.sleep(0.01)
    if sys.platform == "win32":  # where os.kill terminates the process
        signal.raise_signal(signal.SIGINT)
    else:
        os.kill(os.getpid(), signal.SIGINT)

dask.config.set(scheduler=sys.argv[1])
table = da.random.default_rng(0).random((500_000, 10), chunks=-1)
mds.classical(table[:100], metric="braycurtis")
try:
    threading.Thread(target=interrupt_at, args=[time.process_time() + 1.5]).start()
    mds.classical(table, metric="braycurtis")
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
def test_sigint_interrupts_computation(scheduler):
    command = [sys.executable, "-c", INTERRUPT_SCRIPT, scheduler]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert process.stdout == "interrupted\n"


def test_numpy_input_does_not_import_dask():
    code = "import sys, mds; mds.classical([3, 4, 5]); sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
