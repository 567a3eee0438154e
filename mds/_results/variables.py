"""`fit_variables` and its result."""

from dataclasses import dataclass

import numpy as np

from _cymds import limit_blas_threads
from mds._analysis.biplot import compute_arrows
from mds._analysis.permutations import is_constant_within
from mds._analysis.variable_fit import VariableFitter
from mds._exceptions import ParameterError
from mds._results.arrows import Arrows
from mds._results.base import Summary
from mds._results.tabular import Columns, TabularResult, describe_permutations
from mds._table import Table
from mds._typing import Float64Array, Labels, RandomState
from mds._utils.text import get_component_names, pluralize
from mds._validation.design import Design, check_not_constant
from mds._validation.permutations import check_permutations


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class VariableFit(TabularResult):
    """The result of ``fit_variables``.

    Attributes
    ----------
    variables, variable_types : tuple of str
        The name of each variable, and ``"factor"`` or ``"numeric"``.
    r_squared : ndarray of shape (p,)
        For a numeric variable, that of its regression on the components. For a factor, the
        proportion of the embedding's sum of squares that lies between its levels.
    pvalue : ndarray of shape (p,)
        Not adjusted for the number of variables.
    arrows : Arrows
        One row per numeric variable.
    centroids : Table
        One row per level of each factor, labeled ``(variable, level)``, for ``plot(centroids=)``.
    permutations : int
        The requested number. A variable with fewer distinct permutations uses all of them.
    stratified : bool
    """

    variables: tuple[str, ...]
    variable_types: tuple[str, ...]
    r_squared: Float64Array
    pvalue: Float64Array
    arrows: Arrows
    centroids: Table
    permutations: int
    stratified: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        for table in self.arrows, self.centroids:
            np.asarray(table).setflags(write=False)

    def _summarize(self) -> Summary:
        components = pluralize(self.arrows.values.shape[1], "component")
        permutations = describe_permutations(self.permutations, stratified=self.stratified)
        return self._make_summary(f"Variables fitted to {components}, {permutations}")

    def _get_columns(self) -> Columns:
        return {
            "variable": self.variables,
            "type": self.variable_types,
            "r_squared": self.r_squared,
            "pvalue": self.pvalue,
        }


def fit_variables(
    coordinates: Float64Array,
    labels: Labels,
    weights: Float64Array | None,
    table: object,
    permutations: object,
    strata: object,
    random_state: RandomState,
) -> VariableFit:
    n, k = coordinates.shape
    design = Design(table, "table", n, labels)
    variables = [check_not_constant(design.get_variable(each), "table") for each in design.names]
    design.warn_if_group_codes(variables[0])
    options = check_permutations(permutations, strata, random_state, n, labels)
    with limit_blas_threads(1):
        fitter = VariableFitter(coordinates, weights)
        if not (rank := fitter.projector.shape[1]):
            raise ParameterError("table", "cannot be fitted, because all samples coincide")
        for variable in variables:
            if (rank + 1 if variable.is_numeric else len(variable.levels)) >= n:
                problem = "has a variable that leaves no residual degrees of freedom"
                raise ParameterError("table", problem, variable.name)
            if options.strata is not None and is_constant_within(variable.codes, options.strata):
                problem = "makes a variable untestable: it is constant within each stratum"
                raise ParameterError("strata", problem, variable.name)
        r_squared, pvalues = fitter.run_tests(variables, options)

    numeric = [variable for variable in variables if variable.is_numeric]
    factors = [variable for variable in variables if not variable.is_numeric]
    arrows, names = np.empty((0, k)), tuple(get_component_names(k))
    if numeric:
        values = np.transpose([np.asarray(each.levels)[each.codes] for each in numeric])
        arrows = compute_arrows(values, coordinates, weights)
    centroids = np.vstack([np.empty((0, k)), *map(fitter.compute_centroids, factors)])
    levels = tuple((factor.name, level) for factor in factors for level in factor.levels)
    return VariableFit(
        variables=design.names,
        variable_types=tuple(variable.kind for variable in variables),
        r_squared=r_squared,
        pvalue=pvalues,
        arrows=Arrows(arrows, tuple(variable.name for variable in numeric), names),
        centroids=Table(centroids, levels, names),
        permutations=options.count,
        stratified=options.strata is not None,
    )
