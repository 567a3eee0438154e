"""Data frames, Arrow tables, AnnData and other labeled containers."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csc_array, csr_array, csr_matrix
from scipy.spatial.distance import pdist, squareform

import mds

pl = pytest.importorskip("polars")

VALUES = np.random.default_rng(0).random((6, 3))
IDS, NAMES = tuple("abcdef"), ("x", "y", "z")
COLUMNS = dict(zip(NAMES, VALUES.T, strict=True))
each_library = pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])


def embed(data):
    return mds.classical(data, metric="cityblock")


def assert_embeds_values(data, labels):
    result = embed(data)
    np.testing.assert_allclose(result.coordinates, embed(VALUES).coordinates, atol=1e-12)
    np.testing.assert_allclose(result.transform(data), result.coordinates, atol=1e-12)
    assert result.labels == labels


@pytest.mark.parametrize("make_frame", [pl.DataFrame, pa.table, pa.record_batch])
def test_transform_aligns_columns_by_name(make_frame):
    result = embed(make_frame(COLUMNS))
    reordered = make_frame(dict(reversed(COLUMNS.items())))
    np.testing.assert_allclose(result.transform(reordered), result.coordinates, atol=1e-12)
    with pytest.raises(mds.LabelError):
        result.transform(make_frame(dict(zip("xyw", VALUES.T, strict=True))))


@each_library
@pytest.mark.parametrize("ids", [IDS, tuple("123456")])
def test_leading_text_column_is_labels(make_frame, ids):
    assert_embeds_values(make_frame({"id": list(ids), **COLUMNS}), ids)


@each_library
@pytest.mark.parametrize(
    "value",
    [
        datetime.date(2020, 1, 1),
        datetime.datetime(2020, 1, 1),
        datetime.timedelta(1),
        datetime.time(1),
        {"key": 1},
    ],
)
def test_non_numeric_column_raises(make_frame, value):
    for columns in ({**COLUMNS, "other": [value] * 6}, {"other": [value] * 6, **COLUMNS}):
        with pytest.raises(mds.ParameterTypeError):
            embed(make_frame(columns))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_categorical_column_raises(convert):
    with pytest.raises(mds.ParameterTypeError, match="'site'"):
        embed(convert(pd.DataFrame({**COLUMNS, "site": pd.Categorical(list("121212"))})))


def test_integer_categories_are_no_features():
    sites = pd.Categorical([1, 2, 3, 1, 2, 3])
    for columns in ({"site": sites}, {"site": sites, "plot": sites}, {**COLUMNS, "site": sites}):
        with pytest.raises(mds.ParameterTypeError, match="'site'"):
            embed(pd.DataFrame(columns))


@each_library
def test_numbers_as_text_are_features(make_frame):
    texts = {name: list(map(str, column.tolist())) for name, column in COLUMNS.items()}
    default_labels = tuple(range(6)) if make_frame is pd.DataFrame else None
    assert_embeds_values(make_frame(texts), default_labels)
    assert_embeds_values(make_frame({"id": list(IDS), **texts}), IDS)
    with pytest.raises(mds.ParameterTypeError, match="labels or a feature"):
        embed(make_frame({"id": list("123456"), **texts}))


@pytest.mark.parametrize("ids", [IDS, (9, 7, 5, 4, 3, 1)])
def test_arrow_table_keeps_pandas_index(ids):
    assert_embeds_values(pa.table(pd.DataFrame(COLUMNS, list(ids))), ids)


@pytest.mark.parametrize("convert", [pa.table, pl.from_arrow])
@pytest.mark.parametrize("dtype", [pa.list_(pa.float64(), 3), pa.list_(pa.float64())])
def test_vector_column_is_features(convert, dtype):
    vectors = pa.array([[0, 0, 0], *VALUES.tolist()], dtype)[1:]
    vectors = pa.chunked_array([vectors[:2], vectors[2:]])
    assert_embeds_values(convert(pa.table({"vector": vectors})), None)
    for ids in (IDS, tuple(range(10, 16))):
        assert_embeds_values(convert(pa.table({"vector": vectors, "id": list(ids)})), ids)
    with pytest.raises(mds.ParameterError, match="'x'"):
        embed(convert(pa.table({"x": COLUMNS["x"], "vector": vectors})))
    with pytest.raises(mds.ParameterError) as error:
        embed(convert(pa.table({"vector": pa.array([[1, 2, 3], None, [4, 5, 7]], dtype)})))
    assert error.value.index == 1


def test_pandas_vector_column_is_features():
    assert_embeds_values(pd.DataFrame({"vector": list(VALUES)}, IDS), IDS)
    assert_embeds_values(pd.DataFrame({"id": IDS, "vector": VALUES.tolist()}), IDS)
    with pytest.raises(mds.ParameterError, match="'x'"):
        embed(pd.DataFrame({"x": COLUMNS["x"], "vector": list(VALUES)}))
    with pytest.raises(mds.ParameterError, match="differ in length"):
        embed(pd.DataFrame({"vector": [[1, 2], None, [3, 4]]}))


@each_library
def test_text_column_error_names_the_column(make_frame):
    with pytest.raises(mds.ParameterTypeError, match="'topic'"):
        embed(make_frame({**COLUMNS, "topic": list(IDS)}))


def test_to_frame_keeps_multi_index():
    index = pd.MultiIndex.from_product([["u", "v"], [1, 2, 3]], names=["site", "visit"])
    distances = pd.DataFrame(squareform(pdist(VALUES)), index, index)
    for result in (
        embed(pd.DataFrame(VALUES, index)),
        mds.classical(mds.from_similarity(9 - distances, "linear")),
        pickle.loads(pickle.dumps(mds.classical(pdist(VALUES), labels=index))),
    ):
        pd.testing.assert_index_equal(result.to_frame().index, index)


def make_anndata(convert):
    obs, var = pd.DataFrame(index=list(IDS)), pd.DataFrame(index=list(NAMES))
    return pytest.importorskip("anndata").AnnData(convert(VALUES), obs, var)


@pytest.mark.parametrize("convert", [np.array, csr_matrix, csc_array])
def test_anndata_has_labels_and_feature_names(convert):
    data = make_anndata(convert)
    assert_embeds_values(data, IDS)
    model = mds.ClassicalMDS(metric="cityblock").fit(data)
    assert model.result_.labels == IDS
    np.testing.assert_allclose(model.transform(data[:, ::-1]), model.embedding_, atol=1e-12)


@pytest.mark.parametrize("convert", [np.array, csr_array])
def test_backed_anndata(convert, tmp_path):
    anndata = pytest.importorskip("anndata")
    make_anndata(convert).write_h5ad(tmp_path / "data.h5ad")
    data = anndata.read_h5ad(tmp_path / "data.h5ad", backed="r")
    assert_embeds_values(data, IDS)
    data.file.close()


def test_biom_table_has_samples_as_columns():
    biom = pytest.importorskip("biom")
    table = biom.Table(VALUES.T, list(NAMES), list(IDS))
    assert_embeds_values(table, IDS)
    assert mds.ClassicalMDS().fit(table).n_features_in_ == 3


def test_condensed_symmetric_matrix_keeps_diagonal():
    distance = pytest.importorskip("skbio.stats.distance")
    square = VALUES @ VALUES.T
    matrix = distance.SymmetricMatrix(square, IDS).as_condensed()
    np.testing.assert_allclose(mds.from_similarity(matrix, "gower"), squareform(pdist(VALUES)))
    with pytest.raises(mds.InvalidDistancesError, match="diagonal"):
        mds.classical(matrix)
