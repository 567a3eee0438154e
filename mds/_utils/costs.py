"""The cost model of the Python code, in nanoseconds on one thread.

It selects thread counts, routes and task sizes, and never affects accuracy. The costs of the
compiled code are in `_cymds/runtime/costs.pxi`.
"""

#: Starting a thread and handing it its partitions.
THREAD_START_NS = 45_000
#: One call of a metric that is a Python function.
CALLABLE_METRIC_NS = 5000
#: One distance gathered from a stored matrix by fancy indexing.
GATHERED_DISTANCE_NS = 10
#: One Euclidean distance from the inner product of sparse rows.
FACTORED_DISTANCE_NS = 20
#: The longest Dask task. After an interrupt, running tasks finish.
MAX_TASK_NS = 4e8


def estimate_fit_ns(n_samples: int, distance_ns: float = 0) -> float:
    """A classical fit, including the computation of one triangle of distances."""
    return (1.3 + distance_ns / 2) * n_samples * n_samples


def estimate_stress_ns(n_samples: int, ordinal: bool) -> float:
    return (60 if ordinal else 5) * n_samples**2


def estimate_permutation_test_ns(n_samples: int, vector_count: int) -> float:
    """The quadratic forms of `vector_count` permuted vectors or groupings."""
    return (0.02 * n_samples + 5) * n_samples * vector_count


def estimate_full_decomposition_ns(n_samples: int) -> float:
    """All eigenvectors of a dense matrix."""
    return 0.2 * n_samples**3


def estimate_stress_projection_ns(n_samples: int) -> float:
    """The minimization of the stress of one new sample."""
    return 20_000 + 60 * n_samples


def estimate_batch_item_ns(value_count: int) -> float:
    return 2000 + 4 * value_count


def estimate_scipy_distance_ns(n_features: int) -> float:
    return 5 + 0.5 * n_features


def estimate_stored_projection_ns(n_samples: int) -> float:
    """The projection of one new sample from its stored distances."""
    return 0.3 * n_samples


def estimate_point_projection_ns(n_features: int) -> float:
    return 0.5 * n_features


def estimate_factored_product_ns(value_count: int, sparse: bool) -> float:
    """The product of X·Xᵀ with one vector, where X has `value_count` stored values."""
    return value_count * (0.4 if sparse else 0.2)


def estimate_tile_fit_ns(n_samples: int, distance_ns: float, is_cached: bool) -> float:
    """The first pass writes a cache of the distances, or else each of six computes them."""
    return n_samples**2 / 2 * (distance_ns + 3 if is_cached else 6 * (distance_ns + 0.7))


def estimate_quadratic_product_ns(n_samples: int, n_features: int) -> float:
    """The second moments of the rows for one vector, and the quadratic form of each row."""
    return n_samples * (60 + n_features * (1 + 0.025 * n_features)) + 20 * n_features**2


def prefers_moments(n_samples: int, n_features: int, n_components: int, tile_ns: float) -> bool:
    """Whether products with the moments of the rows beat a fit that takes `tile_ns`."""
    vector_ns = 50_000 + estimate_quadratic_product_ns(n_samples, n_features)
    return (12 + 4 * n_components) * vector_ns < tile_ns


def prefers_expanded_term(n_samples: int, n_features: int) -> bool:
    """For a smaller table, centering it and adding the totals cost more than the subtractions."""
    return n_samples > 500 and n_features > 48


def prefers_csr(n_samples: int, n_features: int, saved_distance_ns: float) -> bool:
    """Whether the faster distances repay importing `scipy.sparse` and converting an array."""
    return n_samples**2 / 2 * saved_distance_ns > 2e7 + 5 * n_samples * n_features


def prefers_factored(n_samples: int) -> bool:
    """For fewer samples, the overhead of NumPy exceeds a pass over the pairs."""
    return n_samples > 200


def prefers_pca(n_samples: int, n_features: int, n_components: int) -> bool:
    """For a wide table the Gram matrix is smaller, and faster if n is small or k is large."""
    return n_features <= n_samples or n_samples > 200 + 40 * n_components


def prefers_all_pairs(n_samples: int, pair_count: int) -> bool:
    """A distance in a tile costs a sixteenth of a single one."""
    return n_samples * (n_samples - 1) // 2 <= 16 * pair_count
