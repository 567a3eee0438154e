"""Everything that is particular to a metric."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

import numpy as np

from _cymds import MetricKernel
from mds._metrics import abundances, domains, fitting, gower, ibs, sphere, unifrac
from mds._metrics.preprocessing import Preprocessor
from mds._typing import Float64Array
from mds._utils.bands import Bands

#: Marks the metric of a version 1 model that needs SciPy's definition, without a domain check.
SCIPY_PREFIX = "scipy."


@dataclass(frozen=True, kw_only=True)
class MetricSpec:
    aliases: tuple[str, ...] = ()
    #: Transforms the table for the kernel, and takes the parameters of the metric.
    preprocessor: type[Preprocessor] | None = None
    #: Row transform, term and finalizer. Without a kernel, `cdist` is used.
    kernel: MetricKernel | None = None
    #: Returns the kernel for `metric_params`. By default, only a preprocessor takes parameters.
    select_kernel: Callable[[Mapping[str, Any]], MetricKernel | None] | None = None
    #: A parameter, and the function from it to W, if the distance is ‖(u − v)·W‖.
    whitening: tuple[str, Callable[[Float64Array], Float64Array]] | None = None
    #: The name for `cdist`, if it differs.
    scipy_name: str | None = None
    #: The highest power of the features that `cdist` computes, unless a parameter ``p`` sets it.
    scipy_power: int = 2
    #: What the rows may contain in addition to numbers.
    input_type: Literal["numbers", "genotypes", "mixed", "objects"] = "numbers"
    #: Whether NaN is a missing value.
    allows_missing: bool = False
    #: Whether the features are read as x ≠ 0.
    is_boolean: bool = False
    #: Whether a constant may be added to a column of the input without changing any distance.
    is_shift_invariant: bool = False
    #: Whether classical scaling is PCA of the preprocessed rows.
    is_euclidean: bool = False
    #: ``check_domain(table, subject, is_query)`` raises for rows that have no distance.
    check_domain: Callable[[Bands, str, bool], None] | None = None
    #: Parameters that `cdist` would otherwise estimate from each tile separately.
    fitted_params: Mapping[str, Callable[[Bands], Float64Array]] = field(default_factory=dict)


_EUCLIDEAN = MetricKernel("raw", "squared_difference", "square_root", yields_squares=True)
_CITYBLOCK = MetricKernel("raw", "absolute_difference", "identity")
_CHEBYSHEV = MetricKernel("raw", "maximum_difference", "identity")
_BRAY_CURTIS = MetricKernel("summed", "absolute_difference", "divide_by_sums")
#: Like `cdist`, it yields distances, which the projection of a saved model expects.
TWO_NORM = MetricKernel("raw", "squared_difference", "square_root")


def _select_minkowski_kernel(params: Mapping[str, Any]) -> MetricKernel | None:
    if params.keys() != {"p"} or not isinstance(params["p"], Real):
        return None
    return {1: _CITYBLOCK, 2: TWO_NORM, math.inf: _CHEBYSHEV}.get(float(params["p"]))


def _make_boolean_spec(finalizer: str, **options: Any) -> MetricSpec:
    kernel = MetricKernel("binarized", "unequal", finalizer)
    return MetricSpec(kernel=kernel, is_boolean=True, **options)


# Cosine and correlation are half the squared distance between unit rows. Unlike 1 − u·v, that is
# exactly 0 for equal rows, and accurate for similar ones.
METRICS = {
    "euclidean": MetricSpec(
        aliases=("l2", "euclid", "eu", "e"),
        kernel=_EUCLIDEAN,
        whitening=("w", np.sqrt),
        is_shift_invariant=True,
        is_euclidean=True,
    ),
    "sqeuclidean": MetricSpec(
        aliases=("sqeuclid", "sqe"),
        kernel=MetricKernel("raw", "squared_difference", "identity"),
        is_shift_invariant=True,
    ),
    "cityblock": MetricSpec(
        aliases=("manhattan", "l1", "cblock", "cb", "c"), kernel=_CITYBLOCK, is_shift_invariant=True
    ),
    "braycurtis": MetricSpec(kernel=_BRAY_CURTIS, check_domain=domains.check_abundances),
    "chebyshev": MetricSpec(
        aliases=("chebychev", "cheby", "cheb", "ch"),
        kernel=_CHEBYSHEV,
        is_shift_invariant=True,
    ),
    "canberra": MetricSpec(kernel=MetricKernel("raw", "relative_difference", "identity")),
    "cosine": MetricSpec(
        aliases=("cos",),
        scipy_power=4,
        kernel=MetricKernel("normalized", "squared_difference", "half_centered"),
        check_domain=domains.check_nonzero_rows,
    ),
    "correlation": MetricSpec(
        aliases=("co",),
        scipy_power=4,
        kernel=MetricKernel("standardized", "squared_difference", "half_centered"),
        check_domain=domains.check_nonconstant_rows,
    ),
    "hamming": MetricSpec(
        aliases=("hamm", "ha", "h"), kernel=MetricKernel("raw", "unequal", "mean")
    ),
    "minkowski": MetricSpec(
        aliases=("pnorm", "mi", "m"),
        kernel=TWO_NORM,
        select_kernel=_select_minkowski_kernel,
        is_shift_invariant=True,
    ),
    "jensenshannon": MetricSpec(
        aliases=("js",),
        kernel=MetricKernel("proportions", "jensen_shannon", "square_root"),
        check_domain=domains.check_compositions,
    ),
    "seuclidean": MetricSpec(
        aliases=("se", "s"),
        fitted_params={"V": fitting.estimate_variances},
        whitening=("V", lambda variances: variances**-0.5),
        is_shift_invariant=True,
    ),
    "mahalanobis": MetricSpec(
        aliases=("mahal", "mah"),
        fitted_params={"VI": fitting.estimate_inverse_covariance},
        whitening=("VI", lambda inverse: np.linalg.cholesky((inverse + inverse.T) / 2)),
        is_shift_invariant=True,
    ),
    "jaccard": _make_boolean_spec("divide_by_union", aliases=("jacc", "ja", "j")),
    "dice": _make_boolean_spec("divide_by_sums"),
    "matching": _make_boolean_spec("mean", scipy_name="hamming"),
    "rogerstanimoto": _make_boolean_spec("rogers_tanimoto"),
    "russellrao": _make_boolean_spec("russell_rao"),
    "sokalsneath": _make_boolean_spec("sokal_sneath"),
    "yule": _make_boolean_spec("yule"),
    "hellinger": MetricSpec(
        preprocessor=abundances.Hellinger, kernel=_EUCLIDEAN, is_euclidean=True
    ),
    "chord": MetricSpec(preprocessor=abundances.Chord, kernel=_EUCLIDEAN, is_euclidean=True),
    "chisquare": MetricSpec(
        preprocessor=abundances.ChiSquare, kernel=_EUCLIDEAN, is_euclidean=True
    ),
    "aitchison": MetricSpec(
        preprocessor=abundances.CenteredLogRatio, kernel=_EUCLIDEAN, is_euclidean=True
    ),
    "unweighted_unifrac": MetricSpec(
        preprocessor=unifrac.BranchPresences,
        kernel=MetricKernel("summed", "absolute_difference", "divide_by_union"),
    ),
    "weighted_unifrac": MetricSpec(
        preprocessor=unifrac.BranchProportions,
        kernel=_CITYBLOCK,
        select_kernel=lambda params: _BRAY_CURTIS if params.get("normalized") else _CITYBLOCK,
    ),
    "haversine": MetricSpec(
        preprocessor=sphere.UnitVectors,
        kernel=MetricKernel("raw", "squared_difference", "arc_length"),
    ),
    "nan_euclidean": MetricSpec(
        preprocessor=Preprocessor,
        kernel=MetricKernel(
            "masked", "observed_squared_difference", "square_root", yields_squares=True
        ),
        allows_missing=True,
        is_shift_invariant=True,
    ),
    "gower": MetricSpec(
        preprocessor=gower.GowerScaling,
        kernel=MetricKernel("masked", "observed_absolute_difference", "mean"),
        input_type="mixed",
        allows_missing=True,
        is_shift_invariant=True,
    ),
    "ibs": MetricSpec(
        preprocessor=ibs.GenotypePacking,
        kernel=MetricKernel("genotypes", "observed_unequal_alleles", "mean"),
        input_type="genotypes",
        allows_missing=True,
    ),
}

_CANONICAL_NAMES = {alias: name for name, spec in METRICS.items() for alias in spec.aliases}
# Names that other programs use. They are only suggested, because their definitions vary.
_FOREIGN_NAMES = {
    "sorensen": ("dice", "braycurtis"),
    "sørensen": ("dice", "braycurtis"),
    "pearson": ("correlation",),
    "maximum": ("chebyshev",),
    "binary": ("jaccard",),
    "clr": ("aitchison",),
    "wunifrac": ("weighted_unifrac",),
    "greatcircle": ("haversine",),
    "manhattan": ("cityblock",),
    "precomputed": ("precomputed",),
}


def get_canonical_name(name: str) -> str:
    return _CANONICAL_NAMES.get(name.lower(), name.lower())


def suggest_names(name: str) -> list[str]:
    """Return the metrics that contain an unknown `name`, or else those with a similar spelling."""
    from difflib import get_close_matches

    candidates = {known: (known,) for known in METRICS} | _FOREIGN_NAMES
    matches = [known for known in candidates if len(name) > 2 and name in known]
    matches = matches or get_close_matches(name[:100], candidates, 2, 0.7)
    return list(dict.fromkeys(known for match in matches for known in candidates[match]))
