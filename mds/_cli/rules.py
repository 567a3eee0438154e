"""Which options can be combined."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from mds._cli.arguments import OUTPUT_FILES, get_flag, get_given, get_parser
from mds._cli.methods import COMMON_OPTIONS, DEFAULT_METHOD, METHODS

_TEST_OPTIONS = ("permanova", "permdisp")
_VARIABLE_OPTIONS = (*_TEST_OPTIONS, "covariates", "constraints")
#: Each key requires at least one of its values.
_REQUIREMENTS = {
    **dict.fromkeys(["color", "markers", "axes", "labels"], ("plot", "grid")),
    **dict.fromkeys(["arrows", "ellipses", "size_by_stress"], ("plot", "grid")),
    **dict.fromkeys(["metric_params", "preprocess", "tree"], ("metric",)),
    "curvature": ("geometry",),
    "max_arrows": ("arrows",),
    **dict.fromkeys(["transpose", "label_column", "columns", "exclude"], ("metric", "model")),
    "maximum": ("similarity",),
    "metadata": ("color", "markers", "weights", *_VARIABLE_OPTIONS),
    **dict.fromkeys(["strata", "permutations", "tests"], _TEST_OPTIONS),
    "by": ("permanova",),
    "center": ("permdisp",),
    "drop_incomplete": _VARIABLE_OPTIONS,
}
_FIT_OPTIONS = [*COMMON_OPTIONS, *(name for m in METHODS.values() for name in m.fit_options)]
#: Each key excludes all of its values.
_CONFLICTS = {
    "model": (
        *(*_FIT_OPTIONS, *OUTPUT_FILES[1:], *_VARIABLE_OPTIONS),
        *("method", "tree", "similarity", "compare", "layout"),
    ),
    "metric": ("similarity", "squared", "layout", "symmetrize", "cutoff"),
    "similarity": ("squared",),
    "weights": _TEST_OPTIONS,  # which are unweighted
}


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    """Exit with status 2 for invalid options."""
    args = get_parser().parse_args(argv)
    if args.metric == "precomputed":
        args.metric = None
    for message in _find_violations(args):
        get_parser().error(message)
    return args


def _find_violations(args: Namespace) -> Iterator[str]:
    given = get_given(args, *vars(args))
    if args.permdisp is True and args.permanova is None:
        yield "--permdisp requires a column or --permanova"
    has_subjects = METHODS[args.method or DEFAULT_METHOD].has_subjects
    if args.other_inputs and not has_subjects:
        yield f"a second INPUT, {args.other_inputs[0]!r}, requires --method indscal"
    if has_subjects and not args.other_inputs:
        yield f"--method {args.method} requires one INPUT per subject, and at least two"
    if len({args.input, *args.other_inputs}) <= len(args.other_inputs):
        yield "an INPUT is given more than once"
    for name, value in given.items():
        # An unset shell variable must not count as an omitted option. A header can be empty.
        if value == "" and name not in ("label_column", "column"):
            yield f"{get_flag(name) or 'INPUT'} must not be empty"
        for other in filter(given.__contains__, _CONFLICTS.get(name, ())):
            yield f"{get_flag(other)} cannot be used with {get_flag(name)}"
        if (others := _REQUIREMENTS.get(name)) and given.keys().isdisjoint(others):
            yield f"{get_flag(name)} requires {' or '.join(str(get_flag(o)) for o in others)}"
        methods = [key for key, m in METHODS.items() if name in m.fit_options + m.other_options]
        if methods and (args.method or DEFAULT_METHOD) not in methods:
            yield f"{get_flag(name)} requires --method {' or '.join(methods)}"
