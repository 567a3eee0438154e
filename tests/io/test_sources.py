"""Compression, encodings, limits, standard input, .npy files and workbooks."""

import os
import subprocess
import sys
from compression import bz2, gzip, lzma, zstd

import format_samples as samples
import numpy as np
import pytest
from format_samples import DISTANCES, LABELS, TSV
from numpy.testing import assert_array_equal

import mds
from mds._io import lines, source

COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compression(write_file, suffix):
    data = COMPRESSORS[suffix].compress(TSV.encode())
    assert_array_equal(mds.read(write_file(data, f"d.tsv.{suffix.upper()}")), DISTANCES)
    for corrupt in data[:-12], TSV.encode():
        with pytest.raises(mds.ParseError, match="not a valid compressed file"):
            mds.read(write_file(corrupt, f"d.{suffix}"))


def test_decompressed_size_limit(write_file):
    path = write_file(gzip.compress(b"0," * 2**20) * 150, "line.csv.gz")
    with pytest.raises(mds.ParseError, match="decompressed size") as error:
        mds.read(path)
    assert error.value.value < source.MIN_SIZE_LIMIT + 2**20


def test_decompressed_size_limit_in_artifact(write_file, monkeypatch):
    monkeypatch.setattr(source, "MIN_SIZE_LIMIT", 0)
    with pytest.raises(mds.ParseError, match="decompressed size"):
        mds.read(write_file(samples.make_artifact("distance-matrix.tsv", "0\t" * 10**6)))


@pytest.mark.parametrize("text", ["0," * 200_000, '"a' + "\n" * 400_000], ids=["plain", "quoted"])
def test_line_length_limit(read_text, monkeypatch, text):
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 200_000)
    with pytest.raises(mds.ParseError, match="exceeds the limit") as error:
        read_text(f"title\n{text}")
    assert error.value.line == 2


@pytest.mark.parametrize("data", [TSV.encode(), samples.make_artifact("distance-matrix.tsv", TSV)])
def test_standard_input(data):
    code = "import mds; table = mds.read('-'); print(*table.labels, table.values.sum())"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", code], input=data, env=environment)
    assert output.split() == [b"A", b"B", b"C", b"13.0"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encoding_is_not_guessed(read_text, encoding):
    data = TSV.replace("C", "Å").encode(encoding)
    with pytest.raises(mds.ParseError) as error:
        read_text(data)
    assert error.value.parameter == "encoding"
    assert read_text(data, encoding=encoding).labels == ("A", "B", "Å")


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\r", np.random.default_rng(0).bytes(500), bytes(64)], ids=len
)
def test_unknown_binary_file(read_text, data):
    with pytest.raises(mds.ParseError, match="binary file of an unknown format"):
        read_text(data)


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
@pytest.mark.parametrize(
    "text", [TSV, samples.CLUSTAL, samples.BIOM_TSV, samples.METAPHLAN[0]], ids=len
)
def test_line_endings(read_text, text, ending):
    assert read_text(text.replace("\n", ending)).labels == LABELS


def test_npy_is_a_read_only_memory_map(tmp_path, write_file):
    np.save(path := tmp_path / "d.npy", DISTANCES.astype(np.float32))
    table = mds.read(path)
    assert (type(table.values), table.values.flags.writeable, table.kind) == (
        np.memmap,
        False,
        None,
    )
    assert_array_equal(table, DISTANCES)
    assert_array_equal(mds.read(path, layout="table", columns=[2]), DISTANCES[:, 2:])
    assert_array_equal(
        mds.read(write_file(gzip.compress(path.read_bytes()), "d.npy.gz")), DISTANCES
    )


@pytest.mark.parametrize("array", [np.eye(2, dtype=object), np.eye(2) * 1j, np.zeros((2, 2, 2))])
def test_npy_validates_dtype_and_shape(tmp_path, array):
    np.save(tmp_path / "d.npy", array)
    with pytest.raises(mds.ParseError, match="numbers"):
        mds.read(tmp_path / "d.npy")


def test_npy_validates_size(tmp_path):
    np.save(path := tmp_path / "d.npy", DISTANCES)
    path.write_bytes(path.read_bytes().replace(b"(3, 3), }" + b" " * 10, b"(999999, 999999), }"))
    with pytest.raises(mds.ParseError, match=r"not a valid \.npy file"):
        mds.read(path)


@pytest.mark.parametrize("name", ["d.npy", "d.npy.gz"])
def test_corrupt_npy_header_emits_no_warning(tmp_path, write_file, recwarn, name):
    np.save(path := tmp_path / "valid.npy", DISTANCES)
    content = path.read_bytes().replace(b"descr", rb"d\,cr")
    with pytest.raises(mds.ParseError):
        mds.read(write_file(gzip.compress(content) if name.endswith("gz") else content, name))
    assert not recwarn.list


def test_workbook(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    rows = [["Title"], [], [None, None, "007", 'a\t"b"', 3], [None, "007", 0]]
    for row in [*rows, [None, 'a\t"b"', 1.5, "-"], [None, 3, 2, 3]]:
        book.active.append(row)
    notes, path = book.create_sheet("Notes"), tmp_path / "d.xlsx"
    notes.append(["Read me"])
    book.save(path)
    assert mds.read(path).labels == ("007", 'a\t"b"', "3")
    assert_array_equal(mds.read(path), DISTANCES)
    assert_array_equal(mds.read(path, decimal=","), DISTANCES)
    notes.append(["more", 1])
    book.save(path)
    assert_array_equal(mds.read(path, sheet="Sheet"), DISTANCES)
    for sheet in None, "Data":
        with pytest.raises(ValueError, match="'Sheet', 'Notes'") as error:
            mds.read(path, sheet=sheet)
        assert error.value.parameter == "sheet"
    path.write_text(TSV)
    with pytest.raises(mds.ParseError, match=r"not a valid \.xlsx"):
        mds.read(path)


@pytest.mark.parametrize(
    ("name", "data", "module", "extra"),
    [
        ("d.xlsx", b"", "openpyxl", "excel"),
        ("d.parquet", b"", "pyarrow.parquet", "parquet"),
        ("d.biom", b"\x89HDF\r\n\x1a\n", "h5py", "biom"),
    ],
)
def test_missing_extra_is_named(write_file, monkeypatch, name, data, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"cymds\[{extra}\]"):
        mds.read(write_file(data, name))
