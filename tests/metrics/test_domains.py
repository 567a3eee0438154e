"""Input that a metric cannot represent gives the right result or an error."""

import json

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from support import assert_exact, make_counts

import mds

pl = pytest.importorskip("polars")

COUNTS = make_counts(30, 12)
PROPORTIONS = COUNTS / COUNTS.sum(axis=1, keepdims=True)
STORAGES = {
    "dense": np.array,
    "sparse": sparse.csr_array,
    "dask": lambda table: da.from_array(table, chunks=(17, -1)),
}
parametrize_storage = pytest.mark.parametrize("to_storage", STORAGES.values(), ids=STORAGES)


@parametrize_storage
@pytest.mark.parametrize("params", [{}, {"w": np.arange(1.0, 13)}])
@pytest.mark.parametrize(
    "metric",
    [
        *("dice", "jaccard", "jacc", "ja", "J", "matching"),
        *("rogerstanimoto", "russellrao", "sokalsneath", "yule"),
    ],
)
def test_boolean_metrics_binarize(to_storage, metric, params):
    result = mds.classical(to_storage(PROPORTIONS), metric=metric, metric_params=params)
    assert_exact(result, squareform(pdist(COUNTS > 0, metric, **params)))


@pytest.mark.parametrize(
    "alias", ["cheby", "chebychev", "cblock", "co", "cos", "eu", "hamm", "js", "pnorm", "sqe", "se"]
)
def test_scipy_aliases(alias):
    assert_exact(mds.classical(COUNTS, metric=alias), squareform(pdist(COUNTS, alias)))


@parametrize_storage
@pytest.mark.parametrize("params", [None, {"w": np.ones(12)}])
def test_braycurtis_rejects_negative_values(to_storage, params):
    options = {"metric": "braycurtis", "metric_params": params}
    signed = COUNTS.copy()
    signed[21, 3] = -1
    model = mds.classical(COUNTS, **options)
    for call in (
        lambda: mds.classical(to_storage(signed), **options),
        lambda: mds.classical(to_storage(signed), landmarks=[0, 1, 2, 3], **options),
        lambda: mds.classical_batch([COUNTS, signed], **options),
        lambda: mds.classical_batch(np.stack([COUNTS, signed]), **options),
        lambda: mds.smacof(signed, **options),
        lambda: model.transform(to_storage(signed)),
        lambda: model.pairs(to_storage(signed)),
    ):
        with pytest.raises(mds.InvalidFeaturesError) as error:
            call()
        assert error.value.value == -1


@pytest.mark.parametrize(("metric", "table"), [("braycurtis", COUNTS - 1), ("dice", PROPORTIONS)])
def test_version_1_model_keeps_scipy_definition(metric, table, tmp_path):
    fitted = mds.classical(table, metric=lambda u, v: cdist([u], [v], metric)[0, 0])
    fitted.save(path := tmp_path / "model.npz")
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    header |= {"version": 1, "metric": metric, "metric_is_function": False}
    header["arrays"] = sorted(arrays.keys() - {"header"})
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    for _ in range(2):  # the second file has the current version
        model = mds.load(path)
        assert_allclose(model.transform(table[:3] / 2), fitted.transform(table[:3] / 2))
        model.save(path)


@pytest.mark.parametrize(
    "convert",
    [
        *STORAGES.values(),
        lambda table: table.astype(np.uint64) + 2**63,
        lambda table: (-table).astype(">i8"),
        lambda table: table[:, ::2],
        lambda table: [[0.5, *row] for row in table.tolist()],
        lambda table: pd.DataFrame(table).assign(x=COUNTS[:, 0]),
        lambda table: pl.DataFrame(table).with_columns(x=COUNTS[:, 0]),
    ],
)
@pytest.mark.parametrize(
    "metric", ["euclidean", "cityblock", "hamming", "correlation", "minkowski", "gower"]
)
def test_indistinguishable_large_integers_raise(convert, metric):
    with pytest.raises(mds.InvalidFeaturesError, match="integers near"):
        mds.classical(convert(COUNTS.astype(np.int64) + 2**61), metric=metric)


def test_large_integers_raise_in_batch_and_transform():
    table = COUNTS.astype(np.int64)
    batch = mds.classical_batch(np.stack([table, table + 2**61]), metric="l2", on_error="nan")
    assert batch.failed.tolist() == [False, True]
    with pytest.raises(mds.InvalidFeaturesError, match="integers near"):
        mds.classical(table, metric="correlation").transform(table + 2**61)


def test_large_integers_with_wide_range_are_exact():
    offsets = COUNTS.astype(np.int64) * 10**13 + 1
    result = mds.classical(offsets + 2**61, metric="euclidean")
    assert_exact(result, squareform(pdist(offsets)))
    assert_allclose(result.transform(offsets[:1] + 2**61), result.coordinates[:1], rtol=1e-9)


@parametrize_storage
@pytest.mark.filterwarnings("ignore:The eigenvalues overflow")
@pytest.mark.parametrize("scale", [2.0**-1070, 1e-170, 1e-160, 1e-110, 1e110, 1e160, 4e306])
@pytest.mark.parametrize(
    ("options", "degree"),
    [
        *[({"metric": name}, 0) for name in ("braycurtis", "canberra", "cosine", "correlation")],
        *[({"metric": name}, 0) for name in ("seuclidean", "jensenshannon", "gower", "chord")],
        *[({"metric": name}, 0) for name in ("hellinger", "chisquare")],
        ({"metric": "euclidean", "preprocess": "standardize"}, 0),
        ({"metric": "cosine", "metric_params": {"w": np.ones(12)}}, 0),
        ({"metric": "minkowski", "metric_params": {"p": 3}}, 1),
        ({"metric": "nan_euclidean"}, 1),
        ({"metric": "sqeuclidean"}, 2),
    ],
    ids=str,
)
def test_extreme_scales_are_exact_or_raise(to_storage, scale, options, degree):
    if degree == 1 and scale < 1e-300:
        scale = 1e-300  # subnormal coordinates would have few digits
    try:
        actual = mds.classical(to_storage(COUNTS * scale), **options).coordinates
    except mds.InvalidFeaturesError:
        assert not 1e-120 < scale < 1e120 or "metric_params" in options
        return
    for _ in range(degree):
        actual = actual / scale
    expected = mds.classical(COUNTS, **options).coordinates
    assert_allclose(actual, expected, atol=1e-7 * abs(expected).max())


@pytest.mark.parametrize("params", [3, 0, "p=3", [("p", 3)], {1: 3}])
@pytest.mark.parametrize("metric", ["minkowski", "precomputed"])
def test_metric_params_must_be_a_mapping(metric, params):
    with pytest.raises(mds.ParameterTypeError) as error:
        mds.classical(COUNTS, metric=metric, metric_params=params)
    assert error.value.parameter == "metric_params"


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("bray", "mean 'braycurtis'\\?"),
        ("Bray-Curtis", "mean 'braycurtis'\\?"),
        ("sorensen", "mean 'dice' or 'braycurtis'\\?"),
        ("euclidian", "mean 'euclidean'"),
        ("unifrac", "mean 'unweighted_unifrac' or 'weighted_unifrac'"),
        ("xyz", "The names are aitchison, "),
    ],
)
def test_unknown_metric_error_suggests_names(name, hint):
    with pytest.raises(mds.ParameterError, match=hint) as error:
        mds.classical(COUNTS, metric=name)
    assert (error.value.parameter, error.value.value) == ("metric", name)
