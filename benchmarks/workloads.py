"""Inputs with a slowly decaying, full-rank spectrum, like real data."""

import gzip
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform

import mds

KINDS = ["braycurtis", "cityblock", "jaccard", "genotypes"]
DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "large"


def make_counts(n, d=60, seed=0):
    """Return species counts with Gaussian responses along five gradients of decreasing length."""
    rng = np.random.default_rng(seed)
    lengths = 2.5 * 0.8 ** np.arange(5)
    sites, optima = (rng.uniform(-1, 1, (size, 5)) * lengths for size in (n, d))
    squared_distances = (sites**2).sum(1)[:, None] + (optima**2).sum(1) - 2 * sites @ optima.T
    table = rng.poisson(rng.lognormal(3, 1, d) * np.exp(-squared_distances / 4)).astype(float)
    table[np.arange(n), rng.integers(d, size=n)] += 1  # prevents all-zero rows
    return table


def make_points(n, d=40, seed=0):
    """Return normally distributed points whose variances decay as 1/j."""
    table = np.random.default_rng(seed).standard_normal((n, d))
    table /= np.sqrt(np.arange(1, d + 1))
    return table


def make_abundances(n, d, density, seed=0):
    """Return noisy mixtures of six profiles, with the largest proportion `density` of each row."""
    rng = np.random.default_rng(seed)
    table = rng.gamma(1, 1, (n, 6)) @ rng.gamma(0.3, 1, (6, d)) * rng.lognormal(0, 0.5, (n, d))
    table *= table > np.quantile(table, 1 - density, axis=1, keepdims=True)
    table[np.arange(d) % n, np.arange(d)] += 1  # prevents constant columns
    return table


def make_presence(n, d=120, seed=0):
    """Return a sparse boolean presence table."""
    table = make_counts(n, d, seed)
    return (table >= np.quantile(table, 0.85, axis=1, keepdims=True)) & (table > 0)


def make_genotypes(n, d=300, seed=0):
    """Return allele counts of admixed individuals from six populations of decreasing divergence."""
    rng = np.random.default_rng(seed)
    drift = rng.standard_normal((6, d)) * 0.25 * 0.8 ** np.arange(6)[:, None]
    frequencies = np.clip(rng.uniform(0.1, 0.9, d) + drift, 0.01, 0.99)
    return rng.binomial(2, rng.dirichlet(np.full(6, 0.2), n) @ frequencies).astype(float)


def _make_condensed(kind, n, seed):
    if kind == "noise":  # the worst case: a flat spectrum
        return np.random.default_rng(seed).uniform(0, 1, n * (n - 1) // 2)
    if kind == "genotypes":
        return pdist(make_genotypes(n, seed=seed), "cityblock")
    table = {"braycurtis": make_counts, "cityblock": make_points, "jaccard": make_presence}[kind](
        n, seed=seed
    )
    return pdist(table, kind)


@lru_cache(maxsize=1)
def make_distances(kind, n, seed=0):
    return squareform(_make_condensed(kind, n, seed))


def make_labels(n):
    return [f"sample{index}" for index in range(n)]


@cache
def make_labelled_result(n):
    return mds.classical(make_points(n, 10), metric="euclidean", labels=make_labels(n))


def load_atlas():
    """Return the relative abundances of 1,151 gut microbiome samples."""
    table = np.loadtxt(DATA / "atlas1006.csv.gz", delimiter=",", skiprows=1, usecols=range(1, 131))
    return table / table.sum(axis=1, keepdims=True)


def load_genotypes():
    """Return the allele counts of 1,092 individuals from a PLINK file with 2 bits per entry."""
    packed = np.frombuffer(
        gzip.decompress((DATA / "kg_phase1.bed.gz").read_bytes()), "u1", offset=3
    )
    codes = np.stack([packed >> shift & 3 for shift in (0, 2, 4, 6)], axis=1)
    return np.array([2, -1, 1, 0], np.int8)[codes].reshape(-1, 1092).T
