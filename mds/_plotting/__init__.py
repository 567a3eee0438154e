"""Figures drawn with matplotlib from arrays and records."""

from mds._utils.optional import import_optional

import_optional("matplotlib", "plot")
