"""Corrections that make distances Euclidean."""

import math

from _cymds import CorrectionSolver
from mds._backends.base import ValidatedDistances
from mds._classical.eigenproblem import Correction


def compute_correction(validated: ValidatedDistances, name: str, seed: int) -> Correction:
    """Return the corrected entries: d, d² + 2c or (d + c)²."""
    reader, summary = validated
    exponent = -summary.exponent
    if name == "sqrt":
        transform = summary.get_distance_transform()
        transform["quadratic"], transform["linear"] = 0, 1
        return Correction(transform, exponent // 2)
    solver = CorrectionSolver(reader, summary, seed)
    if name == "cailliez":
        c = solver.find_cailliez_constant()
        transform = summary.get_distance_transform() if c else summary.transform
        if c:
            transform["quadratic"], transform["linear"], transform["constant"] = 1, 2 * c, c * c
        return Correction(transform, exponent, math.ldexp(c, exponent), solver.pass_count)
    c, transform = solver.find_lingoes_constant(), summary.transform
    transform["constant"] = 2 * c
    try:
        constant = math.ldexp(c, 2 * exponent)
    except OverflowError:
        constant = math.inf
    return Correction(transform, exponent, constant, solver.pass_count)
