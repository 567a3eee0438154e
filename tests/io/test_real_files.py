"""Files written by other programs, and files in their layouts, with recorded contents."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, needs_data

import mds

pytestmark = needs_data


def load_expected(directory):
    return json.loads((DATA / directory / "expected.json").read_bytes()) if DATA.is_dir() else {}


FORMATS, CASES = load_expected("formats"), load_expected("cases")
REQUIRED_MODULES = {"biom_hdf5": "h5py", "qza_table": "h5py", "features": "pyarrow"}


def read_case(name, options):
    pytest.importorskip(REQUIRED_MODULES.get(name.partition(".")[0], "numpy"))
    return mds.read(DATA / "cases" / name, **options)


@pytest.mark.parametrize("name", FORMATS)
def test_distance_file_matches_recorded_eigenvalues(name):
    table, expected = mds.read(DATA / "formats" / name), FORMATS[name]
    assert (table.labels, table.kind) == (tuple(expected["labels"]), "distances")
    assert_array_equal(table.values, table.values.T)
    centering = np.eye(expected["n"]) - 1 / expected["n"]
    eigenvalues = np.linalg.eigvalsh(-0.5 * centering @ table.values**2 @ centering)
    assert_allclose(eigenvalues[:-3:-1], expected["top2_eigenvalues"], rtol=1e-10)
    assert_allclose(np.triu(table.values).sum(), expected["upper_triangle_sum"], rtol=1e-12)


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name]["kind"] != "metadata"])
def test_case_matches_recorded_values(name):
    case = CASES[name]
    table = read_case(name, case["options"])
    assert table.kind == case["kind"]
    assert table.labels == (case["labels"] and tuple(case["labels"]))
    assert table.columns == (case["columns"] and tuple(case["columns"]))
    assert_allclose(table, np.array(case["values"], float), rtol=1e-12)
    for column, values in case.get("text_columns", {}).items():
        assert table.metadata[column].tolist() == values


@pytest.mark.parametrize("name", [n for n in CASES if CASES[n]["without_options"] == "error"])
def test_case_raises_without_options(name):
    options = {k: v for k, v in CASES[name]["options"].items() if k in ("layout", "missing")}
    with pytest.raises(ValueError, match=r"kind|column|encoding|similarit"):
        mds.classical(read_case(name, options))


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name]["kind"] == "metadata"])
def test_metadata_case(name):
    case, metadata = CASES[name], mds.read_metadata(DATA / "cases" / name)
    assert (list(metadata.labels), list(metadata.columns)) == (case["labels"], case["columns"])
    columns = [metadata[column] for column in metadata]
    assert [list(row) for row in zip(*columns, strict=True)] == case["values"]
    types = ["numeric" if column.dtype == np.float64 else "categorical" for column in columns]
    assert types == case["column_types"]


def test_reference_sets_keep_their_labels():
    for path in DATA.glob("reference/*/*.csv"):
        expected = json.loads(path.with_name("expected.json").read_bytes())
        is_table = path.stem == "features"
        table = mds.read(path, layout="table" if is_table else "auto")
        assert table.labels == tuple(expected["labels"])
        assert table.values.shape == (expected["n"], expected["n_features" if is_table else "n"])


def test_large_compressed_table_and_its_metadata():
    table = mds.read(DATA / "large/atlas1006.csv.gz", layout="table")
    assert table.values.shape == (1151, 130)
    assert (table.columns[3], table.values[0, 3]) == ("Akkermansia", 21)
    assert mds.read_metadata(DATA / "large/atlas1006_samples.csv.gz").labels == table.labels
