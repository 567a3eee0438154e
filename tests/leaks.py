"""Check that repeated calls leak no memory or threads: `make leaks`. Requires glibc."""

import ctypes
import gc
import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

import mds

TABLE = np.random.default_rng(0).random((600, 6))
LARGE = squareform(pdist(TABLE, "cityblock"))
SMALL, MEDIUM, SMALL_TABLE = LARGE[:12, :12].copy(), LARGE[:60, :60].copy(), TABLE[:12]
NEGATIVE, LARGE_NAN, SPARSE = -SMALL, LARGE * np.nan, csr_array(SMALL_TABLE)
MODEL, METRIC_MODEL = mds.classical(SMALL), mds.classical(SMALL_TABLE, metric="braycurtis")
STRESS_MODEL, GROUPS = mds.smacof(SMALL, n_init=1), list("ab" * 6)
COUNTS, TALL = np.round(2 * SMALL_TABLE) + 1 - np.eye(12, 6), np.tile(TABLE, (5, 1))
PRECONDITIONED = pdist(TALL[:1500], "cityblock")
EXAMPLES = Path(__file__).parents[1] / "examples"
GUT = mds.read(EXAMPLES / "gut.csv", layout="table")
TREE = {"tree": EXAMPLES / "gut.nwk"}
GENOTYPES = mds.read(EXAMPLES / "genotypes.bed")


def assert_raises(function, *data, **options):
    try:
        function(*data, **options)
    except ValueError, ZeroDivisionError:
        return
    raise AssertionError("invalid input was accepted")


# Name: (call count, call). Calls on LARGE start threads and allocate workspace through NumPy.
CALLS = {
    "auto": (10_000, lambda: mds.classical(SMALL)),
    "syevr": (10_000, lambda: mds.classical(SMALL, solver="syevr")),
    "lanczos": (10_000, lambda: mds.classical(MEDIUM, solver="lanczos")),
    "threads": (2_000, lambda: mds.classical(LARGE, n_threads=2)),
    "correction": (5_000, lambda: mds.classical(SMALL, correction="cailliez")),
    "landmarks": (5_000, lambda: mds.classical(MEDIUM, landmarks=10)),
    "points": (5_000, lambda: mds.classical(SMALL_TABLE, metric="euclidean")),
    "metric": (5_000, lambda: mds.classical(SMALL_TABLE, metric="braycurtis")),
    "sparse": (2_000, lambda: mds.classical(SPARSE, metric="cityblock")),
    "batch": (5_000, lambda: mds.classical_batch([SMALL, NEGATIVE], on_error="nan")),
    "transform": (10_000, lambda: (MODEL.transform(SMALL), METRIC_MODEL.transform(SMALL_TABLE))),
    "spectrum": (5_000, lambda: mds.spectrum(SMALL)),
    "smacof": (2_000, lambda: mds.smacof(SMALL, n_init=1)),
    "ordinal": (2_000, lambda: mds.smacof(SMALL, n_init=1, ordinal=True)),
    "preconditioner": (200, lambda: mds.classical(PRECONDITIONED, solver="lanczos")),
    "linear time": (1_000, lambda: mds.classical(TALL, metric="cosine")),
    "counts": (2_000, lambda: mds.classical(COUNTS, metric="braycurtis")),
    "gower": (1_000, lambda: mds.classical(SMALL_TABLE, metric="gower")),
    "unifrac": (500, lambda: mds.classical(GUT, metric="weighted_unifrac", metric_params=TREE)),
    "ibs": (1_000, lambda: mds.classical(GENOTYPES, metric="ibs")),
    "covariates": (1_000, lambda: mds.classical(SMALL, covariates=GROUPS)),
    "constraints": (1_000, lambda: mds.classical(SMALL, 1, constraints=GROUPS)),
    "permanova": (1_000, lambda: mds.run_permanova(SMALL, GROUPS, permutations=9)),
    "numeric term": (1_000, lambda: mds.run_permanova(SMALL, TABLE[:12, 0], permutations=9)),
    "permdisp": (1_000, lambda: mds.run_permdisp(SMALL, GROUPS, permutations=9)),
    "align": (2_000, lambda: mds.align(TABLE[:48, :2].reshape(4, 12, 2))),
    "hyperbolic": (500, lambda: mds.smacof(SMALL, n_init=1, geometry="hyperbolic")),
    "spherical": (500, lambda: mds.smacof(SMALL, n_init=1, geometry="spherical")),
    "indscal": (500, lambda: mds.fit_indscal([SMALL, SMALL**0.5], n_init=1)),
    "stress transform": (1_000, lambda: STRESS_MODEL.transform(SMALL)),
    "read": (1_000, lambda: mds.read(EXAMPLES / "cities.csv")),
    "invalid file": (1_000, lambda: assert_raises(mds.read, EXAMPLES / "gut.nwk")),
    "invalid matrix": (10_000, lambda: assert_raises(mds.classical, NEGATIVE)),
    "invalid batch": (5_000, lambda: assert_raises(mds.classical_batch, [SMALL, NEGATIVE])),
    "invalid metric": (
        5_000,
        lambda: assert_raises(mds.classical, SMALL_TABLE, metric=lambda u, v: 1 / 0),
    ),
    "invalid threaded": (2_000, lambda: assert_raises(mds.classical, LARGE_NAN, n_threads=2)),
}


class Mallinfo(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


mallinfo = ctypes.CDLL(None).mallinfo2
mallinfo.restype = Mallinfo
MMAP_BYTES_INDEX, HEAP_BYTES_INDEX = 4, 7  # the fields hblkhd and uordblks


def measure_usage_after(call, count):
    """After `count` calls, return Python's block count, malloc's bytes and the thread count."""
    for _ in range(count):
        call()
    time.sleep(0.05)  # lets the worker threads exit
    gc.collect()
    counts, threads = mallinfo().counts, os.listdir("/proc/self/task")
    return np.array(
        [
            sys.getallocatedblocks(),
            counts[MMAP_BYTES_INDEX] + counts[HEAP_BYTES_INDEX],
            len(threads),
        ]
    )


warnings.simplefilter("ignore", mds.MDSWarning)
leaking_cases = []
print(f"{'case':<16}{'calls':>8}{'blocks':>8}{'bytes':>10}{'threads':>8}")
for name, (count, call) in CALLS.items():
    baseline = measure_usage_after(call, count // 5)
    blocks, allocated, threads = measure_usage_after(call, count) - baseline
    print(f"{name:<16}{count:>8}{blocks:>8}{allocated:>10}{threads:>8}", flush=True)
    # The smallest possible leak per call is one Python block or 32 bytes from malloc.
    if blocks > count / 2 or allocated > 16 * count or threads > 0:
        leaking_cases.append(name)
sys.exit(f"Leaks: {', '.join(leaking_cases)}" if leaking_cases else 0)
