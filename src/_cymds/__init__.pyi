from collections.abc import Callable
from enum import IntEnum
from typing import Any, Protocol, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from _cymds.blas_threads import guard_blas_memory as guard_blas_memory
from _cymds.blas_threads import limit_blas_threads as limit_blas_threads
from _cymds.limits import fits_in_memory as fits_in_memory
from _cymds.limits import get_available_memory as get_available_memory
from _cymds.limits import get_default_n_threads as get_default_n_threads

type _Array = NDArray[Any]
type _Codes = NDArray[np.int32]
type _Floats = NDArray[np.float64]
type _Indices = NDArray[np.intp]

# Structs, which Python sees as dicts, and callback protocols. They exist only in this stub.

class ElementTransform(TypedDict):
    quadratic: float
    linear: float
    constant: float
    needs_conversion: bool
    take_sqrt: bool
    scale: float
    floor: float

class Entry(TypedDict):
    i: int
    j: int
    magnitude: float

#: The products with the upper and the lower triangle, the minimum, the maximum, and the requested
#: entries. The second and the last are None if only one triangle is stored.
type ScanOutput = tuple[_Floats, _Floats | None, float, float, _Floats | None]

class BandCallbacks(Protocol):
    def concatenate(self, function: Callable[..., _Floats], request: dict[str, _Floats]) -> _Floats:
        """Concatenate ``function(band, request)`` over all bands of rows."""
    def sum(
        self, function: Callable[..., _Floats], request: dict[str, _Floats], weights: _Floats | None
    ) -> _Floats:
        """Sum ``function(band, request, weights of the band)`` over all bands of rows."""

# _runtime

INSTRUCTION_SET: str
SUPPORTED_INSTRUCTION_SETS: list[str]

class ThreadPool:
    size: int
    progress: Callable[[int, int, int], None] | None
    def __init__(
        self,
        size: int,
        progress: Callable[[int, int, int], None] | None = None,
        parent: ThreadPool | None = None,
        parent_partition: int = 0,
    ) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def begin_stage(self, total: int) -> None: ...
    def advance(self, partition_index: int, amount: int) -> int: ...

class OperatorCosts: ...

class CallbackCosts(OperatorCosts):
    def __init__(
        self, block_size: int, vector_ns: float = 0, dense_costs: OperatorCosts | None = None
    ) -> None: ...

# _sources

SUPPORTED_DTYPES: frozenset[np.dtype[Any]]

class Source:
    n_rows: int
    n_columns: int
    squared: bool
    two_sided: bool
    diagonal_offset: int
    distance_ns: float
    def read_entries(self, i: _Indices, j: _Indices, squared: bool) -> _Floats: ...

class ArraySource(Source):
    def __init__(
        self,
        data: _Array | list[_Array],
        n: int,
        squared: bool = False,
        stacked: bool = False,
        n_columns: int = -1,
    ) -> None: ...

class CachedSource(Source):
    def __init__(self, inner: Source) -> None: ...

class CallbackSource(Source):
    def __init__(
        self,
        compute_block: Callable[[slice, slice], _Array],
        distance_ns: float,
        n: int,
        n_columns: int = -1,
        squared: bool = False,
    ) -> None: ...

class MetricKernel:
    is_additive: bool
    is_expandable: bool
    def __init__(
        self, row_transform: str, term: str, finalizer: str, yields_squares: bool = False
    ) -> None: ...
    def estimate_distance_ns(self, n_features: int) -> float: ...

class DenseMetricSource(Source):
    def __init__(
        self, kernel: MetricKernel, table: _Array, others: DenseMetricSource | None = None
    ) -> None: ...
    def pack(self) -> Self: ...

class GenotypeSource(DenseMetricSource): ...

class IncompleteMetricSource(DenseMetricSource):
    def __init__(
        self,
        kernel: MetricKernel,
        table: _Array,
        others: DenseMetricSource | None = None,
        categorical_count: int = 0,
    ) -> None: ...

class ExpandedMetricSource(DenseMetricSource):
    def __init__(self, kernel: MetricKernel, table: _Array) -> None: ...

def estimate_sparse_distance_ns(densities: _Floats) -> float: ...
def has_large_integers(array: _Array) -> bool: ...

class SparseMetricSource(Source):
    def __init__(
        self, kernel: MetricKernel, table: csr_array, others: csr_array | None = None
    ) -> None: ...
    def has_little_cancellation(self) -> bool: ...

# _reductions

ASYMMETRY_RTOL: float

class Region(IntEnum):
    UPPER = 1
    LOWER = 2
    OFF_DIAGONAL = 3
    WHOLE = 4

class ValidationStatus(IntEnum):
    VALID = 0
    NOT_FINITE = 1
    NONZERO_DIAGONAL = 2
    NEGATIVE = 3
    ASYMMETRIC = 4

class ValidationFailure(Exception):
    status: ValidationStatus
    entry: tuple[int, int]
    def __init__(self, status: ValidationStatus, entry: tuple[int, int] = ...) -> None: ...

class DistanceScanner: ...

class CallbackScanner(DistanceScanner):
    def __init__(
        self,
        n: int,
        squared: bool,
        scan: Callable[[ElementTransform, _Floats, _Indices, _Indices], ScanOutput],
        read_entries: Callable[[_Indices, _Indices], _Floats],
        find_asymmetry: Callable[[ElementTransform, float, Entry], Entry] | None = None,
    ) -> None: ...

class DistanceSummary:
    n: int
    transform: ElementTransform
    exponent: int
    squared: bool
    symmetrize: bool
    pass_count: int
    maximum: float
    def get_distance_transform(self) -> ElementTransform: ...

class SparseInnerProducts:
    def __init__(self, table: csr_array, pool: ThreadPool) -> None: ...
    def multiply(self, x: _Floats) -> _Floats: ...

def summarize_distances(
    scanner: DistanceScanner, probe_count: int = 2, seed: int = 0
) -> DistanceSummary: ...
def is_negative_beyond_rounding(minimum: float, sample: _Floats, squared: bool) -> bool: ...
def multiply_block(
    source: Source,
    region: int,
    transform: ElementTransform,
    squared: bool,
    x_rows: _Floats,
    x_columns: _Floats,
) -> tuple[_Floats, _Floats, float, float]: ...
def find_block_asymmetry(
    source: Source,
    transposed: Source,
    transform: ElementTransform,
    median_distance: float,
    worst: Entry,
) -> Entry: ...
def to_array(source: Source, pool: ThreadPool) -> _Floats: ...
def to_condensed(source: Source, summary: DistanceSummary, pool: ThreadPool) -> _Floats: ...
def apply_loadings(
    source: Source,
    pool: ThreadPool,
    transform: ElementTransform,
    loadings: _Floats,
    diagonal: _Floats | None = None,
    tolerance: float = 0,
) -> tuple[_Floats, float]: ...

# _linalg

class Solver(IntEnum):
    AUTO = 0
    SYEVR = 1
    LANCZOS = 2
    BISECTION = 3

class LinearOperator:
    size: int
    def multiply(self, x: _Floats) -> _Floats: ...

class CallbackOperator(LinearOperator):
    def __init__(
        self, size: int, matmat: Callable[[_Floats], _Floats], constraints: _Floats | None = None
    ) -> None: ...

class DenseMatrix:
    def __init__(self, size: int, out: _Floats | None = None) -> None: ...

class Tolerance:
    def __init__(self, term_count: int, background_norm: float = 0) -> None: ...

class Eigenpairs:
    eigenvalues: _Floats
    eigenvectors: _Floats
    lowest: float
    zero_threshold: float
    solver_name: str

class LowRankApproximation:
    def __init__(self, factor: _Floats, shift: float = 0, block_size: int = 2) -> None: ...

class Eigenproblem[T: LinearOperator]:
    @property
    def operator(self) -> T: ...
    dense: DenseMatrix | None
    def __init__(
        self,
        operator: T,
        dense: DenseMatrix | None = None,
        costs: OperatorCosts | None = None,
        tolerance: Tolerance | None = None,
        pool: ThreadPool | None = None,
        solver: Solver = ...,
        seed: int = 0,
        approximation: LowRankApproximation | None = None,
    ) -> None: ...
    def restrict[U: LinearOperator](
        self, operator: U, dense: DenseMatrix | None
    ) -> Eigenproblem[U]: ...
    def is_iterative(self, k: int) -> bool: ...

def eigsh(problem: Eigenproblem[LinearOperator], k: int) -> Eigenpairs: ...
def eigvalsh(problem: Eigenproblem[LinearOperator]) -> _Floats: ...

# _classical

class WarningFlag(IntEnum):
    ZERO_COMPONENTS = 1
    TIED_EIGENVALUES = 2
    NEGATIVE_DOMINATES = 4
    OUT_OF_RANGE = 8
    FAILED = 16

class CenteredOperator(LinearOperator):
    n_samples: int
    trace: float
    exponent: int
    def is_out_of_range(self, value: float) -> bool: ...
    def convert_units(self, values: _Floats) -> None: ...

class ClassicalSolution:
    coordinates: _Floats
    eigenvalues: _Floats
    explained: _Floats
    min_eigenvalue: float
    warning_flags: int
    residuals: tuple[float, ...]
    solver: str
    pass_count: int

class GramOperator(CenteredOperator):
    pass_count: int
    def compute_loadings(self, pairs: Eigenpairs, solution: ClassicalSolution) -> _Floats: ...

class TilePasses:
    source: Source | None
    pool: ThreadPool
    def __init__(self, source: Source | None, pool: ThreadPool) -> None: ...
    def make_scanner(self) -> DistanceScanner:
        """Return the passes that validation needs."""
    def make_operator(self, transform: ElementTransform, symmetrize: bool) -> LinearOperator:
        """Return the matrix of transformed distances, with a zero diagonal and no constant."""
    def make_costs(self, symmetrize: bool) -> OperatorCosts:
        """Return the costs of that operator."""
    def make_approximation(self, transform: ElementTransform) -> LowRankApproximation | None:
        """Return a preconditioner for the unweighted Gram matrix, if there is no `source`."""
    def count_probes(self, n: int, k: int, solver: Solver) -> int:
        """Return the vector count of the validation pass: the ones, and start vectors."""

class GramProblem(Eigenproblem[GramOperator]):
    def __init__(
        self,
        reader: TilePasses,
        summary: DistanceSummary,
        weights: _Floats | None = None,
        solver: Solver = ...,
        seed: int = 0,
        out: _Floats | None = None,
        transform: ElementTransform | None = None,
        exponent: int = 0,
    ) -> None: ...
    def write_both_triangles(self) -> None: ...

class CorrectionSolver:
    pass_count: int
    def __init__(self, reader: TilePasses, summary: DistanceSummary, seed: int) -> None: ...
    def find_lingoes_constant(self) -> float: ...
    def find_cailliez_constant(self) -> float: ...

def negate_entries(transform: ElementTransform) -> ElementTransform: ...

class ResidualOperator(CenteredOperator):
    def __init__(self, gram: CenteredOperator, basis: _Floats, total: float) -> None: ...

class DenseResidual(DenseMatrix):
    def __init__(self, gram: DenseMatrix, basis: _Floats, update: _Floats) -> None: ...

def make_subspace_problem(
    gram: CenteredOperator, basis: _Floats, matrix: _Floats, total: float
) -> Eigenproblem[CenteredOperator]: ...

class BatchWorker: ...

class DistanceBatchWorker(BatchWorker):
    def __init__(self, reader: TilePasses, k: int) -> None: ...

def scale_eigenvectors(
    operator: CenteredOperator, pairs: Eigenpairs, total: float = 0, lowest: float = ...
) -> ClassicalSolution: ...
def apply_sign_convention(coordinates: _Floats) -> None: ...
def solve_batch(
    pool: ThreadPool,
    workers: list[BatchWorker],
    stop_on_error: bool,
    coordinates: _Floats,
    eigenvalues: _Floats,
    explained: _Floats,
    warning_flags: NDArray[np.uint8],
) -> None: ...

# _pca

class AugmentedRows:
    n_features: int
    def __init__(
        self,
        table: _Array | csr_array,
        centers: bool,
        normalizes: bool,
        origin: _Floats,
        pool: ThreadPool,
    ) -> None: ...
    def compute_moments(self, x: _Floats, degree: int) -> _Floats: ...
    def evaluate_forms(self, forms: _Floats) -> _Floats: ...

class PointReduction:
    def __init__(self, table: _Array, pool: ThreadPool) -> None: ...

class CallbackPoints(PointReduction):
    def __init__(
        self, callbacks: BandCallbacks, n_samples: int, pivot_rows: _Array, pool: ThreadPool
    ) -> None: ...

class ScatterOperator(CenteredOperator):
    def compute_projection(
        self, pairs: Eigenpairs, solution: ClassicalSolution
    ) -> tuple[_Floats, _Floats, _Floats]: ...

class ScatterProblem(Eigenproblem[ScatterOperator]):
    def __init__(
        self, points: PointReduction, weights: _Floats | None, solver: Solver, seed: int
    ) -> None: ...
    def validate(self, k: int) -> None: ...

class PointBatchWorker(BatchWorker):
    def __init__(self, points: PointReduction) -> None: ...

def project_points(
    table: _Array, pool: ThreadPool, origin: _Floats, components: _Floats
) -> _Floats: ...

# _statistics

def shuffle_codes(
    codes: _Codes,
    order: _Indices,
    starts: _Indices,
    seed: int,
    first_index: int,
    out: _Codes,
    pool: ThreadPool,
) -> None: ...
def enumerate_codes(codes: _Codes, order: _Indices, starts: _Indices, out: _Codes) -> None: ...
def sum_by_group(codes: _Codes, groups: _Codes, values: _Floats) -> _Floats: ...
def orthonormalize_rows(rows: _Floats) -> tuple[_Floats, _Indices]: ...
def compute_median_distances(points: _Floats) -> _Floats: ...
def align_embeddings(
    stack: _Floats, reference: _Floats, scale: bool
) -> tuple[_Floats, _Floats]: ...
def compute_quadratic_forms(
    source: Source, pool: ThreadPool, transform: ElementTransform, symmetrize: bool, x: _Floats
) -> _Floats: ...
def sum_within_groups(
    source: Source,
    pool: ThreadPool,
    transform: ElementTransform,
    symmetrize: bool,
    samples: _Indices,
    codes: _Codes,
    weights: _Floats,
) -> _Floats: ...

# _stress

class Stress:
    n: int
    norm: float
    unit: float
    rms_distance: float

class MetricStress(Stress):
    def __init__(
        self, source: Source, summary: DistanceSummary, weights: _Floats | None, pool: ThreadPool
    ) -> None: ...

class OrdinalStress(MetricStress):
    normalizes_variance: bool
    disparity_norm: float
    def get_disparity_table(self) -> tuple[_Floats, float]: ...

class Geometry:
    def __init__(self, stress: Stress, n_components: int) -> None: ...
    def sum_residuals(self, points: _Floats, extras: _Floats) -> _Floats: ...

class EuclideanGeometry(Geometry): ...
class FixedScaleGeometry(Geometry): ...

class SphericalGeometry(Geometry):
    def __init__(self, stress: Stress, n_components: int, fits_curvature: bool) -> None: ...

class HyperbolicGeometry(Geometry):
    def __init__(self, stress: Stress, n_components: int, fits_curvature: bool) -> None: ...

class IndscalGeometry(Geometry):
    def __init__(self, subjects: list[Stress], n_components: int) -> None: ...
    def evaluate_subjects(self, points: _Floats, extras: _Floats) -> _Floats: ...

def minimize_stress(
    geometry: Geometry, points: _Floats, extras: ArrayLike, max_iter: int, tol: float
) -> tuple[_Floats, _Floats, float, int, bool]: ...
def project_by_stress(
    make_geometry: Callable[[Stress], Geometry],
    points: _Floats,
    extras: _Floats,
    lower: _Floats,
    upper: _Floats,
    expansion: float,
    pool: ThreadPool,
) -> _Floats: ...
def fill_missing_distances(graph: _Floats, origins: _Indices, pool: ThreadPool) -> _Floats: ...

# _text

type _Unparsed = list[tuple[int, int, str]]

class LabelIndex:
    @property
    def labels(self) -> list[str]: ...

def split_block(block: str) -> tuple[list[str], list[int], bool]: ...
def split_line(line: str, delimiter: str, max_count: int = -1) -> list[str]: ...
def parse_cells(
    cells: list[str], decimal: str, missing: frozenset[str], values: _Floats
) -> _Unparsed: ...
def parse_lines(
    lines: list[str],
    delimiter: str,
    decimal: str,
    missing: frozenset[str],
    roles: bytes,
    label_index: LabelIndex | None,
    values: _Floats,
    counts: NDArray[np.intp],
) -> tuple[int, list[str], _Unparsed]: ...
