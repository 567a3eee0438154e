"""From a formula to terms. Formulaic only parses it: no part is evaluated as Python code."""

import re
import warnings
from math import prod
from typing import Any, NamedTuple

import numpy as np

from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._typing import Labels
from mds._utils.optional import import_optional
from mds._utils.text import format_label, format_list
from mds._validation.design import Design, Variable, check_not_constant

MAX_TERM_COUNT, MAX_FORMULA_LENGTH = 50_000, 10_000
_FACTOR_FUNCTIONS = ("C", "factor")
_NUMERIC_FUNCTIONS = {"log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt}
_CALL = re.compile(r"(\w+)\((?:`(.+)`|([\w.]+))\)")


class Term(NamedTuple):
    """One variable, or the interaction of several."""

    variables: tuple[Variable, ...]

    @property
    def name(self) -> str:
        return ":".join(variable.name for variable in self.variables)

    @property
    def variable_names(self) -> frozenset[str]:
        return frozenset(variable.name for variable in self.variables)

    @property
    def kind(self) -> str:
        return ":".join(variable.kind for variable in self.variables)

    @property
    def description(self) -> str:
        return f"{self.name} ({self.kind})"


class Terms(tuple[Term, ...]):
    """A validated design, in the order of the samples. Accepted wherever a design is."""


def check_terms(design: Design, formula: object = None, parameter: str = "formula") -> Terms:
    """Return the terms of `formula`, main effects first, or one term per column if it is None."""
    if formula is None:
        terms = Terms(Term((design.get_variable(name),)) for name in design.names)
        design.warn_if_group_codes(terms[0].variables[0])
        return terms
    if not isinstance(formula, str):
        raise ParameterTypeError(parameter, "must be a string", formula)
    if formula in design:
        return Terms([Term((design.get_variable(formula),))])
    expressions = _parse_formula(formula, design.names, parameter)
    distinct = dict.fromkeys(expression for term in expressions for expression in term)
    variables = {each: _evaluate_expression(each, design, parameter) for each in distinct}
    return Terms(Term(tuple(variables[expression] for expression in term)) for term in expressions)


def check_design(
    data: object, parameter: str, n_samples: int, labels: Labels, formula: object = None
) -> Terms:
    """Return the terms of a parameter such as `design`, in which no variable may be constant."""
    if not isinstance(data, Terms):
        data = check_terms(Design(data, parameter, n_samples, labels), formula)
    for term in data:
        for variable in term.variables:
            check_not_constant(variable, parameter)
    return data


def find_formula_columns(design: Design, formula: str, parameter: str) -> list[str]:
    """Return the names of the columns that `formula` uses, without validating their values."""
    if formula in design:
        return [formula]
    terms = _parse_formula(formula, design.names, parameter)
    return [_split_expression(each, design, parameter)[1] for term in terms for each in term]


def _parse_formula(formula: str, names: tuple[str, ...], parameter: str) -> list[list[str]]:
    """Return the expressions of each term."""
    if len(formula) > MAX_FORMULA_LENGTH:
        raise ParameterError(parameter, f"exceeds the limit of {MAX_FORMULA_LENGTH:,} characters")
    formulaic = import_optional("formulaic", "formula")
    parser = formulaic.parser.DefaultFormulaParser()
    context = {"__formulaic_variables_available__": list(names)}
    try:
        # Python warns about some of the expressions that Formulaic passes to `ast.parse`.
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            tree = parser.get_ast(formula, context=context)
            is_too_large = _bound_term_count(tree, len(names)) > MAX_TERM_COUNT
            parsed = None if is_too_large else formulaic.Formula.from_spec(formula, context=context)
    except Exception as error:  # Formulaic raises built-in types for some malformed formulas.
        is_syntax_error = isinstance(error, formulaic.errors.FormulaicError | SyntaxError)
        reason = str(error).partition("\n")[0].rstrip(".") if is_syntax_error else "invalid syntax"
        raise ParameterError(parameter, f"cannot be parsed ({reason})", formula) from None
    if is_too_large:
        problem = f"expands to more than {MAX_TERM_COUNT:,} terms, counting repetitions"
        raise ParameterError(parameter, problem, formula)
    if not isinstance(parsed, formulaic.SimpleFormula):
        problem = "must be one right-hand side, such as 'site + ph', without '~' or '|'"
        raise ParameterError(parameter, problem, formula)
    terms = [[factor.expr for factor in term.factors] for term in parsed]
    if terms[:1] != [["1"]]:
        raise ParameterError(parameter, "cannot remove the intercept", formula)
    # A column name with a hyphen would otherwise be read as the removal of a term.
    unquoted = re.sub("`[^`]*`", "", formula)
    for name in names:
        if "-" in name and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", unquoted):
            raise ParameterError(parameter, f"must quote the column {name!r} as `{name}`", formula)
    if len(terms) == 1:
        raise ParameterError(parameter, "has no terms", formula)
    return terms[1:]


def _bound_term_count(tree: Any, column_count: int) -> int:
    """Return a bound on the terms of a syntax tree, whose expansion may take exponential time."""
    formulaic = import_optional("formulaic", "formula")
    operator_type = formulaic.parser.types.ASTNode
    nodes, counts = [tree], dict[int, int]()
    for node in nodes:  # A long sum is too deep for recursion.
        nodes += node.args if isinstance(node, operator_type) else ()
    for node in reversed(nodes):
        if not isinstance(node, operator_type):
            continue
        operands = [counts.get(id(operand), 1) for operand in node.args]
        match node.operator.symbol:
            case ".":
                count = column_count
            case "*" | ":":
                count = prod(operands) + sum(operands) * (node.operator.symbol == "*")
            case "**" | "^":
                exponent = str(node.args[1])
                count = max(operands[0], 2) ** (
                    min(int(exponent), 64) if exponent.isdecimal() else 64
                )
            case _:
                count = sum(operands)
        counts[id(node)] = min(count, MAX_TERM_COUNT + 1)
    return max(counts.values(), default=1)


def _split_expression(expression: str, design: Design, parameter: str) -> tuple[str, str]:
    """Return the name of the function, which may be empty, and that of the column."""
    if expression in design:
        return "", expression
    call = _CALL.fullmatch(expression)
    function, name = (call[1], call[2] or call[3]) if call else ("", expression)
    if name not in design or function not in (*_FACTOR_FUNCTIONS, *_NUMERIC_FUNCTIONS):
        raise ParameterError(
            parameter,
            t"may contain only columns of {ApiName(design.parameter)}, and C, log, log2, log10 "
            t"or sqrt of a column",
            expression,
            hint=f"The columns are {format_list(list(map(repr, design.names)), 10)}. Enclose a "
            "name with spaces or punctuation in backticks.",
        )
    return function, name


def _evaluate_expression(expression: str, design: Design, parameter: str) -> Variable:
    function, name = _split_expression(expression, design, parameter)
    variable = design.get_variable(name, function in _FACTOR_FUNCTIONS)._replace(name=expression)
    if function not in _NUMERIC_FUNCTIONS:
        return variable
    if not variable.is_numeric:
        raise ParameterError(parameter, f"applies {function} to the factor {name!r}")
    with np.errstate(all="ignore"):
        levels = _NUMERIC_FUNCTIONS[function](np.asarray(variable.levels))
    if not (is_finite := np.isfinite(levels)[variable.codes]).all():
        index = int(is_finite.argmin())
        problem = f"has {expression}, which is undefined for sample "
        raise ParameterError(parameter, problem + format_label(index, design.labels), index=index)
    return variable._replace(levels=levels)
