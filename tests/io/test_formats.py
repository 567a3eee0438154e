"""The formats of other programs, from generated files."""

import gzip
import io

import format_samples as samples
import numpy as np
import pandas as pd
import pytest
from format_samples import COUNTS, DISTANCES, FEATURES, LABELS
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse

import mds

FEATURE_FILES = {
    "biom-json": samples.make_biom_json,
    "biom-json-dense": lambda: samples.make_biom_json("dense"),
    "biom-hdf5": samples.make_biom_hdf5,
    "biom-tsv": lambda: samples.BIOM_TSV,
    "biom-csv": lambda: samples.BIOM_TSV.replace("\t", ","),
    "qza": lambda: samples.make_artifact("feature-table.biom", samples.make_biom_hdf5()),
    "mothur": lambda: samples.MOTHUR,
    "plink-raw": lambda: samples.PLINK_RAW,
}


@pytest.mark.parametrize(
    "content",
    [*samples.NEXUS, *samples.MEGA, samples.make_artifact("distance-matrix.tsv", samples.TSV)],
    ids=lambda content: repr(content[:5]),
)
def test_distance_format(read_text, content):
    table = read_text(content)
    assert (table.labels, table.kind, table.metadata) == (LABELS, "distances", None)
    assert_array_equal(table, DISTANCES)
    with pytest.raises(mds.ParseError) as error:
        read_text(content, layout="table")
    assert error.value.parameter == "layout"


@pytest.mark.parametrize(("content", "scale"), [(samples.CLUSTAL, 1), (samples.PLINK_GENOME, 100)])
def test_similarity_format(read_text, content, scale):
    table = read_text(content)
    assert (table.labels, table.kind) == (LABELS, "similarities")
    assert_allclose(scale * table.values, 100 - DISTANCES)


@pytest.mark.parametrize("name", FEATURE_FILES)
@pytest.mark.parametrize("options", [{}, {"layout": "table"}])
def test_feature_format_has_samples_as_rows(read_text, name, options):
    table = read_text(FEATURE_FILES[name](), **options)
    assert (table.labels, table.columns, table.kind) == (LABELS, FEATURES, "features")
    assert issparse(table.values) == (name in ("biom-json", "biom-hdf5", "qza"))
    assert_array_equal(table, COUNTS)


@pytest.mark.parametrize("name", FEATURE_FILES)
def test_feature_format_selection(read_text, name):
    for options in {"columns": ["y"]}, {"exclude": "x"}:
        table = read_text(FEATURE_FILES[name](), **options)
        assert table.columns == ("y",)
        assert_array_equal(table, COUNTS[:, 1:])


@pytest.mark.parametrize("name", ["biom-json", "biom-hdf5", "biom-tsv"])
def test_biom_transpose(read_text, name):
    assert_array_equal(read_text(FEATURE_FILES[name](), transpose=True), COUNTS)
    table = read_text(FEATURE_FILES[name](), transpose=False)
    assert (table.labels, table.columns) == (FEATURES, LABELS)
    assert_array_equal(table, COUNTS.T)


@pytest.mark.parametrize("name", ["biom-json", "biom-hdf5"])
def test_biom_sample_metadata(write_file, name):
    content = FEATURE_FILES[name]()
    path = write_file(gzip.compress(content if name == "biom-hdf5" else content.encode()), "t.gz")
    assert mds.read(path).metadata["site"].tolist() == ["near A", "near B", "near C"]


def test_biom_tsv_keeps_samples_with_any_name(read_text):
    table = read_text("#OTU ID\t2\tsite\t1 / 7\t1\t0\t5 / 8\t0\t4\t2")
    assert (table.labels, table.columns) == (("2", "site", "1"), ("7", "8"))


@pytest.mark.parametrize("content", samples.METAPHLAN, ids=["4", "2", "3"])
def test_metaphlan_keeps_only_species(read_text, content):
    table = read_text(content)
    assert (table.labels, table.columns) == (LABELS, ("k__K|p__P|s__x", "k__K|p__P|s__y"))
    assert_array_equal(table, COUNTS)


def test_metaphlan_without_species_keeps_the_lowest_rank(read_text):
    table = read_text("clade_name\tA\tB / k__K\t3\t3 / k__K|p__P\t1\t2 / k__K|p__Q\t2\t1")
    assert table.columns == ("k__K|p__P", "k__K|p__Q")


@pytest.mark.parametrize("dtype", ["<f8", "<f4"])
@pytest.mark.parametrize("values", [DISTANCES, np.tril(DISTANCES), np.array([1.5, 2, 3])])
def test_plink_binary_matrix(write_file, dtype, values):
    path = write_file(values.astype(dtype).tobytes(), "p.dist.bin")
    with pytest.raises(mds.ParseError, match=r"p\.dist\.id"):
        mds.read(path)
    write_file("f A / f B / g C", "p.dist.id")
    assert mds.read(path).labels == LABELS
    assert_array_equal(mds.read(path), DISTANCES)


def test_plink_ids(write_file):
    path = write_file("1.5 / 2\t3", "p.mdist")
    write_file("f 1 / f 2 / g 1", "p.mdist.id")
    assert mds.read(path).labels == ("f 1", "f 2", "g 1")
    assert_array_equal(mds.read(path), DISTANCES)
    write_file("f 1 / f 2 / f 3 / f 4", "p.mdist.id")
    with pytest.raises(mds.ParseError, match="has 4 labels, but the rows hold 3"):
        mds.read(path)


def test_plink_mibs_holds_similarities(write_file):
    write_file("f A / f B / g C", "p.mibs.id")
    table = mds.read(write_file("0.85 / 0.8\t0.7", "p.mibs"))
    assert table.kind == "similarities"
    assert_allclose(table, 1 - DISTANCES / 10)


@pytest.mark.parametrize("content", [samples.PLINK_GENOME, samples.PLINK_RAW])
def test_plink_repeated_individual_ids_get_the_family(read_text, content):
    assert read_text(content.replace("g C", "g A")).labels == ("f A", "f B", "g A")


def test_parquet_features(write_file):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(COUNTS, LABELS, FEATURES).assign(plate=["1", "2", None])
    for data in frame, frame.rename_axis("town"), frame.reset_index(names="sample_id"):
        table = mds.read(write_file(data.to_parquet(), "t.parquet"))
        assert (table.labels, table.columns, table.kind) == (LABELS, FEATURES, "features")
        assert table.metadata["plate"].tolist() == ["1", "2", None]
        assert_array_equal(table, COUNTS)
    assert mds.read_metadata(write_file(frame.to_parquet())).columns == ("x", "y", "plate")


@pytest.mark.parametrize("nesting", ["flat", "categorical", "list", "struct"])
def test_parquet_size_limit_counts_decoded_strings(write_file, nesting):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    row_count, string_length = 2000, 100_000
    notes = pa.DictionaryArray.from_arrays(np.zeros(row_count, np.int32), ["x" * string_length])
    if nesting == "list":
        notes = pa.ListArray.from_arrays(np.arange(row_count + 1, dtype=np.int32), notes)
    elif nesting == "struct":
        notes = pa.StructArray.from_arrays([notes], ["text"])
    path = write_file(b"", "t.parquet")
    table = pa.table({"x": np.full(row_count, 0.5), "notes": notes})
    parquet.write_table(table, path, row_group_size=1000, store_schema=nesting == "categorical")
    with pytest.raises(mds.ParseError) as caught:
        mds.read(path)
    assert caught.value.value > row_count * string_length


@pytest.mark.parametrize("encoding", [None, "PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
@pytest.mark.parametrize("type_name", ["string", "large_string", "string_view"])
def test_parquet_string_encodings(write_file, encoding, type_name):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path = write_file(b"", "t.parquet")
    table = pa.table({"id": pa.array(["a", "b"], type_name), "x": [0.5, 1.5], "y": [2.5, 0.5]})
    options = {"use_dictionary": False, "column_encoding": {"id": encoding}} if encoding else {}
    parquet.write_table(table, path, **options)
    assert mds.read(path).labels == ("a", "b")


def test_parquet_numbers_do_not_depend_on_decimal(write_file):
    frame = pd.DataFrame({"a": ["A"], "b": ["B"], "distance": [6.125]})
    path = write_file(frame.to_parquet(), "t.parquet")
    assert mds.read_metadata(path, decimal=",")["distance"].tolist() == [6.125]
    assert mds.read(path, layout="pairs", decimal=",").values[0, 1] == 6.125


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_parquet_metadata_strings_are_categorical(write_file, dtype):
    frame = pd.DataFrame({"id": ["a", "b"], "run": pd.Series(["1", "2"], dtype=dtype), "x": [1, 2]})
    metadata = mds.read_metadata(write_file(frame.to_parquet(), "t.parquet"))
    assert (metadata["run"].tolist(), metadata["x"].tolist()) == (["1", "2"], [1.0, 2.0])


def test_qiime_column_types_are_case_insensitive(read_text):
    text = "id\tx\trun\n#q2:types\tNumeric\tCategorical\na\t0.5\t1\nb\t1.5\t1\n"
    assert read_text(text, layout="table").columns == ("x",)


def test_parquet_distances(read_text):
    pytest.importorskip("pyarrow")
    square = read_text(pd.DataFrame(DISTANCES, LABELS, LABELS).to_parquet())
    frame = pd.DataFrame({"a": ["A", "A", "B"], "b": ["B", "C", "C"], "d": [1.5, 2, 3]})
    for table in square, read_text(frame.to_parquet(), layout="pairs"):
        assert (table.labels, table.kind) == (LABELS, "distances")
        assert_array_equal(table, DISTANCES)


def test_workbook_with_a_biom_header(write_file):
    frame = pd.DataFrame(
        COUNTS.T + 987 * (COUNTS.T == 5) + 1.234 * (COUNTS.T == 0), FEATURES, LABELS
    )
    frame.rename_axis("#OTU ID").to_excel(stream := io.BytesIO())
    assert_array_equal(mds.read(write_file(stream.getvalue(), "t.xlsx")), frame.T)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (samples.TAXA, "one DISTANCES block"),
        (samples.NEXUS[0].replace("3 0", "3"), "expected 9 tokens .* got 8"),
        (samples.NEXUS[0].replace("1.5", "x"), "line 7: 'x' is not a number"),
        (samples.NEXUS[0].replace("1.5", "?"), "'A' and 'B' is missing"),
        (samples.NEXUS[0].replace("]]", "]"), "line 2: a comment is never closed"),
        (samples.MEGA[0].replace("LowerLeft", "UpperRight"), "line 12: expected 2 values, got 1"),
        (samples.MEGA[0].replace("NTaxa=3", "NTaxa=4"), "expected 4 labels"),
        (samples.MEGA[0].replace("=Distance", "=Nucleotide"), "DataType"),
        (samples.MEGA[0].replace("1.5", "n/c"), "is missing"),
        (samples.CLUSTAL.replace(" 97.00\n", "\n"), "line 6: expected 3 values"),
        (samples.MOTHUR + "0.05\tA\t1\t1\n", "line 5: the clustering level changes"),
        (samples.MOTHUR.replace("C", "A"), "line 4: duplicate label 'A'"),
        (samples.PLINK_RAW.replace("g C", "f A"), "line 4: duplicate label 'f A'"),
        (samples.make_biom_json().replace("[1, 2,", "[1, 1.5,"), "index is not an integer"),
        (samples.PLINK_RAW.replace("0 4", "NA 4"), "line 3: .* 'x' is missing"),
        ("#mpa_v30 / #clade_name\tNCBI_tax_id\trelative_abundance / k__K\t2\t100", "one sample"),
        (samples.make_biom_json().replace("[2, 3]", "[3, 3]"), "not a valid BIOM"),
        (samples.make_biom_json().replace("[1, 2,", "[1, 7,"), "not a valid BIOM"),
        ('{"name": "other JSON"}', "not a valid BIOM"),
        (samples.make_artifact("tree.nwk", "(a,b);"), "this one holds 'tree.nwk'"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_malformed_file_raises(read_text, content, message):
    with pytest.raises(mds.ParseError, match=message):
        read_text(content)
