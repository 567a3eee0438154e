"""The scikit-learn estimators `ClassicalMDS` and `MDS`."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks
from stress_oracle import INCOMPLETE, compute_stress_1
from support import CITIES, make_distances, make_points, make_skbio_matrix

import mds

pl = pytest.importorskip("polars")

pytestmark = pytest.mark.filterwarnings("ignore::mds.MDSWarning")
LABELS = list("ABCDEF")


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "precomputed"])
def test_classical_mds_passes_estimator_checks(metric):
    results = checks.check_estimator(mds.ClassicalMDS(metric=metric), on_fail=None, on_skip=None)
    assert {
        outcome["check_name"]: outcome["exception"]
        for outcome in results
        if outcome["status"] == "failed"
    } == {}


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_global_output_transform_pandas,
        checks.check_global_set_output_transform_polars,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_feature_names_and_set_output(check, metric):
    check("ClassicalMDS", mds.ClassicalMDS(metric=metric))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (make_points(50), {}),
        (make_points(50).astype(np.float32).astype(float), {"n_components": 5}),
        (make_distances(50), {"metric": "precomputed"}),
        (make_points(50), {"metric": "minkowski", "metric_params": {"p": 3}}),
        (make_points(20), {"metric": lambda u, v: np.abs(u - v).max()}),
        (make_points(50, 2) / 3, {"metric": "haversine"}),
        *(
            (make_points(50), {"metric": name})
            for name in ("l1", "l2", "manhattan", "nan_euclidean")
        ),
        *((make_points(50), {"metric": name}) for name in ("cosine", "seuclidean")),
        (make_points(50, 20) > 0, {"metric": "jaccard"}),
    ],
)
def test_classical_mds_matches_scikit_learn_including_signs(data, options):
    actual, expected = mds.ClassicalMDS(**options), manifold.ClassicalMDS(**options)
    assert expected.get_params().items() <= actual.get_params().items()
    np.testing.assert_allclose(actual.fit_transform(data), expected.fit_transform(data), atol=1e-6)
    for name in "embedding_", "eigenvalues_", "dissimilarity_matrix_", "n_features_in_":
        np.testing.assert_allclose(getattr(actual, name), getattr(expected, name), atol=1e-6)
    np.testing.assert_allclose(actual.transform(data), expected.embedding_, atol=1e-6)


def test_cross_validation_agrees_between_features_and_distances():
    table, species = load_iris(return_X_y=True)
    scores = [
        cross_val_score(
            make_pipeline(mds.ClassicalMDS(metric=metric), LogisticRegression()), data, species
        )
        for metric, data in [
            ("cityblock", table),
            ("precomputed", cdist(table, table, "cityblock")),
        ]
    ]
    np.testing.assert_array_equal(*scores)
    assert scores[0].mean() > 0.9


def test_dissimilarity_matrix_reflects_last_fit():
    model = mds.ClassicalMDS()
    assert not hasattr(model, "dissimilarity_matrix_")
    for n in 10, 20:
        table = make_points(n)
        model.set_params(metric="euclidean").fit(csr_array(table) if n == 10 else table)
        table[:] = 0
        model.set_params(metric="cosine")
        assert "dissimilarity_matrix_" not in vars(model)
        expected = cdist(make_points(n), make_points(n))
        np.testing.assert_allclose(model.dissimilarity_matrix_, expected, atol=1e-7)


def test_classical_mds_forwards_parameters():
    options = {"correction": "lingoes", "total": "absolute", "metric": "precomputed"}
    model = mds.ClassicalMDS(0.9, **options).fit(make_distances(30), weights=np.arange(1, 31))
    expected = mds.classical(make_distances(30), 0.9, weights=np.arange(1, 31), **options)
    model = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(model.embedding_, expected.coordinates)
    np.testing.assert_array_equal(model.explained_, expected.explained)
    assert len(model.get_feature_names_out()) == len(expected.explained)


@pytest.mark.parametrize(
    "make_data",
    [
        lambda: pd.DataFrame(CITIES, LABELS, LABELS).iloc[:, ::-1],
        lambda: pl.DataFrame(CITIES, LABELS),
        lambda: make_skbio_matrix(CITIES, LABELS),
        lambda: make_skbio_matrix(CITIES, LABELS, condensed=True),
        lambda: mds.Table(CITIES, tuple(LABELS)),
    ],
)
def test_labelled_input_preserves_labels(make_data, cities):
    data = make_data()
    model = mds.ClassicalMDS(metric="precomputed").fit(data)
    assert (model.result_.labels, model.n_features_in_) == (tuple(LABELS), 6)
    np.testing.assert_array_equal(model.dissimilarity_matrix_, CITIES)
    np.testing.assert_allclose(model.transform(data), cities.coordinates)


def test_only_estimators_require_scikit_learn():
    code = (
        f"import sys; sys.path[:] = {sys.path}; sys.modules['sklearn'] = None\n"
        "from mds import *; import inspect, mds; inspect.getmembers(mds); print('imported')\n"
        "mds.ClassicalMDS"
    )
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stdout == "imported\n"
    assert 'pip install "cymds[sklearn]"' in process.stderr


@pytest.mark.parametrize("metric", ["jensenshannon", "seuclidean", "euclidean"])
def test_dissimilarity_matrix_supports_scipy_metrics(metric):
    rows = np.random.default_rng(0).random((9, 4))
    matrix = mds.ClassicalMDS(metric=metric).fit(rows).dissimilarity_matrix_
    np.testing.assert_allclose(matrix, squareform(pdist(rows, metric)))


@pytest.mark.parametrize("metric_mds", [True, False])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_mds_passes_estimator_checks(metric, metric_mds):
    model = mds.MDS(metric=metric, metric_mds=metric_mds)
    results = checks.check_estimator(model, on_fail=None, on_skip=None)
    assert {
        outcome["check_name"]: outcome["exception"]
        for outcome in results
        if outcome["status"] == "failed"
    } == {}


def test_mds_has_scikit_learn_parameters():
    assert mds.MDS().get_params().keys() == manifold.MDS().get_params().keys() - {"dissimilarity"}


@pytest.mark.parametrize("normalized_stress", ["auto", True, False])
@pytest.mark.parametrize("metric_mds", [True, False])
def test_mds_attributes_match_scikit_learn(metric_mds, normalized_stress):
    options = {"metric_mds": metric_mds, "normalized_stress": normalized_stress, "eps": 1e-11}
    options |= {"metric": "cityblock", "init": "classical_mds", "max_iter": 3000}
    actual = mds.MDS(**options).fit(make_points(15))
    expected = manifold.MDS(**options).fit(make_points(15))
    assert actual.stress_ == pytest.approx(expected.stress_, rel=1e-4)
    np.testing.assert_allclose(pdist(actual.embedding_), pdist(expected.embedding_), atol=1e-2)
    np.testing.assert_allclose(actual.dissimilarity_matrix_, expected.dissimilarity_matrix_)
    assert 0 < actual.n_iter_ < expected.n_iter_


def test_mds_nonmetric_treats_zero_as_missing():
    model = mds.MDS(metric="precomputed", metric_mds=False).fit(INCOMPLETE.fillna(0))
    assert model.result_.stress == pytest.approx(
        compute_stress_1(model.embedding_, INCOMPLETE, True)
    )
    assert model.result_.labels == tuple(INCOMPLETE.index)


def test_mds_uses_init():
    init = make_points(6, 2)
    actual = mds.MDS(metric="precomputed", n_init=9).fit_transform(CITIES, init=init)
    np.testing.assert_allclose(actual, mds.smacof(squareform(CITIES), init=init), atol=1e-6)


@pytest.mark.parametrize("name", ["ClassicalMDS", "MDS"])
def test_display_does_not_compute_dissimilarity_matrix(name):
    model = getattr(mds, name)().fit(make_points(30))
    assert "embedding_" in model._repr_html_()
    assert "embedding_" in dir(model)
    assert "dissimilarity_matrix_" not in vars(model)
    assert model.dissimilarity_matrix_.shape == (30, 30)


@pytest.mark.parametrize(
    ("name", "options"), [("ClassicalMDS", {"landmarks": 4}), ("MDS", {"init": "random"})]
)
def test_random_state_none_follows_global_seed(name, options):
    def fit(seed):
        np.random.seed(seed)  # noqa: NPY002
        return getattr(mds, name)(random_state=None, **options).fit_transform(make_points(30))

    np.testing.assert_array_equal(fit(1), fit(1))
    assert not np.allclose(fit(1), fit(2))


@pytest.mark.parametrize("landmarks", [None, [4, 0, 2, 1], [4, 3, 2, 1, 0]])
def test_dissimilarity_matrix_is_independent_of_landmarks_and_later_edits(landmarks):
    rows = np.abs(make_points(5))
    options = {"metric": "cityblock", "preprocess": "relative", "landmarks": landmarks}
    model = mds.ClassicalMDS(**options).fit(rows)
    expected = squareform(pdist(rows / rows.sum(axis=1, keepdims=True), "cityblock"))
    rows[:] = 1
    np.testing.assert_allclose(model.dissimilarity_matrix_, expected)
