"""What the command computes: a fit with its optional outputs, or a projection onto a model."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import mds
from mds._backends.base import DistanceMatrix
from mds._cli.arguments import PLOT_OPTIONS, get_given
from mds._cli.inputs import Inputs
from mds._cli.methods import COMMON_OPTIONS, DEFAULT_METHOD, METHODS
from mds._cli.outputs import Writer, make_image_writer
from mds._cli.statistics import Variables, format_tests, make_tests_writer
from mds._exceptions import ApiName, MDSError, ParameterError
from mds._io.writers import format_coordinates
from mds._utils.text import pluralize
from mds._validation.input import check_input

_STRESS_CURVE_LENGTH = 6
_INPUT_OPTIONS = {"metric", "metric_params", "preprocess", "squared"}
_SPECTRUM_OPTIONS = {*_INPUT_OPTIONS, "correction", "weights", "n_threads"}


@dataclass
class Report:
    """What a task produces. A further analysis appends to `summary` and adds to `writers`."""

    coordinates: Iterable[str]
    summary: str
    #: By the destination of the option that names the file.
    writers: dict[str, Writer] = field(default_factory=dict)


def run_fit(args: Namespace, format: str) -> Report:
    method = METHODS[args.method or DEFAULT_METHOD]
    if format == "ordination" and method.function != "classical":
        problem = t"'ordination' requires the eigenvalues of {ApiName('method', 'classical')}"
        raise ParameterError("format", problem)
    inputs = Inputs(args)
    summary = inputs.format_summary()
    variables = Variables(args, inputs)  # These errors should precede a long fit.
    plot_options = _get_plot_options(args, inputs)
    options = get_given(args, *COMMON_OPTIONS, *method.fit_options) | _get_runtime_options(args)
    if params := dict(args.metric_params or ()) | get_given(args, "tree"):
        options["metric_params"] = params
    if args.weights:
        options["weights"] = inputs.get_numeric_column("weights")
    if method.ordinal:
        options["ordinal"] = True
    has_tests = args.permanova is not None or args.permdisp is not None
    data = _share_distances(inputs.table, options) if has_tests else inputs.table
    fit = partial(getattr(mds, method.function), **options | variables.get_fit_options())
    result = _fit_subjects(fit, args, inputs) if method.has_subjects else fit(data)

    spectrum = result._get_spectrum()
    coordinates = format_coordinates(result.coordinates, result.labels, format=format, **spectrum)
    report = Report(coordinates, summary + variables.summary + repr(result))
    draw, is_3d = partial(result.plot, **plot_options), len(args.axes or ()) == 3
    report.writers |= {
        "save": result.save,
        "plot": make_image_writer(draw, is_3d=is_3d, is_wide=method.has_subjects),
        "grid": make_image_writer(partial(result.plot_axis_grid, **plot_options), is_grid=True),
    }
    if args.subject_weights:
        report.writers["subject_weights"] = result.write_subject_weights
    if args.stress_curve:
        _add_stress_curve(report, inputs.table, options)
    if args.compare or args.pairs or args.shepard:
        _add_pairs(report, args, result, inputs.table)
    if args.scree:
        _add_scree(report, args, result, data, options)
    if has_tests:
        tests = variables.run_tests(data, _get_runtime_options(args))
        report.summary += format_tests(tests)
        report.writers["tests"] = make_tests_writer(tests)
    return report


def run_projection(args: Namespace, format: str) -> Report:
    if format == "ordination":
        raise ParameterError("format", t"must be csv or tsv with {ApiName('model')}")
    model = mds.load(args.model)
    if isinstance(model, mds.IndscalEmbedding):
        raise ParameterError("model", "is an INDSCAL model, which cannot project new samples")
    inputs = Inputs(args, model._schema.metric)
    coordinates = model.transform(inputs.table, **_get_runtime_options(args))
    title = f"Projected {pluralize(len(coordinates), 'new sample')} onto this embedding:"
    text = format_coordinates(coordinates, inputs.table.labels, format=format)
    return Report(text, f"{inputs.format_summary()}{title}\n{model}")


def _share_distances(table: mds.Table, options: dict[str, Any]) -> DistanceMatrix:
    """Return input that the fit and the tests accept, and that computes its distances once."""
    names = options.keys() & _INPUT_OPTIONS
    distances = check_input(table, **{name: options[name] for name in names})
    distances.keeps_cache = True
    return distances


def _fit_subjects(fit: Callable[..., Any], args: Namespace, inputs: Inputs) -> Any:
    try:
        return fit(inputs.read_subjects())
    except MDSError as error:
        if error.item is not None:
            error.path, error.item = (args.input, *args.other_inputs)[error.item], None
        raise


def _add_stress_curve(report: Report, table: mds.Table, options: dict[str, Any]) -> None:
    """The curve extends to the number of components of the fit, if that is above 6."""
    options = {"n_components": 0} | options
    max_components = max(options.pop("n_components"), _STRESS_CURVE_LENGTH)
    curve = mds.compute_stress_curve(table, max_components, **options)
    report.summary += f"\n\n{curve}"
    report.writers["stress_curve"] = make_image_writer(curve.plot)


def _add_pairs(report: Report, args: Namespace, result: Any, table: mds.Table) -> None:
    # A file gets all pairs by default, and the summary and the plot get a sample.
    limit = {"max_pairs": args.max_pairs} if args.pairs else get_given(args, "max_pairs")
    pairs = result.pairs(table, **limit)
    report.summary += f"\n\n{pairs}" if args.compare else f"\n{pairs.format_summary()}"
    report.writers |= {"pairs": pairs.write, "shepard": make_image_writer(pairs.plot)}


def _add_scree(
    report: Report, args: Namespace, result: Any, data: object, options: dict[str, Any]
) -> None:
    options = {name: options[name] for name in _SPECTRUM_OPTIONS & options.keys()}
    is_partial = args.landmarks or result.partition  # The spectrum is that of another matrix.
    eigenvalues = None if is_partial else mds.spectrum(data, **options)
    report.writers["scree"] = make_image_writer(partial(result.plot_scree, eigenvalues))


def _get_plot_options(args: Namespace, inputs: Inputs) -> dict[str, Any]:
    options = get_given(args, *PLOT_OPTIONS)
    if args.color:
        options |= {"color": inputs.get_column("color"), "color_title": args.color}
    if args.markers:
        options |= {"markers": inputs.get_column("markers"), "marker_title": args.markers}
    if args.arrows:
        options["arrows"] = inputs.read_arrows()
    return options


def _get_runtime_options(args: Namespace) -> dict[str, Any]:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return {"n_threads": args.n_threads, "progress": is_terminal and not args.quiet}
