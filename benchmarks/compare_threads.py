"""Print the time of `classical` for 1 to 16 threads. Counts above the CPU count oversubscribe."""

import timeit
from functools import partial

from workloads import make_counts, make_distances

import mds

THREAD_COUNTS = (1, 2, 4, 8, 16)


def generate_cases():
    """Yield (name, call) pairs."""
    for n in (1000, 4000, 12_000):
        for k in (2, 10):
            yield f"n={n} k={k}", partial(mds.classical, make_distances("braycurtis", n), k)
    table = make_counts(8000, 100)
    yield "braycurtis 8000x100", partial(mds.classical, table, metric="braycurtis")


def main():
    print(f"{'ms for n_threads =':24}", *(f"{count:9}" for count in THREAD_COUNTS))
    for name, call in generate_cases():
        calls = [partial(call, n_threads=count) for count in THREAD_COUNTS]
        seconds = [min(timeit.repeat(each, number=1, repeat=3)) for each in calls]
        print(f"{name:24}", *(f"{1e3 * each:9.2f}" for each in seconds), flush=True)


if __name__ == "__main__":
    main()
