import csv
import os
import signal
import stat
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CITIES, make_distances

import mds
from mds._io.atomic import atomic_write
from mds._io.formulas import escape_formula, unescape_formula
from mds._io.overwrite import check_archive_path
from mds._io.writers import write_columns

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("a","b")', "'=1"]
SPECIAL_LABELS = [
    *FORMULAS,
    *("007", "NA", "-1", "1.10", "#3", "# 3", "##", "-", "Zürich", "東京", "'s-Hertogenbosch"),
    *("a,b", "a;=1", "a\tb", 'the "big" one', "two\nlines", "a\rb", "c\r\nd", "e\r", "100 %s"),
]


@pytest.mark.parametrize("name", ["embedding.csv", "embedding.tsv", "EMBEDDING.TXT", "embedding"])
def test_coordinates_round_trip(tmp_path, name):
    result = mds.classical(make_distances(len(SPECIAL_LABELS)), 3, labels=SPECIAL_LABELS)
    result.write(tmp_path / name)
    table = mds.read(tmp_path / name, layout="table")
    assert table.labels == tuple(SPECIAL_LABELS)
    assert table.columns == ("MDS1", "MDS2", "MDS3")
    np.testing.assert_array_equal(table.values, result.coordinates)


def test_pairs_round_trip(tmp_path):
    matrix = make_distances(len(SPECIAL_LABELS))
    mds.classical(matrix, labels=SPECIAL_LABELS).pairs(matrix).write(tmp_path / "pairs.csv")
    table = mds.read(tmp_path / "pairs.csv", column="original")
    assert table.labels == tuple(SPECIAL_LABELS)
    np.testing.assert_array_equal(table.values, matrix)


@pytest.mark.parametrize("name", ["embedding.csv", "embedding.tsv", "pairs.csv"])
def test_no_cell_is_a_formula(tmp_path, name):
    labels = FORMULAS
    matrix = make_distances(len(labels))
    result = mds.classical(matrix, labels=labels)
    (result.pairs(matrix) if name == "pairs.csv" else result).write(tmp_path / name)
    with open(tmp_path / name, newline="") as file:
        rows = csv.reader(file, delimiter="," if name.endswith("csv") else "\t")
        cells = {cell for row in rows for cell in row}
    assert cells >= {f"'{label}" for label in labels}
    assert cells.isdisjoint(set(labels) - {"'=1"})


@settings(derandomize=True, max_examples=300)
@given(st.text("'=+-@# \t1.a", max_size=5))
def test_escape_formula_is_invertible(label):
    assert unescape_formula(escape_formula(label)) == label


def test_scikit_bio_reads_the_ordination_format(tmp_path, cities):
    cities.write(tmp_path / "cities", format="ordination")
    ordination = pytest.importorskip("skbio").OrdinationResults.read(str(tmp_path / "cities"))
    assert list(ordination.samples.index) == list("ABCDEF")
    np.testing.assert_array_equal(ordination.samples, cities.coordinates)
    np.testing.assert_array_equal(ordination.eigvals, cities.eigenvalues)
    np.testing.assert_array_equal(ordination.proportion_explained, cities.explained)


def test_unlabeled_pairs_match_frame(tmp_path):
    matrix = make_distances(300)
    pairs = mds.classical(matrix).pairs(matrix)
    pairs.write(tmp_path / "pairs.tsv")
    written = pd.read_csv(tmp_path / "pairs.tsv", sep="\t")
    pd.testing.assert_frame_equal(written, pairs.to_frame())


def test_to_frame(cities):
    frame = cities.to_frame()
    assert list(frame.index) == list("ABCDEF")
    assert list(frame) == ["MDS1", "MDS2"]
    np.testing.assert_array_equal(frame, cities.coordinates)
    frame.iloc[0, 0] = 0
    assert cities.coordinates[0, 0] != 0
    first = cities.pairs(CITIES).to_frame().iloc[0].tolist()
    assert first == ["A", "B", 411, pytest.approx(411.0730, abs=1e-4)]


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("embedding.xlsx", None, "is required unless"),
        ("embedding.csv", "json", "must be one of"),
        ("embedding.txt", "ordination", "cannot hold the label 'a\\\\tb'"),
    ],
)
def test_error_preserves_existing_file(tmp_path, name, format, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        mds.classical([1], 1, labels=["a\tb", "c"]).write(tmp_path / name, format=format)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows cannot replace an open file")
def test_open_file_raises_before_writing(tmp_path):
    (path := tmp_path / "open.csv").write_text("old")
    with open(path), pytest.raises(PermissionError) as error, atomic_write(path):
        pytest.fail("the block must not run")
    assert path.samefile(error.value.filename)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_atomic_write_preserves_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    with atomic_write(link) as temporary_path:
        temporary_path.write_text("new")
        assert real.read_text() == "old"
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o600)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no FIFOs")
def test_pipe_is_not_replaced(tmp_path, cities):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        cities.write(tmp_path / "pipe")
        assert pipe.readline() == "label,MDS1,MDS2\n"


def test_ordination_labels_are_verbatim(tmp_path):
    labels = ["-80C", "=1", "'a", 'b"']
    mds.classical(make_distances(4), labels=labels).write(tmp_path / "ordination.txt")
    rows = (tmp_path / "ordination.txt").read_text().split("Site\t4\t2\n")[1].splitlines()
    assert [row.split("\t")[0] for row in rows[:4]] == labels


def test_write_columns_escapes_names_and_string_columns(tmp_path):
    write_columns(tmp_path / "t.csv", {"a,b": np.array(["=x", "y"]), "p": np.array([-1.5, 2])})
    assert (tmp_path / "t.csv").read_text() == '"a,b",p\n\'=x,-1.5\ny,2.0\n'


@pytest.mark.skipif(sys.platform == "win32", reason="Windows terminates a process without a signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_termination_removes_temporary_files(tmp_path, name):
    number = signal.Signals[name]
    code = f"""if True:
        import signal
        from mds._io.atomic import atomic_write
        with atomic_write("a.csv"), atomic_write("b.csv"):
            signal.raise_signal({int(number)})
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert (process.returncode, list(tmp_path.iterdir())) == (-number, [])


def test_archive_replaces_only_archives(tmp_path, cities):
    cities.save(tmp_path / "model")
    for name in "data.csv", "data.npz":
        (tmp_path / name).write_text("data")
    for name in "model", "new.csv", "data.npz":
        check_archive_path(tmp_path / name)
    with pytest.raises(mds.ParameterError, match="not a saved model"):
        check_archive_path(tmp_path / "data.csv")
