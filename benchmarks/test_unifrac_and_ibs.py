"""UniFrac against scikit-bio, and identity by state against PLINK 1.9."""

import shutil
import subprocess
import time
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from workloads import make_counts

import mds

# Beyond this number of samples, the time of scikit-bio is extrapolated.
MAX_UNIFRAC_BASELINE_SAMPLES = 1000


def make_newick(names, rng):
    """Join random pairs of subtrees, as in a coalescent."""
    nodes = list(names)
    while len(nodes) > 1:
        children = (nodes.pop(rng.integers(len(nodes))) for _ in range(2))
        nodes.append(f"({','.join(f'{child}:{rng.exponential(0.05):.6f}' for child in children)})")
    return nodes[0] + ";"


def measure_seconds(call):
    started = time.perf_counter()
    return call(), time.perf_counter() - started


@pytest.mark.parametrize("metric", ["unweighted_unifrac", "weighted_unifrac"])
@pytest.mark.parametrize(("n", "d"), [(600, 1500), (5000, 10_000)])
def test_unifrac(compare_timings, tmp_path, n, d, metric):
    """The whole fit, including the parsing of the tree, against the distances alone."""
    skbio = pytest.importorskip("skbio")
    rng, taxa = np.random.default_rng(0), tuple(f"otu{j}" for j in range(d))
    counts = (make_counts(n, d) * (rng.random((n, d)) < 0.3)).astype(np.int64)
    (path := tmp_path / "tree.nwk").write_text(make_newick(taxa, rng))
    tree, engine = skbio.TreeNode.read(str(path)), "numba" if find_spec("numba") else "cython"

    def run_baseline(size):
        options = {"taxa": list(taxa), "tree": tree, "engine": engine}
        return skbio.diversity.beta_diversity(metric, counts[:size], **options).condensed_form()

    size = min(n, MAX_UNIFRAC_BASELINE_SAMPLES)
    expected = run_baseline(50)  # also compiles
    baseline = partial(run_baseline, size)
    if size < n:
        # The time is a quadratic in the number of samples.
        sizes = np.array([size // 10, size // 2, size])
        times = [measure_seconds(partial(run_baseline, each))[1] for each in sizes]
        baseline = float(np.polyval(np.polyfit(sizes, times, 2), n))
    fit = partial(mds.classical, metric=metric, metric_params={"tree": path})
    subset = mds.Table(counts[:50], None, taxa)
    compare_timings(
        partial(fit, mds.Table(counts, None, taxa)),
        {f"scikit-bio ({engine})": (baseline, 3)},
        error=lambda _: np.abs(fit(subset).pairs(subset).original - expected).max(),
    )


def write_bed(prefix, n, d, missing):
    """Write five populations. Each 2,000 variants repeat, shuffled within the populations."""
    rng = np.random.default_rng(0)
    frequencies = rng.uniform(0.1, 0.9, (2000, 1)) + rng.normal(0, 0.04, (2000, 5))
    counts = rng.binomial(2, frequencies.clip(0, 1).repeat(n // 5, axis=1))
    codes = np.where(rng.random(counts.shape) < missing, 1, np.array([3, 2, 0])[counts])
    packed = (codes.reshape(2000, 5, -1, 4) << [0, 2, 4, 6]).sum(axis=3).astype(np.uint8)
    with open(f"{prefix}.bed", "wb") as file:
        file.write(b"\x6c\x1b\x01")
        for _ in range(d // 2000):
            file.write(rng.permuted(packed, axis=2).tobytes())
    prefix.with_suffix(".fam").write_text("".join(f"f{i} s{i} 0 0 0 -9\n" for i in range(n)))
    prefix.with_suffix(".bim").write_text("".join(f"1 v{j} 0 {j + 1} A C\n" for j in range(d)))


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="PLINK is not installed")
@pytest.mark.parametrize("missing", [0, 0.01])
@pytest.mark.parametrize(("n", "d"), [(3000, 40_000), (10_000, 100_000)])
def test_ibs(compare_timings, tmp_path, n, d, missing):
    """From the file to the coordinates, against the distances alone in PLINK's fastest format."""
    write_bed(prefix := tmp_path / "genotypes", n, d, missing)
    command = ["plink1.9", "--bfile", prefix, "--out", prefix, "--memory", "3000"]
    command += ["--distance", "triangle", "bin", "1-ibs", "flat-missing"]

    def compute_error(result):
        pairs = result.pairs(mds.read(f"{prefix}.bed"), max_pairs=200)
        triangle = np.memmap(f"{prefix}.mdist.bin", np.float64, "r")
        return np.abs(pairs.original - triangle[pairs.j * (pairs.j - 1) // 2 + pairs.i]).max()

    compare_timings(
        lambda: mds.classical(mds.read(f"{prefix}.bed"), metric="ibs"),
        {"PLINK": (partial(subprocess.run, command, capture_output=True, check=True), 2)},
        error=compute_error,
    )
