"""The options that use metadata as explanatory variables: tests, covariates and constraints."""

from argparse import Namespace
from functools import partial
from math import nan
from typing import Any

import numpy as np

import mds
from mds._cli.arguments import get_given
from mds._cli.inputs import Inputs
from mds._cli.outputs import Writer
from mds._exceptions import ApiName, ParameterError
from mds._io.writers import write_columns
from mds._table import Metadata
from mds._utils.text import format_label, format_list, pluralize
from mds._validation.design import Design
from mds._validation.formula import Terms, check_terms, find_formula_columns

type Test = tuple[str, mds.Permanova | mds.Permdisp]

_FORMULA_OPTIONS = ("permanova", "covariates", "constraints")
_TABLE_HEADER = (
    *("test", "term", "type", "df", "sum_of_squares", "r_squared"),
    *("statistic", "pvalue", "permutations"),
)


class Variables:
    """The validated variables. With ``--drop-incomplete``, this removes samples from `inputs`."""

    def __init__(self, args: Namespace, inputs: Inputs) -> None:
        self._args, self.summary = args, ""
        self.terms: dict[str, Terms] = {}
        formulas = get_given(args, *_FORMULA_OPTIONS)
        factors = [name for name in ("strata", "permdisp") if isinstance(getattr(args, name), str)]
        if not (formulas or factors):
            return
        columns = {getattr(args, name): inputs.get_column(name) for name in factors}
        metadata = inputs.get_metadata()
        design = _make_design(metadata)
        for parameter, text in formulas.items():
            for formula in _split_list(text, design):
                names = find_formula_columns(design, formula, parameter)
                columns |= {name: np.asarray(metadata[name]) for name in names}
        self._remove_incomplete(inputs, Metadata(columns, inputs.table.labels))

        self._metadata = inputs.get_metadata()
        design = _make_design(self._metadata)
        for parameter, text in formulas.items():
            parts = (check_terms(design, each, parameter) for each in _split_list(text, design))
            self.terms[parameter] = Terms(term for part in parts for term in part)
        self._groups = self._select_groups()

    def get_fit_options(self) -> dict[str, Terms]:
        return {name: terms for name, terms in self.terms.items() if name != "permanova"}

    def run_tests(self, distances: object, runtime: dict[str, Any]) -> list[Test]:
        args, tests = self._args, list[Test]()
        options = get_given(args, "permutations", "random_state") | runtime
        if args.strata is not None:
            options["strata"] = self._metadata[args.strata]
        if terms := self.terms.get("permanova"):
            adjustment: dict[str, Any] = {"covariates": self.terms.get("covariates")}
            adjustment |= get_given(args, "by")
            tests.append(("", mds.run_permanova(distances, terms, **adjustment, **options)))
        options |= get_given(args, "center")
        tests += [
            (name, mds.run_permdisp(distances, groups, **options))
            for name, groups in self._groups.items()
        ]
        return tests

    def _select_groups(self) -> dict[str, object]:
        """Without a column, ``--permdisp`` tests each factor of ``--permanova``."""
        if (name := self._args.permdisp) is None:
            return {}
        if isinstance(name, str):
            return {name: self._metadata[name]}
        factors = [term.variables[0] for term in self.terms["permanova"] if term.kind == "factor"]
        if not factors:
            raise ParameterError(
                "permdisp", t"needs a column, as {ApiName('permanova')} has no factor"
            )
        return {each.name: [each.levels[code] for code in each.codes] for each in factors}

    def _remove_incomplete(self, inputs: Inputs, used: Metadata) -> None:
        is_missing = {
            name: np.equal(values, None) if values.dtype == object else np.isnan(values)
            for name in used
            for values in [np.asarray(used[name])]
        }
        is_incomplete = np.any(list(is_missing.values()), axis=0)
        if not is_incomplete.any():
            return
        count = pluralize(int(is_incomplete.sum()), "sample")
        names = format_list([repr(name) for name, mask in is_missing.items() if mask.any()])
        if not self._args.drop_incomplete or is_incomplete.all():
            index = int(is_incomplete.argmax())
            raise ParameterError(
                "metadata",
                f"has missing values in {names} for {count}, such as "
                f"{format_label(index, used.labels)}",
                hint="" if is_incomplete.all() else t"{ApiName('drop_incomplete')} omits them.",
                index=index,
            )
        inputs.select_samples(np.flatnonzero(~is_incomplete))
        self.summary = f"Omitted {count} with missing values in {names}\n"


def format_tests(tests: list[Test]) -> str:
    return "".join(f"\n\n{f'{name}: ' * bool(name)}{test}" for name, test in tests)


def make_tests_writer(tests: list[Test]) -> Writer:
    rows: list[tuple[object, ...]] = []
    for name, test in tests:
        if isinstance(test, mds.Permdisp):
            outcome = test.statistic, test.pvalue, test.permutations
            rows.append(("permdisp", name, "factor", test.df, nan, nan, *outcome))
            continue
        for term, kind, *numbers in zip(*test._get_columns().values(), strict=True):
            kind = kind if isinstance(kind, str) else ""
            rows.append(("permanova", term, kind, *numbers, test.permutations))
    table = dict(zip(_TABLE_HEADER, map(np.array, zip(*rows, strict=True)), strict=True))
    return partial(write_columns, columns=table)


def _make_design(metadata: Metadata) -> Design:
    n_samples = len(metadata[metadata.columns[0]])
    return Design(metadata, "metadata", n_samples, metadata.labels)


def _split_list(text: str, design: Design) -> list[str]:
    """A list of columns separated by commas needs no formula parser."""
    names = [name.strip() for name in text.split(",")]
    return names if text not in design and all(name in design for name in names) else [text]
