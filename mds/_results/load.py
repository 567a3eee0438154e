"""`mds.load`."""

from collections.abc import Callable

from mds._exceptions import ParameterTypeError
from mds._io.archive import read_archive
from mds._io.errors import add_path_context
from mds._results.classical import ClassicalEmbedding
from mds._results.indscal import IndscalEmbedding
from mds._results.stress import StressEmbedding
from mds._typing import FilePath

type _Result = ClassicalEmbedding | StressEmbedding | IndscalEmbedding

_RESULT_CLASSES: dict[str, type[_Result]] = {
    "classical": ClassicalEmbedding,
    "metric": StressEmbedding,
    "ordinal": StressEmbedding,
    "indscal": IndscalEmbedding,
}


def load(path: FilePath, *, metric: Callable[..., float] | None = None) -> _Result:
    """Load a model that its ``save`` method wrote. Nothing in the file is executed or unpickled.

    Parameters
    ----------
    path : str or path-like
    metric : callable, default=None
        The metric of the fit, if it was a function, which a file cannot store.

    Returns
    -------
    ClassicalEmbedding, StressEmbedding or IndscalEmbedding

    Raises
    ------
    ParseError
        If the file is corrupt, is not a saved model, or has a newer format version.
    ParameterError
        If `metric` is missing for a model that needs it, or given for one that does not.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import mds
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "line.npz")
    ...     mds.classical([[0], [1], [5]], 1, metric="cityblock").save(path)
    ...     model = mds.load(path)
    >>> model.transform([[3]]).round(6)
    array([[1.]])
    """
    if metric is not None and not callable(metric):
        hint = "The file stores the name of any other metric."
        raise ParameterTypeError("metric", "must be a callable", metric, hint=hint)
    with add_path_context(path):
        state = read_archive(path)
        result_class = _RESULT_CLASSES[state.get_choice("method", *_RESULT_CLASSES)]
        return result_class.from_state(state, metric)
