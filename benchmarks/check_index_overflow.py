"""Embed a square and a condensed file with more than 2³¹ entries.

Usage: `python benchmarks/check_index_overflow.py [directory]`; the directory needs 9 GB free.

The samples are points on a line with distance √|x − y|. Products with the Gram matrix then reduce
to cumulative sums, which give reference eigenpairs without the matrix.
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

import mds


def compute_reference_eigenpairs(positions):
    """Return two eigenvalues and components of −½·J·|x − y|·J for ascending `positions`."""

    def multiply(vector):
        vector = vector - vector.mean()
        product = np.cumsum(vector * positions) - positions * np.cumsum(vector)
        return product - product.mean()

    values, vectors = eigsh(
        LinearOperator((len(positions),) * 2, multiply, dtype=float), 2, which="LA"
    )
    return values[::-1], (vectors * np.sqrt(values))[:, ::-1]


def measure_anonymous_memory(call):
    """Return the result of `call` and the process's peak RssAnon during it (Linux only)."""
    measurements, finished = [], threading.Event()

    def sample_memory():
        while not finished.wait(0.01):
            fields = Path("/proc/self/status").read_text().split()
            measurements.append(1024 * int(fields[fields.index("RssAnon:") + 1]))

    threading.Thread(target=sample_memory).start()
    try:
        return call(), max(measurements)
    finally:
        finished.set()


def check_file(path, n, condensed):
    positions = np.sort(np.random.default_rng(0).random(n))
    with path.open("wb") as file:
        for i in range(n):
            np.sqrt(np.abs(positions[(i + 1) * condensed :] - positions[i])).astype(
                np.float32
            ).tofile(file)
    stored = np.memmap(path, np.float32, "r", shape=None if condensed else (n, n))
    started = time.perf_counter()
    result, memory = measure_anonymous_memory(lambda: mds.classical(stored))
    seconds = time.perf_counter() - started
    values, coordinates = compute_reference_eigenpairs(positions)
    print(
        f"n = {n:,}, {stored.size:,} entries: {seconds:.1f} s, {result.report.passes} passes, "
        f"{memory / 1e6:.0f} MB; "
        f"eigenvalue error {abs(result.eigenvalues / values - 1).max():.0e}, "
        f"coordinate error {abs(abs(result.coordinates) - abs(coordinates)).max():.0e}"
    )


if __name__ == "__main__":
    for n, condensed in ((46_400, False), (65_600, True)):
        with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else None) as directory:
            check_file(Path(directory) / "distances.f32", n, condensed)
