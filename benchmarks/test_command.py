"""The `mds` command and the import time, in new processes."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

BASELINE_SCRIPT = """
import sys
import pandas as pd
from skbio import DistanceMatrix
from skbio.stats.ordination import pcoa
frame = pd.read_csv(sys.argv[1], index_col=0)
pcoa(DistanceMatrix(frame.to_numpy(), frame.index), dimensions=2).samples.to_csv(sys.argv[2])
"""
IMPORT_TIMING_SCRIPT = """
import time, scipy.linalg
start = time.perf_counter()
import mds
print(time.perf_counter() - start)
mds.classical([3, 4, 5])
print(time.perf_counter() - start)
"""


def run_python(*arguments):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


@pytest.mark.parametrize("n", [101, 3000])
def test_command(compare_timings, write_matrix_file, tmp_path, n):
    pytest.importorskip("skbio")
    path = write_matrix_file(n, "%.6f")
    output, baseline_output = tmp_path / "output.csv", tmp_path / "baseline.csv"

    def compute_error(_):
        actual, expected = (
            pd.read_csv(file, index_col=0).abs().to_numpy() for file in (output, baseline_output)
        )
        return np.abs(actual - expected).max()

    compare_timings(
        lambda: run_python("-m", "mds", path, "-o", output),
        {
            "pandas + scikit-bio": (
                lambda: run_python("-c", BASELINE_SCRIPT, path, baseline_output),
                2,
            )
        },
        error=compute_error,
    )


def test_import(compare_timings, benchmark, capsys):
    """The summary row compares whole processes; the import time is printed separately."""
    timings = [run_python("-c", IMPORT_TIMING_SCRIPT).split() for _ in range(5)]
    import_seconds, first_fit_seconds = np.array(timings, float).min(axis=0)
    benchmark.extra_info.update(import_seconds=import_seconds, first_fit_seconds=first_fit_seconds)
    compare_timings(
        lambda: run_python("-c", "import mds"),
        {"import scipy.linalg": (lambda: run_python("-c", "import scipy.linalg"), None)},
    )
    with capsys.disabled():
        print(f"\nimport mds takes {1e3 * import_seconds:.1f} ms after scipy.linalg (target 30)")
        print(f"With the imports of a first fit, it takes {1e3 * first_fit_seconds:.1f} ms")
