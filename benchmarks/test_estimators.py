"""The estimators against scikit-learn's estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn import manifold
from sklearn.decomposition import PCA
from workloads import make_counts, make_distances, make_points

import mds


@pytest.mark.parametrize("n", [101, 1501])
@pytest.mark.parametrize("metric", ["precomputed", "euclidean", "braycurtis"])
def test_estimator(compare_timings, metric, n):
    data = make_distances("braycurtis", n) if metric == "precomputed" else make_counts(n)
    reference_model = manifold.ClassicalMDS(metric=metric)
    baseline_calls = {"ClassicalMDS": (lambda: reference_model.fit_transform(data), 2)}
    if metric == "euclidean":
        baseline_calls["PCA"] = (lambda: PCA(2).fit_transform(data), None)
    compare_timings(
        lambda: mds.ClassicalMDS(metric=metric).fit_transform(data),
        baseline_calls,
        error=lambda embedding: (
            np.abs(embedding - reference_model.embedding_).max() / np.abs(embedding).max()
        ),
    )


@pytest.mark.parametrize("method", ["fit_transform", "transform"])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("shape", [(47, 9), (40_000, 120)], ids=str)
def test_euclidean_estimator(compare_timings, shape, container, method):
    data = container(make_points(*shape, seed=3))
    call, baseline = (getattr(model.fit(data), method) for model in (mds.ClassicalMDS(), PCA(2)))
    compare_timings(lambda: call(data), {"PCA": (lambda: baseline(data), 1)})


@pytest.mark.parametrize("metric_mds", [True, False])
def test_stress_estimator(compare_timings, metric_mds):
    data, options = make_counts(47, 20, seed=3), {"metric_mds": metric_mds, "init": "classical_mds"}
    compare_timings(
        lambda: mds.MDS(**options).fit_transform(data),
        {"MDS": (lambda: manifold.MDS(**options).fit_transform(data), 2)},
    )
