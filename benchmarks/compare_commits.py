"""Print the minimum time of public `mds` calls as JSON, in seconds, to compare two installations.

Only the API of version 0.1.0 is used, so the same script runs against any later commit.
"""

import argparse
import json
import sys
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from workloads import make_counts, make_distances, make_points

import mds


def generate_cases():
    """Yield (name, call) pairs."""
    for n in (6, 32, 100, 317, 1000, 3000):
        matrix = make_distances("braycurtis", n)
        yield f"classical n={n}", partial(mds.classical, matrix)
        if n > 10:
            yield f"classical n={n} k=10", partial(mds.classical, matrix, 10)

    for n in (30, 1000):
        matrix, table = make_distances("braycurtis", n), make_counts(n)
        result = mds.classical(matrix)
        metric_result = mds.classical(table, metric="braycurtis")
        calls = {
            "condensed": partial(mds.classical, squareform(matrix)),
            "float32": partial(mds.classical, matrix.astype(np.float32)),
            "syevr": partial(mds.classical, matrix, solver="syevr"),
            "proportion": partial(mds.classical, matrix, 0.7),
            "weights": partial(mds.classical, matrix, weights=np.arange(n) % 5 + 1),
            "spectrum": partial(mds.spectrum, matrix),
            "double_center": partial(mds.double_center, matrix),
            "transform distances": partial(result.transform, matrix),
            "transform features": partial(metric_result.transform, table),
            "pairs": partial(result.pairs, matrix),
            "arrows": partial(result.arrows, table),
        }
        for correction in ("lingoes", "cailliez", "sqrt"):
            calls[correction] = partial(mds.classical, matrix, correction=correction)
        for metric in ("braycurtis", "cosine", "jaccard", "minkowski"):
            calls[metric] = partial(mds.classical, table, metric=metric)
        for name, call in calls.items():
            yield f"{name} n={n}", call

    for n, item_count in ((8, 5000), (32, 1000), (100, 100)):
        stack = np.array(
            [make_distances("braycurtis", n, seed) for seed in range(20)] * (item_count // 20)
        )
        yield f"batch n={n} m={item_count}", partial(mds.classical_batch, stack)
    embeddings = np.random.default_rng(0).standard_normal((2000, 30, 2))
    yield "align n=30 m=2000", partial(mds.align, embeddings, embeddings[0])

    for n, d in ((30, 4), (300, 20), (100_000, 50), (500, 3000)):
        yield f"pca n={n} d={d}", partial(mds.classical, make_points(n, d), metric="euclidean")
    yield (
        "landmarks n=20000",
        partial(mds.classical, make_counts(20_000), metric="braycurtis", landmarks=200),
    )

    table = make_counts(600, 2000) * (np.random.default_rng(0).random((600, 2000)) < 0.1)
    table[:, 0] += 1
    for metric in ("braycurtis", "euclidean"):
        yield f"sparse {metric} n=600", partial(mds.classical, csr_array(table), metric=metric)

    matrix = da.from_array(make_distances("braycurtis", 1000), 500)
    yield "dask distances n=1000", partial(mds.classical, matrix)
    table = da.from_array(make_counts(1000), (500, -1))
    for metric in ("braycurtis", "euclidean"):
        yield f"dask {metric} n=1000", partial(mds.classical, table, metric=metric)

    for n in (20, 300):
        fit_stress = partial(mds.smacof, make_distances("braycurtis", n), n_init=1)
        yield f"smacof n={n}", fit_stress
        yield f"smacof ordinal n={n}", partial(fit_stress, ordinal=True)


def measure_best_time(call, seconds):
    """Return the minimum time of `call` over `seconds` of repeats, and at least two."""
    timer, times = timeit.Timer(call), []
    deadline = time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < deadline:
        times.append(timer.timeit(1))
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="earlier output; prints ratios to stderr")
    parser.add_argument("--filter", default="", help="run only cases whose name contains this text")
    parser.add_argument("--seconds", type=float, default=0.3, help="time per case (default: 0.3)")
    arguments = parser.parse_args()
    baseline = json.loads(arguments.baseline.read_text()) if arguments.baseline else {}

    warnings.simplefilter("ignore", mds.MDSWarning)
    times = {}
    for name, call in generate_cases():
        if arguments.filter in name:
            times[name] = measure_best_time(call, arguments.seconds)
            if name in baseline:
                print(f"{name:32}{times[name] / baseline[name]:6.2f}", file=sys.stderr)
    print(json.dumps(times, indent=2))


if __name__ == "__main__":
    main()
