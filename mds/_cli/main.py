"""The entry point: parse the options, run a task, write its outputs, and report errors."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from functools import partial

from mds._cli.messages import format_problem
from mds._cli.outputs import check_output_paths, write_files, write_standard_output
from mds._cli.rules import parse_arguments
from mds._cli.tasks import run_fit, run_projection
from mds._io.writers import get_output_format, write_text

_INPUT_ERRORS = (ValueError, TypeError, OSError, MemoryError, ImportError)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = _print_warning
            _run_command(args)
    except BrokenPipeError:  # As with `| head`.
        return 141
    except KeyboardInterrupt:
        return 130
    except _INPUT_ERRORS as error:
        _print_message(f"mds: error: {format_problem(error)}")
        return 1
    return 0


def _run_command(args: Namespace) -> None:
    paths = check_output_paths(args)
    run_task = run_projection if args.model else run_fit
    report = run_task(args, get_output_format(paths.get("output", ""), args.format))
    write_files(paths, report.writers | {"output": partial(write_text, text=report.coordinates)})
    if "output" not in paths:
        write_standard_output(report.coordinates)
    if not args.quiet:
        _print_message("\n" * ("output" not in paths and sys.stdout.isatty()) + report.summary)


def _print_warning(message: Warning | str, *_: object, **__: object) -> None:
    _print_message(f"mds: warning: {format_problem(message)}")


def _print_message(text: str) -> None:
    if sys.stderr is not None:  # Otherwise `print` would write among the coordinates.
        print(text, file=sys.stderr)
