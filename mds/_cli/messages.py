"""Errors and warnings as single lines that name the command's options."""

import shlex

from mds._cli.arguments import get_flag
from mds._exceptions import ApiName, MDSError, MDSWarning

#: Functions, and parameters that have no option of the same meaning.
_EQUIVALENTS = {
    "data": "INPUT",
    "design": "--permanova",
    "groups": "--permdisp",
    "stack": "INPUT",
    "max_components": "the length of --stress-curve",
    "new": "INPUT",
    "S": "INPUT",
    "layout='table'": "--metric",
    "mds.classical": "--method classical",
    "mds.fit_indscal": "--method indscal",
    "mds.from_similarity": "--similarity",
    "mds.smacof": "--method metric",
    "metric='precomputed'": "no --metric",
    "ordinal=True": "--method ordinal",
    "method='gower'": "--similarity gower",
    "method='linear'": "--similarity linear",
}


def format_problem(problem: BaseException | str) -> str:
    if isinstance(problem, MDSError | MDSWarning):
        message = problem.format_message(format_api_name)
    elif isinstance(problem, OSError) and problem.filename:
        message = f"{problem.filename}: {problem.strerror}"
    else:
        message = str(problem) or repr(problem)
    return " ".join(message.splitlines())


def format_api_name(name: ApiName) -> str:
    """Return the command-line spelling of `name`, or its Python spelling if there is none."""
    if equivalent := _EQUIVALENTS.get(str(name)):
        return equivalent
    if (flag := get_flag(name.name)) is None:
        return str(name)
    if name.value is ... or name.value is True:
        return flag
    if isinstance(name.value, dict):
        settings = name.value.items()
        return " ".join(
            f"--tree {v}" if key == "tree" else f"{flag} {key}={v}" for key, v in settings
        )
    if name.value is False:
        return f"--no-{flag.removeprefix('--')}"
    if isinstance(name.value, list):
        return f"{flag} {shlex.quote(','.join(map(_format_selector, name.value)))}"
    return f"{flag} {shlex.quote(str(name.value))}"


def _format_selector(value: object) -> str:
    is_ambiguous = isinstance(value, str) and (value.isdecimal() or "," in value)
    return f'"{value}"' if is_ambiguous else str(value)
