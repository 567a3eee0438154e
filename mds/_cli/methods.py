"""The values of ``--method``. To add a method, add a row to `METHODS`."""

from typing import NamedTuple


class Method(NamedTuple):
    #: The name of a public function.
    function: str
    #: Options that are passed to the function, besides `COMMON_OPTIONS`.
    fit_options: tuple[str, ...]
    #: Other options that require this method.
    other_options: tuple[str, ...]
    ordinal: bool = False
    #: Whether the function takes a mapping of inputs, one for each file.
    has_subjects: bool = False


COMMON_OPTIONS = ("n_components", "metric", "metric_params", "preprocess", "random_state")
_SINGLE_INPUT_OPTIONS = ("compare", "pairs", "max_pairs", "shepard", "permanova", "permdisp")
_SMACOF = Method(
    "smacof",
    ("n_init", "max_iter", "geometry", "curvature"),
    ("stress_curve", "size_by_stress", *_SINGLE_INPUT_OPTIONS),
)
_INDSCAL = Method(
    "fit_indscal", ("n_init", "max_iter", "squared"), ("subject_weights",), has_subjects=True
)
METHODS = {
    "classical": Method(
        "classical",
        ("squared", "total", "correction", "compute_min_eigenvalue", "landmarks", "weights"),
        ("scree", "covariates", "constraints", *_SINGLE_INPUT_OPTIONS),
    ),
    "metric": _SMACOF,
    "ordinal": _SMACOF._replace(ordinal=True),
    "indscal": _INDSCAL,
    "ordinal-indscal": _INDSCAL._replace(ordinal=True),
}
DEFAULT_METHOD = "classical"
