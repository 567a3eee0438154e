"""User text in a figure: drawn literally, and valid in every output format."""

import re
from typing import Any

#: Text properties under which `$` and `\` are ordinary characters.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_MAX_LABEL_LENGTH = 40
# Control characters, surrogates and non-characters have no glyph, and most are invalid in XML.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def format_short_text(value: object) -> str:
    """Format a label as one line, shortened in the middle if it is too long."""
    text = _sanitize_line(str(value))
    half = _MAX_LABEL_LENGTH // 2
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: half - 1]}…{text[-half:]}"


def format_title(value: object) -> str:
    """Format a title, which keeps its length and its line breaks."""
    return "\n".join(map(_sanitize_line, str(value).splitlines()))


def _sanitize_line(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", " ".join(text.split()))
