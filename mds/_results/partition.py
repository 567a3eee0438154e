"""The partition of the total variance in a fit with covariates or constraints."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from mds._results.base import format_percent
from mds._utils.text import format_list

if TYPE_CHECKING:
    from mds._io.archive import ModelState


class VariancePartition(NamedTuple):
    """The parts of the trace of the Gram matrix.

    Attributes
    ----------
    covariates, constraints, residual : float
        Proportions that sum to 1. That of the constraints is adjusted for the covariates.
    df : tuple of int
        The degrees of freedom of the three parts.
    covariate_terms, constraint_terms : tuple of str
        The name and the type of each term.
    """

    covariates: float
    constraints: float
    residual: float
    df: tuple[int, ...]
    covariate_terms: tuple[str, ...]
    constraint_terms: tuple[str, ...]

    def format_lines(self) -> list[str]:
        names = "Covariates", "Constraints", "Residual"
        terms = self.covariate_terms, self.constraint_terms, ()
        return [
            f"{name}: {format_percent(proportion)} of the trace, df {df:,}"
            + f", from {format_list(part_terms)}" * bool(part_terms)
            for name, proportion, df, part_terms in zip(
                names, self[:3], self.df, terms, strict=True
            )
            if part_terms or name == "Residual"
        ]

    def write_state(self, state: ModelState) -> None:
        state.header.update(
            covariate_terms=self.covariate_terms, constraint_terms=self.constraint_terms
        )
        state.arrays.update(partition=np.array(self[:3]), partition_df=np.array(self.df, np.int64))

    @classmethod
    def read_state(cls, state: ModelState) -> Self | None:
        if "partition" not in state.arrays:
            return None
        covariates, constraints, residual = state.get_floats("partition", 3).tolist()
        return cls(
            covariates,
            constraints,
            residual,
            tuple(state.get_array("partition_df", 3, kinds="i").tolist()),
            tuple(map(str, state.get_field("covariate_terms", list))),
            tuple(map(str, state.get_field("constraint_terms", list))),
        )
