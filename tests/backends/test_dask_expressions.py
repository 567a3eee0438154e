"""Dask's array expressions, which must be enabled before `dask.array` is imported."""

from support import run_python


def test_array_expressions_match_numpy(monkeypatch):
    monkeypatch.setenv("DASK_ARRAY__QUERY_PLANNING", "True")
    output = run_python("""
        import dask.array as da, numpy as np, pytest, mds
        from scipy.spatial.distance import pdist, squareform

        points = np.random.default_rng(0).random((30, 4))
        condensed = pdist(points, "cityblock")
        for values, options in [
            (condensed, {}),
            (squareform(condensed), {"correction": "lingoes"}),
            (squareform(condensed), {"landmarks": 12}),
            (points, {"metric": "euclidean"}),
            (points, {"metric": "braycurtis", "landmarks": 12}),
            (points, {"metric": "seuclidean"}),
            (points, {"metric": "cityblock", "preprocess": "standardize"}),
            (points, {"metric": "braycurtis", "preprocess": "relative"}),
            *((points, {"metric": name}) for name in ("chisquare", "aitchison", "gower", "cosine")),
            (points, {"metric": "mahalanobis", "weights": np.arange(1, 31)}),
        ]:
            array = da.from_array(values / 2, 200 if values.ndim == 1 else 17) * 2
            result, expected = mds.classical(array, **options), mds.classical(values, **options)
            np.testing.assert_allclose(result.coordinates, expected.coordinates, atol=1e-6)
            if values.ndim == 2:
                np.testing.assert_allclose(expected.transform(array), result, atol=1e-6)
        condensed[300] = np.nan
        for values in (condensed, squareform(condensed, checks=False)):
            with pytest.raises(mds.InvalidDistancesError) as error:
                mds.classical(da.from_array(values, 200 if values.ndim == 1 else 17))
            print(error.value.index)
        print(type(array.expr).__module__.split(".")[2])
    """)
    assert output.splitlines() == ["(13, 15)", "(13, 15)", "_array_expr"]
