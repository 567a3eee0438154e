"""Designs, vegan's results and a dense reference implementation for the permutation tests."""

import json

import numpy as np
from support import DATA, compute_gram, load_reference

import mds


def load_models(name):
    """Return the labeled distances, the metadata, the permutations and vegan's results."""
    directory = DATA / "models" / name
    values, expected = load_reference(name)
    return (
        mds.Table(values, tuple(expected["labels"])),
        mds.read_metadata(directory / "metadata.csv"),
        np.loadtxt(directory / "permutations.csv", int, delimiter=","),
        json.loads((directory / "models.json").read_bytes()),
    )


def make_design(n, seed=0):
    rng = np.random.default_rng([seed, n])
    return {
        "site": rng.permutation(np.array(list("aaabbc"))[np.arange(n) % 6]),
        "ph": rng.normal(7, 1, n),
        "batch": rng.permutation(np.array(list("xyz"))[np.arange(n) % 3]),
    }


def make_permutations(count, n, seed=0):
    return np.random.default_rng(seed).permuted(np.tile(np.arange(n), (count, 1)), axis=1)


def encode_column(column):
    column = np.asarray(column)[:, None]
    return column if column.dtype.kind == "f" else (column == np.unique(column)).astype(float)


def compute_projector(*columns):
    matrix = np.hstack([np.zeros((len(columns[0]), 1)), *map(encode_column, columns)])
    matrix -= matrix.mean(axis=0)
    return matrix @ np.linalg.pinv(matrix, rcond=1e-10)


def compute_permanova(matrix, columns, permutations):
    """Return the F and the p-value of each column, adjusted for those before it."""
    gram = compute_gram(matrix)
    nested = [compute_projector(*columns[: count + 1]) for count in range(len(columns))]
    residual = np.eye(len(gram)) - 1 / len(gram) - nested[-1]
    projectors = np.array([*np.diff([0 * gram, *nested], axis=0), residual])
    df = np.trace(projectors, axis1=1, axis2=2)

    def compute_statistics(order):
        mean_squares = (projectors * gram[np.ix_(order, order)]).sum(axis=(1, 2)) / df
        return mean_squares[:-1] / mean_squares[-1]

    observed = compute_statistics(np.arange(len(gram)))
    count = sum(compute_statistics(order) >= observed - 1e-8 for order in permutations)
    return observed, (1 + count) / (1 + len(permutations))


def assert_uniform(pvalues, has_ties=False):
    """P(p ≤ α) is α within four standard errors. With ties it may be lower."""
    for alpha in (0.05, 0.2, 0.5, 0.8):
        error = np.mean(np.asarray(pvalues) <= alpha, axis=0) - alpha
        bound = 4 * np.sqrt(alpha * (1 - alpha) / len(pvalues))
        assert np.all((error if has_ties else np.abs(error)) <= bound), (alpha, error)
