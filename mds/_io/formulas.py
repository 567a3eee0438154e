"""The apostrophe that prevents a label from being run as a formula or skipped as a comment."""

import re

# A label that already starts with such an apostrophe gets another, so that unescaping is exact.
_NEEDS_ESCAPE = re.compile(r"'*(?:[=@\s]|[-+](?![0-9]+(?:\.[0-9]+)?\Z)|#(?:[ #]|q2:|\Z))")


def escape_formula(label: str) -> str:
    return f"'{label}" if _NEEDS_ESCAPE.match(label) else label


def unescape_labels(labels: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return tuple(map(unescape_formula, labels)) if labels and "'" in "".join(labels) else labels


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_ESCAPE.match(cell) else cell
