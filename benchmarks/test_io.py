"""Reading each format, and rejecting input beyond the limits."""

import gzip
from functools import partial

import numpy as np
import pytest
from file_workloads import FILES

import mds


@pytest.mark.parametrize(("n", "number_format"), [(101, "%.6f"), (3000, "%.6f"), (1501, "%.17g")])
def test_read(compare_timings, write_matrix_file, n, number_format):
    path = write_matrix_file(n, number_format)

    def read_with_numpy():
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, n + 1))

    compare_timings(
        lambda: mds.read(path),
        {"loadtxt": (read_with_numpy, 1 / 1.1 if n > 1000 else None)},
        error=lambda table: np.abs(table.values - read_with_numpy()).max(),
        max_bytes=16 * n * n if n > 1000 else None,
    )


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("name", FILES)
def test_read_format(compare_timings, tmp_path, name, size):
    if name.startswith("biom") or name.endswith(".qza"):
        pytest.importorskip("skbio")  # It requires biom-format and h5py.
    write_file, small_count, large_count = FILES[name]
    baselines = write_file(path := tmp_path / name, small_count if size == "small" else large_count)
    read = partial(mds.read, layout="table" if name.startswith("table") else "auto")
    compare_timings(
        partial(mds.read_metadata if name.startswith("metadata") else read, path),
        {library: (call, None) for library, call in baselines.items()},
    )


def test_reject_300_mb_line(compare_timings, tmp_path):
    path = tmp_path / "line.csv.gz"
    path.write_bytes(gzip.compress(b"0," * 500_000) * 300)

    def read():
        with pytest.raises(mds.ParseError, match="exceeds the limit"):
            mds.read(path)

    compare_timings(read, {"2 s": (2.0, 1)}, max_bytes=10**7)
