"""The methods of the results against direct NumPy, SciPy and pandas implementations."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist, pdist, squareform
from workloads import make_counts, make_labels

import mds


def regress_columns(table, coordinates):
    centered = table - table.mean(axis=0)
    slopes = np.linalg.lstsq(coordinates, centered)[0]
    lengths = np.linalg.norm(coordinates @ slopes, axis=0) / np.linalg.norm(centered, axis=0)
    return slopes * lengths / np.linalg.norm(slopes, axis=0)


def regress_incomplete_columns(table, coordinates):
    for column in table.T:
        points = coordinates[is_known := ~np.isnan(column)]
        regress_columns(column[is_known, None], points - points.mean(axis=0))


@cache
def make_cases(n):
    """Return the baseline and the call of each case."""
    rng = np.random.default_rng(7)
    table, labels = make_counts(n, 43, seed=7), make_labels(n)
    frame = pd.DataFrame(table, labels).add_prefix("species")
    shuffled, incomplete = frame[::-1], np.where(rng.random(table.shape) < 0.05, np.nan, table)
    wide = sparse.csr_array(
        make_counts(n, 1500, seed=8) // 8 + np.eye(n)[rng.integers(n, size=1500)].T
    )
    condensed = pdist(table, "braycurtis")
    matrix = squareform(condensed)
    result = mds.classical(matrix, labels=labels)
    feature_result = mds.classical(frame, metric="braycurtis")
    ordinal = mds.smacof(matrix, ordinal=True, n_init=1, max_iter=1)
    points, pairs = result.coordinates, result.pairs(matrix)
    loadings, means = points / (2 * result.eigenvalues), (matrix**2).mean(axis=0)

    def compare_pairs(original, coordinates=points):
        return np.triu_indices(n, 1), original, pdist(coordinates)

    def compare_ordinal_pairs():
        _, original, fitted = compare_pairs(squareform(matrix), ordinal.coordinates)
        order, disparities = np.lexsort((fitted, original)), np.empty(len(fitted))
        disparities[order] = isotonic_regression(fitted[order]).x

    def make_pair_frame():
        names = np.array(labels, object)
        columns = {"from": names[pairs.i], "to": names[pairs.j]}
        return pd.DataFrame(columns | {"original": pairs.original, "fitted": pairs.fitted})

    def project_features(rows):
        return (means - cdist(rows, table, "braycurtis") ** 2) @ loadings

    def make_frame():
        return pd.DataFrame(points, labels, ["MDS1", "MDS2"])

    return {
        "to_frame": (make_frame, result.to_frame),
        "repr": (lambda: repr(points[:10]), lambda: repr(result)),
        "pickle": (lambda: pickle.dumps(make_frame()), lambda: pickle.dumps(result)),
        "pairs square": (lambda: compare_pairs(squareform(matrix)), lambda: result.pairs(matrix)),
        "pairs condensed": (lambda: compare_pairs(condensed), lambda: result.pairs(condensed)),
        "pairs features": (
            lambda: compare_pairs(pdist(table, "braycurtis")),
            lambda: feature_result.pairs(frame),
        ),
        "pairs ordinal": (compare_ordinal_pairs, lambda: ordinal.pairs(matrix)),
        "pairs to_frame": (make_pair_frame, pairs.to_frame),
        "arrows": (lambda: regress_columns(table, points), lambda: result.arrows(table)),
        "arrows frame": (
            lambda: regress_columns(shuffled.loc[labels].to_numpy(), points),
            lambda: result.arrows(shuffled),
        ),
        "arrows incomplete": (
            lambda: regress_incomplete_columns(incomplete, points),
            lambda: result.arrows(incomplete),
        ),
        "arrows sparse": (
            lambda: regress_columns(wide.toarray(), points),
            lambda: result.arrows(wide),
        ),
        "transform": (lambda: (means - matrix**2) @ loadings, lambda: result.transform(matrix)),
        "transform one": (
            lambda: (means - matrix[:1] ** 2) @ loadings,
            lambda: result.transform(matrix[:1]),
        ),
        "transform frame": (
            lambda: project_features(frame.to_numpy()),
            lambda: feature_result.transform(frame),
        ),
    }


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@pytest.mark.parametrize(
    "name",
    [
        *("to_frame", "repr", "pickle", "pairs square", "pairs condensed", "pairs features"),
        *("pairs ordinal", "pairs to_frame", "arrows", "arrows frame", "arrows incomplete"),
        *("arrows sparse", "transform", "transform one", "transform frame"),
    ],
)
@pytest.mark.parametrize("n", [37, 1013])
def test_result_method(compare_timings, n, name):
    baseline, call = make_cases(n)[name]
    compare_timings(call, {"NumPy or pandas": (baseline, 1)})
