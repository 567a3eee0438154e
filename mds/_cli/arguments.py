"""The options of the command, by group.

To add an option, add it to its group. If its destination is listed in `READ_OPTIONS` or among the
options of a method, it reaches the library under that name. `rules.py` says which options combine.
"""

import json
import re
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

from mds._cli.methods import METHODS

#: Passed to `mds.read`.
READ_OPTIONS = (
    *("layout", "kind", "header", "row_labels", "label_column", "columns", "exclude", "transpose"),
    *("missing", "cutoff", "symmetrize", "diagonal", "column"),
    *("encoding", "delimiter", "decimal", "sheet"),
)
#: Passed to the ``plot`` method of the result.
PLOT_OPTIONS = ("axes", "labels", "ellipses", "max_arrows", "size_by_stress")
#: Options that name a file.
INPUT_FILES = ("input", "metadata", "arrows", "model", "tree")
IMAGE_FILES = ("plot", "grid", "scree", "shepard", "stress_curve")
OUTPUT_FILES = ("output", "pairs", "tests", "subject_weights", *IMAGE_FILES, "save")

# An option that is not given is None, so that the library's default applies.
_FLAG: dict[str, Any] = {"action": "store_true", "default": None}
_BOOLEAN: dict[str, Any] = {"action": BooleanOptionalAction}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"mds: error: {message} (see mds --help)\n")


class _VersionAction(Action):
    """Reads the package metadata only on request, because that is slow."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import PackageNotFoundError, version

        try:
            print(f"mds {version('cymds')}")
        except PackageNotFoundError:
            print("mds (not installed)")
        parser.exit()


@cache
def get_parser() -> _Parser:
    parser = _Parser(
        prog="mds",
        usage="mds INPUT [INPUT ...] [options]",
        description="Embed samples by multidimensional scaling. The coordinates are written to "
        "standard output as CSV, and a summary to standard error.",
        epilog="example: mds cities.csv -k 2 -o coords.csv --pairs pairs.csv --plot plot.png",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("input", metavar="INPUT", help="distances, or features with --metric; - is standard input")
    subjects = "further subjects, for --method indscal"
    add("other_inputs", metavar="INPUT", nargs="*", default=[], help=subjects)
    add("-q", "--quiet", help="print no summary and no progress bar", **_FLAG)
    add("--version", action=_VersionAction, nargs=0, help="print the version and exit")
    _add_method_group(parser)
    _add_statistics_group(parser)
    _add_output_group(parser)
    _add_plot_group(parser)
    _add_input_groups(parser)
    return parser


def get_given(args: Namespace, *names: str) -> dict[str, Any]:
    """Return those of the options `names` that are on the command line."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def get_flag(destination: str) -> str | None:
    """Return the longest flag of an option, other than its negation."""
    flags = (a.option_strings for a in get_parser()._actions if a.dest == destination)
    return max((f for f in next(flags, ()) if not f.startswith("--no-")), key=len, default=None)


def _add_method_group(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("method").add_argument
    add("--method", choices=list(METHODS), help="classical scaling (default), or minimal stress")
    add(
        "-k",
        dest="n_components",
        type=_parse_number,
        metavar="K",
        help="number of components (2), or a proportion to explain, such as 0.9",
    )
    add("--metric", metavar="NAME", help="INPUT holds features; compute distances with this metric")
    add(
        "--metric-param",
        dest="metric_params",
        type=_parse_setting,
        action="append",
        metavar="KEY=VALUE",
        help="a parameter of the metric, such as p=3",
    )
    add("--tree", metavar="FILE", help="the Newick tree for a UniFrac metric")
    add(
        "--preprocess",
        choices=["relative", "standardize"],
        help="divide each row by its sum, or scale each column to unit variance",
    )
    add("--similarity", choices=["gower", "linear"], help="convert INPUT from similarities")
    add("--maximum", type=float, metavar="VALUE", help="top of the scale, for --similarity linear")
    add("--squared", help="INPUT holds squared distances", **_FLAG)
    add("--total", choices=["trace", "positive", "absolute"], help="denominator of proportions")
    add("--correction", choices=["lingoes", "cailliez", "sqrt"], help="for negative eigenvalues")
    add("--compute-min-eigenvalue", help="report the exact lowest eigenvalue, not a bound", **_FLAG)
    add("--weights", metavar="COLUMN", help="weight the samples by this metadata column")
    add("--landmarks", type=int, metavar="N", help="approximate the embedding from N samples")
    add("--n-init", type=int, metavar="N", help="minimize stress from N initializations")
    add("--max-iter", type=int, metavar="N", help="at most N iterations for each (1000)")
    add(
        "--geometry", choices=["euclidean", "spherical", "hyperbolic"], help="space of a stress fit"
    )
    add("--curvature", type=float, metavar="VALUE", help="its curvature (default: fitted)")
    add("--seed", dest="random_state", type=int, metavar="N", help="random seed (0)")
    add("--threads", dest="n_threads", type=int, metavar="N", help="use at most N threads")
    add("--model", metavar="FILE", help="project INPUT onto an embedding from --save")


def _add_statistics_group(parser: ArgumentParser) -> None:
    title = 'statistics (a formula has metadata columns, such as "site + ph + C(batch)")'
    add = parser.add_argument_group(title).add_argument
    add("--permanova", metavar="FORMULA", help="test these terms")
    add("--by", choices=["terms", "margin"], help="adjust for earlier terms (default), or for all")
    add(
        "--permdisp",
        nargs="?",
        const=True,
        metavar="COLUMN",
        help="test the dispersion of these groups (each factor of --permanova)",
    )
    add("--center", choices=["median", "centroid"], help="of a group, for --permdisp (median)")
    add("--strata", metavar="COLUMN", help="permute only within these groups")
    add("--permutations", type=int, metavar="N", help="number of permutations (999)")
    add("--tests", metavar="FILE", help="write the tests as a table: *.csv or *.tsv")
    add("--covariates", metavar="FORMULA", help="adjust the embedding and --permanova for these")
    add("--constraints", metavar="FORMULA", help="embed only what these terms explain (db-RDA)")
    add("--drop-incomplete", help="omit samples with a missing value in these columns", **_FLAG)


def _add_output_group(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="FILE", help="coordinates: *.csv, *.tsv or *ordination.txt")
    add("--format", choices=["csv", "tsv", "ordination"], help="format of the coordinates")
    add("--compare", help="list original and fitted distances in the summary", **_FLAG)
    add("--pairs", metavar="FILE", help="write them for every pair: *.csv or *.tsv")
    add("--max-pairs", type=int, metavar="N", help="use a random sample of N pairs")
    add("--subject-weights", metavar="FILE", help="the weights of INDSCAL: *.csv or *.tsv")
    add("--save", metavar="FILE", help="the model: *.npz")


def _add_plot_group(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("plots (*.png, *.svg, *.pdf)").add_argument
    add("--plot", metavar="FILE", help="the embedding")
    add("--grid", metavar="FILE", help="each pair of the first four components, or of --axes")
    add("--axes", type=_parse_integers, metavar="I,J", help="components to draw (1,2); 3 for 3-D")
    add("--labels", help="label the samples (default: up to 50 samples)", **_BOOLEAN)
    add("--color", metavar="COLUMN", help="color the samples by this metadata column")
    add("--markers", metavar="COLUMN", help="a marker shape per value of this metadata column")
    add(
        "--ellipses",
        type=float,
        nargs="?",
        const=0.95,
        metavar="LEVEL",
        help="an ellipse per color group, at this level (0.95)",
    )
    add("--arrows", metavar="FILE", help="biplot arrows for the numeric columns of this table")
    add("--max-arrows", type=int, metavar="N", help="draw the N longest arrows (10)")
    add("--scree", metavar="FILE", help="the eigenvalues")
    add("--size-by-stress", help="show the stress of each sample as its marker area", **_FLAG)
    add("--stress-curve", metavar="FILE", help="the stress for 1 to 6 components")
    add("--shepard", metavar="FILE", help="original against fitted distances")


def _add_input_groups(parser: ArgumentParser) -> None:
    column: dict[str, Any] = {"type": _parse_selector, "metavar": "COLUMN"}
    columns: dict[str, Any] = {"type": _parse_selectors, "action": "extend", "metavar": "A,B"}
    add = parser.add_argument_group("input (a column is a name or a 0-based position)").add_argument
    add("--metadata", metavar="FILE", help="a table that describes the samples, by label")
    add("--kind", choices=["distances", "similarities", "features"], help="what INPUT holds")
    add("--transpose", help="whether INPUT has one column per sample", **_BOOLEAN)
    add("--label-column", help="the column of a table that holds the labels", **column)
    add("--columns", help="the feature columns to keep", **columns)
    add("--exclude", help="the feature columns to drop", **columns)
    add("--column", help="the column of a pair list that holds the values", **column)
    add("--symmetrize", help="average the two directions of each pair", **_FLAG)
    add("--missing", choices=["error", "nan"], help="raise an error (default), or keep as NaN")
    add("--cutoff", type=float, metavar="VALUE", help="the value of missing and unlisted pairs")

    add = parser.add_argument_group("syntax, where INPUT is ambiguous").add_argument
    add("--layout", choices=["matrix", "phylip", "pairs"])
    add("--header", help="whether the first row holds names", **_BOOLEAN)
    add("--row-labels", help="whether the first column holds labels", **_BOOLEAN)
    add("--diagonal", help="whether a triangle includes its diagonal", **_BOOLEAN)
    add("--delimiter", type=lambda text: text.replace("\\t", "\t"), metavar="CHARACTER")
    add("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    add("--encoding", metavar="NAME", help="encoding of the text files (UTF-8)")
    add("--sheet", metavar="NAME", help="the worksheet")


def _parse_number(text: str) -> int | float:
    for convert in int, float:
        with suppress(ValueError):
            return convert(text)
    raise ArgumentTypeError(f"expected a number; got {text!r}")


def _parse_integers(text: str) -> list[int]:
    with suppress(ValueError):
        return list(map(int, text.split(",")))
    raise ArgumentTypeError(f"expected integers such as 1,3; got {text!r}")


def _parse_setting(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    if value.lower() in ("true", "false"):
        return key, value.lower() == "true"
    with suppress(ValueError):
        return key, json.loads(value) if value.startswith("[") else float(value)
    raise ArgumentTypeError(f"expected a setting such as p=3 or w=[1,2]; got {text!r}")


def _parse_selector(text: str) -> str | int:
    """Digits are a position, unless they are in double quotes."""
    if match := re.fullmatch(r'"(.*)"', text):
        return match[1]
    return int(text) if text.isdecimal() else text


def _parse_selectors(text: str) -> list[str | int]:
    return [_parse_selector(item.strip()) for item in re.findall(r' *"[^"]*"|[^,]+', text)]
