"""Selection of features by name or position."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mds._exceptions import ParameterError
from mds._io.errors import format_names
from mds._io.formulas import unescape_formula
from mds._io.labels import Names, normalize_label
from mds._io.options import ReadOptions, Selector
from mds._table import Metadata, Table
from mds._typing import DenseOrSparse


def find_columns(parameter: str, selectors: Iterable[Selector], names: Sequence[str]) -> list[int]:
    """Return the positions of `selectors` in `names`, in order and without repetitions."""
    positions = defaultdict(list)
    if selectors := list(selectors):
        for index, name in enumerate(names):
            positions[normalize_label(unescape_formula(name))].append(index)
    found = []
    for selector in selectors:
        if isinstance(selector, int):
            if not 0 <= selector < len(names):
                problem = f"must be a position from 0 to {len(names) - 1}"
                raise ParameterError(parameter, problem, selector)
            found.append(selector)
        elif matches := positions.get(normalize_label(selector)):
            found += matches
        else:
            hint = f"The names are {format_names(names)}." if any(names) else "There is no header."
            raise ParameterError(parameter, "must name a column of the file", selector, hint=hint)
    return list(dict.fromkeys(found))


def select_features(names: Sequence[str], options: ReadOptions) -> list[int] | None:
    """Return the positions that `columns` and `exclude` keep, or None if neither is given."""
    if options.columns is None and not options.exclude:
        return None
    kept: Iterable[int] = range(len(names))
    if options.columns is not None:
        kept = find_columns("columns", options.columns, names)
    excluded = set(find_columns("exclude", options.exclude or (), names))
    if not (positions := [index for index in kept if index not in excluded]):
        raise ParameterError("exclude" if excluded else "columns", "leaves no feature")
    return positions


def build_feature_table(
    values: DenseOrSparse,
    labels: Names | None,
    names: Names | None,
    options: ReadOptions,
    metadata: Metadata | None = None,
) -> Table:
    """Return the table of a binary format, in which every column is a feature."""
    if (positions := select_features(names or [""] * values.shape[1], options)) is not None:
        values, names = values[:, positions], names and tuple(names[index] for index in positions)
    return Table(values, labels, names, kind="features", metadata=metadata or Metadata({}, labels))
