"""Inputs and dense reference implementations shared by the tests."""

import gzip
import itertools
import json
import signal
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the external test data is not available")

SOLVERS = ["auto", "syevr", "lanczos"]
REFERENCE_SETS = [
    *("dune", "ekman", "eurodist", "iris", "kinship"),
    *("morse", "uscities", "varespec", "wish", "woodmouse"),
]
CITIES = squareform([411, 213, 219, 296, 397, 204, 203, 120, 152, 73, 136, 245, 90, 191, 109.0])


def make_points(n, d=8, seed=0):
    return np.random.default_rng([seed, n]).standard_normal((n, d)) * 0.75 ** np.arange(d)


def make_counts(n, d, seed=0):
    """Return n × d sparse counts along a gradient, with no all-zero row."""
    rng = np.random.default_rng([seed, n])
    table = rng.poisson(
        12
        * np.exp(-8 * (rng.random((n, 1)) - np.linspace(0, 1, d)) ** 2)
        * (rng.random((n, d)) < 0.7)
    )
    table[np.arange(n), rng.integers(d, size=n)] += 20
    return table.astype(float)


def make_distances(n, seed=0):
    """Return non-Euclidean distances of full rank with well separated leading eigenvalues."""
    return squareform(pdist(make_points(n, seed=seed), "cityblock"))


def compute_gram(matrix, weights=None):
    n = len(matrix)
    weights = np.ones(n) if weights is None else weights
    squares = np.asarray(matrix, float) ** 2
    centering = np.eye(n) - weights / weights.sum()
    centered = -0.5 * centering @ ((squares + squares.T) / 2) @ centering.T
    return centered * np.sqrt(np.outer(weights, weights))


def assert_exact(result, matrix, weights=None):
    """Compare with `eigh`: eigenvalues to 1e-10 of the largest, separated components to 1e-6."""
    values, vectors = np.linalg.eigh(compute_gram(matrix, weights))
    values, vectors = values[::-1], vectors[:, ::-1]
    k = result.coordinates.shape[1]
    assert result.coordinates.shape == (len(matrix), k)
    np.testing.assert_allclose(
        result.eigenvalues, np.maximum(values[:k], 0), rtol=0, atol=1e-10 * values[0]
    )
    for component, value in enumerate(values[:k]):
        gap = np.abs(np.delete(values, component) - value).min(initial=np.inf)
        if value > 1e-6 * values[0] and gap > 0.01 * value:
            expected = vectors[:, component] * np.sqrt(value / (1 if weights is None else weights))
            assert_same_components(result.coordinates[:, [component]], expected[:, None])


def assert_same_components(actual, expected, tolerance=1e-6):
    """Compare columns up to sign; `tolerance` is relative to the norm of each column."""
    expected = np.asarray(expected)
    expected = expected * np.where((actual * expected).sum(axis=0) < 0, -1, 1)
    errors = np.linalg.norm(actual - expected, axis=0)
    assert (errors <= tolerance * np.linalg.norm(expected, axis=0)).all(), errors


def load_reference(name, file="distances.csv"):
    """Return the unlabelled values of data set `name` and the results that R computed."""
    directory = DATA / "reference" / name
    values = np.loadtxt(directory / file, str, delimiter=",", skiprows=1)[:, 1:].astype(float)
    return values, json.loads((directory / "expected.json").read_bytes())


def load_atlas():
    """Return the relative abundances of 1,151 gut samples."""
    table = np.loadtxt(
        DATA / "large/atlas1006.csv.gz", delimiter=",", skiprows=1, usecols=range(1, 131)
    )
    return table / table.sum(axis=1, keepdims=True)


def load_genotypes():
    """Return the allele counts of 1,092 individuals."""
    packed = np.frombuffer(gzip.decompress((DATA / "large/kg_phase1.bed.gz").read_bytes()), "u1")[
        3:
    ]
    codes = np.stack([packed >> shift & 3 for shift in (0, 2, 4, 6)], axis=1)
    return np.array([2, -1, 1, 0], np.int8)[codes].reshape(-1, 1092).T


def make_skbio_matrix(matrix, labels, **options):
    """Return a scikit-bio `DistanceMatrix`, or skip the test if scikit-bio is not installed."""
    return pytest.importorskip("skbio").DistanceMatrix(matrix, labels, **options)


def wait_until(predicate, message, timeout=30):
    """Poll `predicate` until it is true; fail with `message` after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, message
        time.sleep(0.02)


@contextmanager
def interrupt_after_signal_checks(check_count):
    """Raise KeyboardInterrupt once a periodic SIGINT has been handled `check_count` times.

    Pending signals coalesce, so native code that never checks for signals returns without being
    interrupted. The period is 0.1 s of CPU time, which does not depend on the load of the machine.
    """
    counter, stopped = itertools.count(1), threading.Event()

    def count_check(signal_number, frame):
        if next(counter) == check_count:
            raise KeyboardInterrupt

    def send_signals():
        last_time = time.process_time()
        while not stopped.wait(0.02):
            if time.process_time() > last_time + 0.1:
                last_time = time.process_time()
                signal.raise_signal(signal.SIGINT)

    previous_handler = signal.signal(signal.SIGINT, count_check)
    (thread := threading.Thread(target=send_signals)).start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
        signal.signal(signal.SIGINT, previous_handler)


def run_python(code):
    """Run `code` in a new interpreter and return its standard output."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
