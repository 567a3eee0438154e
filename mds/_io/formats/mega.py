"""MEGA distance files: commands, a ``#label`` line per sample, and a triangle of distances."""

import re

from mds._exceptions import ParseError
from mds._io.comments import remove_comments
from mds._io.dialect import MISSING, NUMBER, Dialect
from mds._io.errors import check_lengths, format_cell, make_length_error
from mds._io.labels import check_unique_labels
from mds._io.lines import Batch
from mds._io.options import ReadOptions
from mds._io.source import Source
from mds._io.triangles import Shape, build_pairwise_table, expand_values, get_row_spans
from mds._table import Table
from mds._typing import IndexArray

_COMMAND = re.compile(r"(?m)^[ \t]*+![^;]*+;?")
_FORMAT_COMMAND = re.compile(r"(?i)!format\b([^;]*)")
_SETTING = re.compile(r"\b(\w++)\s*=\s*(\S+)")


def is_mega(source: Source) -> bool:
    return re.match(r"(?i)\s*#mega\s", source.prefix) is not None


def read_mega(source: Source, options: ReadOptions) -> Table:
    text = remove_comments(source.read_text(), has_quotes=False)
    # Commands precede the distances, so most of the text needs no search.
    header_length = text.find(";", text.rfind("!")) + 1 or len(text)
    header = text[:header_length]
    settings = dict(_SETTING.findall(" ".join(_FORMAT_COMMAND.findall(header)).lower()))
    text = _COMMAND.sub(lambda match: "\n" * match[0].count("\n"), header) + text[header_length:]
    if not settings.get("datatype", "distance").startswith("distance"):
        raise ParseError(f"expected DataType=Distance; got {format_cell(settings['datatype'])}")
    missing = MISSING | {"n/c", settings.get("missing", "?")}
    dialect = Dialect(decimal=options.decimal or ".", missing=missing)
    labels: dict[int, str] = {}
    rows: dict[int, str] = {}
    for line, content in enumerate(map(str.strip, text.split("\n")), 1):
        if content.startswith("#") and not rows:
            labels[line] = content[1:].strip()
        elif content and len(labels) > 1:  # Before the labels, version 1 has free text.
            rows[line] = content
    lines = list(rows)
    values, _, widths, _ = dialect.parse_batch(Batch(lines, list(rows.values())), NUMBER)
    names = check_unique_labels(list(labels.values())[1:], list(labels)[1:])  # After "#mega".
    if not rows or settings.get("ntaxa", str(len(names))) != str(len(names)):
        expected = settings.get("ntaxa", "at least 2")[:20]
        raise ParseError(f"expected {expected} labels and their distances; got {len(names)} labels")
    starts, stops = get_row_spans(len(names), _get_shape(settings, widths), diagonal=False)
    lengths = (stops - starts)[stops > starts]
    if len(rows) == len(lengths):  # Otherwise the rows wrap.
        check_lengths(widths == lengths, widths, lengths, lines)
    if len(values) != lengths.sum():
        raise make_length_error(lengths.sum(), len(values), max(rows), "distances in total")
    return build_pairwise_table(expand_values(values, starts, stops), names, options)


def _get_shape(settings: dict[str, str], widths: IndexArray) -> Shape:
    default = "lower" if widths[0] == 1 else "upper"
    if not (name := settings.get("dataformat", default)).startswith(("lower", "upper")):
        raise ParseError(f"expected DataFormat=LowerLeft or UpperRight; got {format_cell(name)}")
    if "dataformat" not in settings and len(widths) == 1 and default == "upper":
        raise ParseError("the distances are on one line, so the file needs a DataFormat setting")
    return "lower" if name.startswith("lower") else "upper"
