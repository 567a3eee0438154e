"""Text formatting for messages and summaries."""

from collections.abc import Callable, Sequence
from typing import SupportsIndex

from mds._typing import Labels


def format_table(
    header: Sequence[str], row_count: int, format_row: Callable[[int], Sequence[str]], max_rows: int
) -> str:
    """Format right-aligned columns. Beyond `max_rows`, the middle rows are omitted."""
    rows = [header, *_select_rows(len(header), row_count, format_row, max_rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, cells, widths, strict=True)) for cells in rows)


def format_html_table(
    header: Sequence[str],
    row_count: int,
    format_row: Callable[[int], Sequence[str]],
    max_rows: int,
    *,
    caption: str = "",
) -> str:
    """Format the rows of `format_table` as an HTML table. All text is escaped."""
    from html import escape

    def format_cells(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = _select_rows(len(header), row_count, format_row, max_rows)
    title = caption and f"<caption>{escape(caption)}</caption>"
    body = "".join(format_cells("td", cells) for cells in rows)
    return f"<table>{title}<thead>{format_cells('th', header)}</thead><tbody>{body}</tbody></table>"


def _select_rows(
    column_count: int, row_count: int, format_row: Callable[[int], Sequence[str]], max_rows: int
) -> list[Sequence[str]]:
    if row_count <= max_rows:
        return list(map(format_row, range(row_count)))
    head, tail = range(max_rows // 2), range(row_count - max_rows // 2, row_count)
    return [*map(format_row, head), ["..."] * column_count, *map(format_row, tail)]


def pluralize(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_list(names: Sequence[str], max_count: int = 5) -> str:
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(names[:max_count]) + suffix


def format_label(index: SupportsIndex, labels: Labels) -> str:
    """Format the label at `index`, or the index itself if there are no labels."""
    return str(index) if labels is None else repr(labels[index])


def format_entry(i: int, j: int, row_labels: Labels, column_labels: Labels) -> str:
    return f"entry ({format_label(i, row_labels)}, {format_label(j, column_labels)})"


def get_component_names(n_components: int) -> list[str]:
    return [f"MDS{number}" for number in range(1, n_components + 1)]
