"""Exact, fast multidimensional scaling: from distances between samples to coordinates."""

from importlib import import_module

# Loaded from deep inside other imports, SciPy takes a quarter longer (benchmarks: test_import).
import scipy.linalg as _

import _cymds as _  # noqa: F401, F811  # A broken build raises here, not in the first call.

# Each module is imported on first access to one of its names. `__init__.pyi` has the same names.
_EXPORTS = {
    "_exceptions": [
        *("CorruptArchiveError", "InsufficientMemoryError", "InvalidDistancesError", "LabelError"),
        *("InvalidFeaturesError", "MDSError", "MDSWarning", "ParameterError", "ParameterTypeError"),
        "ParseError",
    ],
    "_classical.align": ["align"],
    "_classical.api": ["classical"],
    "_classical.batch": ["classical_batch"],
    "_classical.gram": ["double_center", "spectrum"],
    "_estimators.classical": ["ClassicalMDS"],
    "_estimators.stress": ["MDS"],
    "_io.read": ["read", "read_metadata"],
    "_results.arrows": ["Arrows"],
    "_results.batch": ["Alignment", "BatchEmbedding", "BatchItem"],
    "_results.classical": ["ClassicalEmbedding"],
    "_results.indscal": ["IndscalEmbedding"],
    "_results.load": ["load"],
    "_results.pairs": ["Pairs"],
    "_results.partition": ["VariancePartition"],
    "_results.permutation_tests": ["PairwisePermanova", "Permanova", "Permdisp"],
    "_results.stress": ["StressEmbedding"],
    "_results.stress_curve": ["StressCurve"],
    "_results.variables": ["VariableFit"],
    "_stats.pairwise": ["run_pairwise_permanova"],
    "_stats.permanova": ["run_permanova"],
    "_stats.permdisp": ["run_permdisp"],
    "_stress.api": ["smacof"],
    "_stress.curve": ["compute_stress_curve"],
    "_stress.indscal": ["fit_indscal"],
    "_table": ["Metadata", "Table"],
    "_validation.similarity": ["from_similarity"],
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

# The estimators need an extra, so they are not in `__all__` and `dir`, whose users load every name.
__all__ = sorted(_MODULES.keys() - {"ClassicalMDS", "MDS"})


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'mds' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"mds.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
