"""The ordination format of QIIME and scikit-bio."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from mds._exceptions import ParameterError
from mds._io.formats.delimited import format_rows
from mds._typing import Float64Array, Labels

_INVALID_LABEL = re.compile(r"[\t\r\n]|\A\Z")


def format_ordination(
    coordinates: Float64Array, labels: Labels, eigenvalues: Float64Array, proportions: Float64Array
) -> Iterator[str]:
    """Labels are verbatim, because programs read this format and spreadsheets do not."""
    n_samples, n_components = coordinates.shape
    texts = list(map(str, labels or range(n_samples)))
    for text in filter(_INVALID_LABEL.search, texts):
        problem = f"'ordination' cannot hold the label {text!r}"
        hint = "Labels must be non-empty, without tabs or line breaks. Write CSV instead."
        raise ParameterError("format", problem, hint=hint)
    sections = [
        f"{title}\t{n_components}\n" + "\t".join(map(str, values.tolist())) + "\n\n"
        for title, values in (("Eigvals", eigenvalues), ("Proportion explained", proportions))
    ]
    return chain(
        sections,
        [f"Species\t0\t0\n\nSite\t{n_samples}\t{n_components}\n"],
        format_rows([np.array(texts, object), *coordinates.T], "\t"),
        ["\nBiplot\t0\t0\n\nSite constraints\t0\t0\n"],
    )
