"""The role of each column of a table, from its name and the type of its cells."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mds._exceptions import ParameterError, ParseError
from mds._io.options import ReadOptions
from mds._io.selection import find_columns

#: The names that programs give to a column of row numbers.
INDEX_NAME = re.compile(r"(?i)|#|unnamed: 0|index|rownames?|\.\.\.1|__index_level_0__")
#: The names of a column that must identify each row.
KEY_NAME = re.compile(r"(?i)#? ?(id|name|(sample|feature|otu|row)[ _.-]?(id|name)?)")
_ENTITY = (
    "sample|feature|otu|row|site|plot|quadrat|transect|station|subject|patient|participant"
    "|individual|specimen|animal|id"
)
_IDENTIFIER_NAME = re.compile(
    rf"(?i:#? ?(label|accession|barcode|[fi]id|(.+[ _.-])?(id|name)s?"
    rf"|({_ENTITY})([ _.-]?(ids?|names?|no\.?|nr\.?|num|number|code|#))?))|.*[a-z]I[Dd]"
)
#: Beyond this many, numeric columns that `columns` leaves out are not kept as metadata.
_MAX_UNSELECTED_COUNT = 1000


class ColumnRoles(NamedTuple):
    """The fields of `FileLayout` with these names."""

    label_columns: list[int]
    value_columns: list[int]
    text_columns: list[int]
    categorical_features: list[int]


def is_identifier_name(name: str) -> bool:
    return len(name) <= 100 and _IDENTIFIER_NAME.fullmatch(name) is not None


def assign_column_roles(
    names: Sequence[str],
    is_text: Sequence[bool | None],
    options: ReadOptions,
    *,
    has_header: bool = True,
    is_identifier: Callable[[str], bool] = is_identifier_name,
) -> ColumnRoles:
    """Divide the columns into features, metadata and label candidates.

    `is_text` is None for a column without a name or any content, which is ignored.
    """
    positions = [index for index, flag in enumerate(is_text) if flag is not None]
    excluded = set(find_columns("exclude", options.exclude or (), names))
    selected = None if options.columns is None else find_columns("columns", options.columns, names)
    identifiers = [index for index in positions if is_identifier(names[index])]
    if options.row_labels is False:
        identifiers = [index for index in identifiers if index]
    if options.label_column is not None:
        labels = find_columns("label_column", [options.label_column], names)[:1]
    elif options.row_labels is not None:
        labels = [0] * options.row_labels
    else:
        labels = _find_label_candidates(names, is_text, identifiers, has_header)
        unavailable = excluded.union(selected or ())
        labels = [index for index in labels if index not in unavailable]
    annotations = {index for index in positions if is_text[index]}.union(identifiers, labels)
    if has_header and options.row_labels is not False and INDEX_NAME.fullmatch(names[0]):
        annotations.add(0)
    if selected is None:
        selected = [index for index in positions if index not in annotations]
    elif not set(labels).isdisjoint(selected):
        raise ParameterError("columns", "includes the label column")
    if not (features := [index for index in selected if index not in excluded]):
        raise ParseError("the table has no numeric feature column")
    others = set(positions).union(labels).difference(features)
    if len(others - annotations) > _MAX_UNSELECTED_COUNT:
        others &= annotations
    categorical = [] if options.columns else [index for index in positions if is_text[index]]
    categorical = sorted(set(categorical).difference(identifiers, excluded, features))
    return ColumnRoles(labels, features, sorted(others), categorical)


def _find_label_candidates(
    names: Sequence[str], is_text: Sequence[bool | None], identifiers: list[int], has_header: bool
) -> list[int]:
    candidates = identifiers
    if is_text[0]:
        candidates = [0, *identifiers]
    elif has_header and INDEX_NAME.fullmatch(names[0]):
        # Row numbers are the last choice, after the column that was first before they were added.
        candidates = [*identifiers, *[1] * any(is_text[1:2]), 0]
    return list(dict.fromkeys(candidates))
