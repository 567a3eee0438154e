"""The compiled half of mds. This facade is all that the Python code imports."""

from _cymds._classical import (
    BatchWorker,
    CenteredOperator,
    ClassicalSolution,
    CorrectionSolver,
    DenseResidual,
    DistanceBatchWorker,
    GramOperator,
    GramProblem,
    ResidualOperator,
    TilePasses,
    WarningFlag,
    apply_sign_convention,
    make_subspace_problem,
    negate_entries,
    scale_eigenvectors,
    solve_batch,
)
from _cymds._linalg import (
    CallbackOperator,
    DenseMatrix,
    Eigenpairs,
    Eigenproblem,
    LinearOperator,
    LowRankApproximation,
    Solver,
    Tolerance,
    eigsh,
    eigvalsh,
)
from _cymds._pca import (
    AugmentedRows,
    CallbackPoints,
    PointBatchWorker,
    PointReduction,
    ScatterOperator,
    ScatterProblem,
    project_points,
)
from _cymds._reductions import (
    ASYMMETRY_RTOL,
    CallbackScanner,
    DistanceScanner,
    DistanceSummary,
    Region,
    SparseInnerProducts,
    ValidationFailure,
    ValidationStatus,
    apply_loadings,
    find_block_asymmetry,
    is_negative_beyond_rounding,
    multiply_block,
    summarize_distances,
    to_array,
    to_condensed,
)
from _cymds._runtime import (
    INSTRUCTION_SET,
    SUPPORTED_INSTRUCTION_SETS,
    CallbackCosts,
    OperatorCosts,
    ThreadPool,
)
from _cymds._sources import (
    SUPPORTED_DTYPES,
    ArraySource,
    CachedSource,
    CallbackSource,
    DenseMetricSource,
    ExpandedMetricSource,
    GenotypeSource,
    IncompleteMetricSource,
    MetricKernel,
    Source,
    SparseMetricSource,
    estimate_sparse_distance_ns,
    has_large_integers,
)
from _cymds._statistics import (
    align_embeddings,
    compute_median_distances,
    compute_quadratic_forms,
    enumerate_codes,
    orthonormalize_rows,
    shuffle_codes,
    sum_by_group,
    sum_within_groups,
)
from _cymds._stress import (
    EuclideanGeometry,
    FixedScaleGeometry,
    Geometry,
    HyperbolicGeometry,
    IndscalGeometry,
    MetricStress,
    OrdinalStress,
    SphericalGeometry,
    Stress,
    fill_missing_distances,
    minimize_stress,
    project_by_stress,
)
from _cymds._text import LabelIndex, parse_cells, parse_lines, split_block, split_line
from _cymds.blas_threads import guard_blas_memory, limit_blas_threads
from _cymds.limits import fits_in_memory, get_available_memory, get_default_n_threads
