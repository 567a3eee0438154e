"""Validation of scalar parameters and sample weights."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from mds._exceptions import ParameterError, ParameterTypeError
from mds._typing import Float64Array, Labels, RandomState
from mds._utils.text import format_label
from mds._validation.containers import get_series_labels, to_numeric
from mds._validation.labels import align_by_label


def check_option[T](parameter: str, value: object, options: Mapping[Any, T]) -> T:
    """Return ``options[value]``."""
    try:
        return options[value]
    except KeyError, TypeError:
        problem = f"must be one of {', '.join(map(repr, options))}"
        raise ParameterError(parameter, problem, value) from None


def check_integer(parameter: str, value: Any, minimum: int = 1) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise ParameterTypeError(parameter, "must be an integer", value)
    if value < minimum:
        raise ParameterError(parameter, f"must be at least {minimum}", int(value))
    return int(value)


def check_n_components(n_components: object, n_samples: int) -> int:
    count = check_integer("n_components", n_components)
    if count > n_samples:
        raise ParameterError("n_components", f"must be at most n_samples={n_samples}", count)
    return count


def check_n_components_or_proportion(n_components: object, n_samples: int) -> int | float:
    """Return a number of components as an int, or a proportion in (0, 1) as a float."""
    if isinstance(n_components, (int, Integral)) or not isinstance(n_components, Real):
        return check_n_components(n_components, n_samples)
    if not 0 < (proportion := float(n_components)) < 1:
        problem = "must be an integer or a proportion in (0, 1)"
        raise ParameterError("n_components", problem, proportion)
    return proportion


def check_n_threads(n_threads: object) -> int | None:
    return None if n_threads is None else check_integer("n_threads", n_threads)


def check_random_state(random_state: RandomState) -> int:
    """Return a 64-bit seed from an integer, a NumPy generator or None."""
    if type(random_state) is not int:
        if random_state is None:
            random_state = np.random.default_rng()
        if isinstance(random_state, np.random.Generator | np.random.RandomState):
            random_state = int.from_bytes(random_state.bytes(4))
    # The kernels use counter-based random numbers, so consecutive seeds must be far apart.
    return check_integer("random_state", random_state, minimum=0) * 0x9E3779B97F4A7C15 % 2**64


def check_sample_weights(weights: object, n_samples: int, labels: Labels) -> Float64Array | None:
    """Return one positive weight per sample. A pandas Series is aligned by label."""
    if weights is None:
        return None
    values = np.array(to_numeric(weights, "weights"), np.float64)
    if values.shape != (n_samples,):
        raise ParameterError("weights", f"has shape {values.shape}; expected ({n_samples},)")
    if (indexer := align_by_label(get_series_labels(weights), labels, "weights")) is not None:
        values = values[indexer]
    if (invalid := np.flatnonzero(~(np.isfinite(values) & (values > 0)))).size:
        index = int(invalid[0])
        raise ParameterError(
            "weights",
            f"must be finite and positive for sample {format_label(index, labels)}",
            float(values[index]),
            hint="To embed a sample without fitting it, use transform.",
            index=index,
        )
    return values
