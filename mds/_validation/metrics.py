"""Validation of `metric`, `metric_params` and `preprocess`."""

from collections.abc import Mapping

import numpy as np

from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._metrics.metric import FittedMetric
from mds._metrics.preprocessing import PREPROCESSORS
from mds._metrics.registry import METRICS, suggest_names
from mds._typing import Metric
from mds._utils.bands import Bands
from mds._validation.parameters import check_option
from mds._validation.trees import check_tree, match_tips


def check_metric(
    metric: Metric, params: object, preprocess: str | None, squared: bool
) -> FittedMetric | None:
    """Return the unfitted metric, or None for precomputed distances."""
    if not (isinstance(metric, str) or callable(metric)):
        raise ParameterTypeError("metric", "must be a string or a callable", metric)
    if params is not None and not (
        isinstance(params, Mapping) and all(isinstance(name, str) for name in params)
    ):
        raise ParameterTypeError("metric_params", "must be a dict of keyword arguments", params)
    if metric == "precomputed":
        if params or preprocess is not None:
            parameter = "metric_params" if params else "preprocess"
            raise ParameterError(parameter, t"requires a {ApiName('metric')}")
        return None
    if squared:
        problem = t"describes precomputed distances, and cannot be used with {ApiName('metric')}"
        raise ParameterError("squared", problem)
    if preprocess is not None:
        check_option("preprocess", preprocess, PREPROCESSORS)
    checked = FittedMetric(metric, params, preprocess)
    if not checked.is_callable and checked.name not in METRICS:
        names = " or ".join(map(repr, suggest_names(checked.name)))
        hint = f"Did you mean {names}?" if names else f"The names are {', '.join(sorted(METRICS))}."
        raise ParameterError("metric", "must be the name of a metric", metric, hint=hint)
    if checked.spec.preprocessor:
        _check_params(checked, checked.spec.preprocessor.parameters)
    return checked


def fit_metric(metric: FittedMetric, table: Bands) -> FittedMetric:
    if metric.spec.preprocessor and "tree" in metric.params:
        tips = match_tips(metric.params["tree"], metric.params.get("taxa"), table)
        metric = FittedMetric(metric.metric, metric.params | {"tips": tips}, metric.preprocess)
    return metric.fit(table)


def _check_params(metric: FittedMetric, accepted: tuple[str, ...]) -> None:
    """Check the names of the parameters, and replace a tree by its parsed form."""
    params = metric.params
    if unknown := [name for name in params if name not in accepted]:
        raise ParameterError(
            "metric_params",
            f"has the key {unknown[0]!r}, which the {metric.name} distance does not accept",
            hint=f"It accepts {', '.join(map(repr, accepted)) or 'no parameter'}.",
        )
    if not isinstance(normalized := params.get("normalized", False), bool | np.bool_):
        problem = "must have True or False as 'normalized'"
        raise ParameterTypeError("metric_params", problem, normalized)
    if "tree" in accepted:
        if "tree" not in params:
            hint = t"Pass {ApiName('metric_params', {'tree': 'tree.nwk'})}."
            raise ParameterError("metric", "requires a tree", metric.name, hint=hint)
        params["tree"] = check_tree(params["tree"])
