"""The files that the command writes: all of them or none, and never over an input."""

import errno
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

from mds._cli.arguments import IMAGE_FILES, INPUT_FILES, OUTPUT_FILES, get_given
from mds._exceptions import ApiName, ParameterError
from mds._io.atomic import atomic_write, check_writable
from mds._io.formats.bed import get_companion_paths
from mds._io.formats.plink import get_id_path
from mds._io.overwrite import check_archive_path
from mds._io.writers import get_output_format
from mds._utils.optional import import_optional

type Writer = Callable[[Path], None]

_DPI = 200
_IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
_TABLE_SUFFIXES = ("", ".csv", ".tsv", ".tab", ".txt")


def check_output_paths(args: Namespace) -> dict[str, str]:
    """Return the path of each output option, after all checks that need no fit."""
    paths = get_given(args, *OUTPUT_FILES)
    if paths.get("output") == "-":
        del paths["output"]
    if "output" not in paths and sys.stdout is None:
        raise ParameterError("output", "is required, as standard output is closed")
    for path in args.input, *args.other_inputs:
        _check_distinct(paths, get_given(args, *INPUT_FILES) | {"input": path})
    for name, path in paths.items():
        _check_name(name, path, args.format)
        check_writable(path)
    return paths


def write_files(paths: Mapping[str, str], writers: Mapping[str, Writer]) -> None:
    """Replace the files only after all have been written."""
    with ExitStack() as stack:
        for name, path in paths.items():
            writers[name](stack.enter_context(atomic_write(path)))


def write_standard_output(text: Iterable[str]) -> None:
    try:
        sys.stdout.buffer.writelines(part.encode() for part in text)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python would flush the remainder at exit, and report the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EINVAL:  # How Windows reports a closed pipe.
            raise BrokenPipeError from error
        error.filename = "standard output"
        raise


def make_image_writer(
    draw: Callable[..., object],
    *,
    is_3d: bool = False,
    is_grid: bool = False,
    is_wide: bool = False,
) -> Writer:
    """`draw` takes the keyword `ax`, or `figure` for a grid. Without pyplot, no GUI is loaded."""

    def write_image(path: Path) -> None:
        from matplotlib.figure import Figure

        from mds._plotting.canvas import GRID_FIGURE_SIZE, WIDE_FIGURE_SIZE, create_axes

        if is_grid:
            draw(figure=(figure := Figure(GRID_FIGURE_SIZE)))
        else:
            figure = Figure(WIDE_FIGURE_SIZE if is_wide else None)
            draw(ax=create_axes(is_3d, figure))
        figure.savefig(path, dpi=_DPI)

    return write_image


def _check_name(name: str, path: str, format: str | None) -> None:
    suffix = Path(path).suffix.lower()
    if path == "-":
        raise ParameterError(name, "must name a file", path)
    if name == "output":
        get_output_format(path, format)
    elif name == "save":
        check_archive_path(path, name)
    elif name in IMAGE_FILES:
        import_optional("matplotlib", "plot")
        if suffix not in _IMAGE_SUFFIXES:
            raise ParameterError(name, "must name an image such as *.png or *.pdf", path)
    elif suffix not in _TABLE_SUFFIXES:
        raise ParameterError(name, "must name a *.csv or *.tsv file", path)


def _check_distinct(outputs: dict[str, str], inputs: dict[str, str]) -> None:
    input_paths = (
        *inputs.values(),
        get_id_path(inputs["input"]),
        *get_companion_paths(inputs["input"]),
    )
    sources = [0 if path == "-" else path for path in input_paths]
    for name, path in outputs.items():
        if any(_is_same_file(path, source) for source in sources):
            raise ParameterError(name, f"would overwrite {path!r}, which is an input")
    for (name, path), (other_name, other) in combinations(outputs.items(), 2):
        if _is_same_file(path, other) or os.path.realpath(path) == os.path.realpath(other):
            raise ParameterError(name, t"and {ApiName(other_name)} both name {path!r}")


def _is_same_file(path: str, other: str | int) -> bool:
    """Follows links. `other` may be a file descriptor."""
    return os.path.isfile(path) and os.path.exists(other) and os.path.samefile(path, other)
