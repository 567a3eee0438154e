"""Input schemas and projections as archive entries.

Compiled code reads the loaded arrays, so the shape of each is checked against the others.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np

from mds._analysis.projection import Diagonal, GowerProjection, LinearProjection, Projection
from mds._backends.schema import InputSchema, ReferenceRows
from mds._exceptions import ApiName, ParameterError, ParameterTypeError, ParseError
from mds._io.archive import ModelState, make_corruption_error
from mds._metrics.metric import FittedMetric
from mds._metrics.preprocessing import PREPROCESSORS, Preprocessor
from mds._metrics.registry import SCIPY_PREFIX
from mds._results.rows import read_rows, write_rows
from mds._typing import Array, DenseOrSparse, IndexArray, Labels
from mds._utils.bands import Bands
from mds._utils.sparse import is_sparse

if TYPE_CHECKING:
    from _cymds import ElementTransform

_PARAMETER_PREFIX = "metric_params."


def write_schema(schema: InputSchema, state: ModelState) -> None:
    if (metric := schema.metric) is None:
        state.header.update(input="distances", squared=bool(schema.squared))
        return
    state.header.update(
        input="features",
        n_features=schema.n_columns,
        feature_names=schema.columns,
        metric=metric.name,
        metric_is_function=metric.is_callable,
        metric_params={},
    )
    for name, value in metric.params.items():
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str | int | float | None):
            state.header["metric_params"][name] = value
        elif (array := np.asarray(value)).dtype.kind in "biuf":
            state.arrays[_PARAMETER_PREFIX + name] = array
        else:
            raise ParameterTypeError(
                "metric_params",
                f"cannot be saved, because {name!r} is neither text nor numeric",
                hint="Bind it to the metric function with functools.partial.",
            )
    if metric.preprocess:
        state.header.update(preprocess=metric.preprocess)
    for index, preprocessor in enumerate(metric.preprocessors):
        for name, array in vars(preprocessor).items():
            state.arrays[f"preprocessor{index}.{name}"] = array
    if schema.rows:
        write_rows(schema.rows.values, state)


def read_schema(
    state: ModelState,
    n_samples: int,
    labels: Labels,
    landmarks: IndexArray | None,
    function: Callable[..., float] | None,
) -> InputSchema:
    has_features = state.get_choice("input", "distances", "features") == "features"
    needs_function = has_features and state.get_field("metric_is_function", bool)
    if needs_function and function is None:
        raise ParameterError(
            "metric",
            f"is required, because the metric of this model is the function "
            f"{state.get_field('metric', str)}, which a file cannot store",
            hint="Call mds.load(path, metric=function).",
        )
    if function is not None and not needs_function:
        raise ParameterError(
            "metric", "must be None, because the metric of this model is not a function"
        )
    if not has_features:
        return InputSchema(n_samples, labels, None, state.get_field("squared", bool), landmarks)

    n_features = state.get_field("n_features", int)
    if not 1 <= n_features < 2**62:
        raise make_corruption_error(f"n_features is {n_features}")
    params = state.get_field("metric_params", dict) | {
        name.removeprefix(_PARAMETER_PREFIX): array
        for name, array in state.arrays.items()
        if name.startswith(_PARAMETER_PREFIX)
    }
    preprocess = state.get_choice("preprocess", None, *PREPROCESSORS)
    metric = FittedMetric(function or state.get_field("metric", str), params, preprocess)
    metric.preprocessors = tuple(
        _read_preprocessor(state, f"preprocessor{index}.", preprocessor_type, n_features)
        for index, preprocessor_type in enumerate(metric.preprocessor_types)
    )
    columns = state.get_labels("feature_names", n_features)
    if landmarks is not None:
        n_samples, labels = len(landmarks), labels and tuple(labels[index] for index in landmarks)
    if (rows := read_rows(state, n_samples, n_features, metric.spec)) is None:
        return InputSchema(n_features, columns, metric)
    if state.header["version"] == 1 and _needs_scipy_definition(metric, rows):
        metric = FittedMetric(SCIPY_PREFIX + metric.name, params)
    try:
        if metric.has_preprocessing:
            metric.check_domain(Bands(rows, labels, columns), is_query=True)
        metric.check_params(rows)
    except ValueError as error:
        raise ParseError(t"the {ApiName('metric')} of this model is unusable: {error}") from None
    return InputSchema(n_features, columns, metric, rows=ReferenceRows(rows, labels, metric))


def _read_preprocessor(
    state: ModelState, prefix: str, preprocessor_type: type[Preprocessor], n_features: int
) -> Preprocessor:
    arrays: dict[str, Array] = {}
    for field in fields(preprocessor_type):
        name = prefix + field.name
        shape = np.shape(state.arrays.get(name, 0))
        if field.name in preprocessor_type.index_fields:
            arrays[field.name] = state.get_array(name, *shape, kinds="i").astype(np.intp)
        else:
            arrays[field.name] = state.get_floats(name, *shape)
    if not (preprocessor := preprocessor_type(**arrays)).is_consistent(n_features):
        raise make_corruption_error(f"the arrays {prefix}* are inconsistent")
    return preprocessor


def _needs_scipy_definition(metric: FittedMetric, rows: DenseOrSparse) -> bool:
    """Version 1 binarized only for jaccard, and passed negative rows to SciPy's braycurtis."""
    values = rows.data if is_sparse(rows) else rows
    if metric.spec.is_boolean and metric.name != "jaccard":
        return bool(((values != 0) & (values != 1)).any())
    return metric.name == "braycurtis" and bool((values < 0).any())


def read_landmarks(state: ModelState, n_samples: int) -> IndexArray | None:
    if "landmarks" not in state.arrays:
        return None
    landmarks = state.get_array("landmarks", None, kinds="i").astype(np.intp)
    if not (len(landmarks) and landmarks.min() >= 0 and landmarks.max() < n_samples):
        raise make_corruption_error("landmarks are not row indices of the embedding")
    return landmarks


def write_projection(projection: Projection, state: ModelState) -> None:
    if isinstance(projection, LinearProjection):
        origin, components, offset = projection
        state.header.update(placement="points")
        state.arrays.update(origin=origin, loadings=components.T, offset=offset)
        return
    transform, converts = projection.transform, projection.transform["needs_conversion"]
    state.header.update(placement="distances", root=bool(converts and transform["take_sqrt"]))
    state.arrays.update(
        loadings=projection.loadings[:-1],
        offset=projection.loadings[-1],
        polynomial=np.array(
            [transform["constant"], transform["linear"], transform["quadratic"]], np.float64
        ),
        scale=transform["scale"] if converts else 1.0,
        floor=transform["floor"] if converts else -np.inf,
    )
    if diagonal := projection.diagonal:
        state.arrays.update(diagonal=diagonal.values, diagonal_tolerance=diagonal.tolerance)


def read_projection(
    state: ModelState, schema: InputSchema, row_count: int, n_components: int
) -> Projection:
    """`row_count` is the number of samples to which the distances of new ones are taken."""
    offset = state.get_floats("offset", n_components)
    may_be_linear = (
        schema.metric is not None and schema.metric.spec.is_euclidean and not schema.rows
    )
    if state.get_choice("placement", "distances", *["points"] * may_be_linear) == "points":
        components = state.get_floats("loadings", schema.n_columns, n_components).T.copy()
        return LinearProjection(state.get_floats("origin", schema.n_columns), components, offset)
    constant, linear, quadratic = state.get_floats("polynomial", 3).tolist()
    scale, floor = state.get_scalar("scale"), state.get_scalar("floor", finite=False)
    take_sqrt = state.get_field("root", bool)
    transform: ElementTransform = {
        "quadratic": quadratic,
        "linear": linear,
        "constant": constant,
        "needs_conversion": take_sqrt or scale != 1 or floor > -np.inf,
        "take_sqrt": take_sqrt,
        "scale": scale,
        "floor": floor,
    }
    loadings = np.vstack([state.get_floats("loadings", row_count, n_components), offset])
    diagonal = Diagonal(np.zeros(row_count)) if constant else None
    if "diagonal" in state.arrays:
        tolerance = state.get_scalar("diagonal_tolerance")
        diagonal = Diagonal(state.get_floats("diagonal", row_count), tolerance)
    return GowerProjection(transform, loadings, diagonal)
