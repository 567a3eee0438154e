"""The input table, and the metadata of its samples."""

from argparse import Namespace
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

import mds
from mds._cli.arguments import READ_OPTIONS, get_given
from mds._exceptions import ApiName, ParameterError
from mds._io.errors import format_cell, format_names
from mds._metrics.metric import FittedMetric
from mds._metrics.preprocessing import RelativeAbundance
from mds._table import Metadata, Table
from mds._typing import Array, IndexArray
from mds._utils.condensed import to_square
from mds._utils.genotypes import PackedGenotypes
from mds._utils.text import pluralize
from mds._validation.labels import align_by_label


class Inputs:
    """Reads INPUT at once, and the other files on first use."""

    def __init__(self, args: Namespace, metric: FittedMetric | None = None) -> None:
        """`metric` is that of a model."""
        self._args = args
        self._spec = (metric or FittedMetric(args.metric or "")).spec
        self.table = _read_table(args.input, args, self._spec.allows_missing)

    def read_subjects(self) -> dict[str, Table]:
        """Return all INPUT tables by file name without its suffix, or by path if those collide."""
        paths = [self._args.input, *self._args.other_inputs]
        tables = [_read_table(path, self._args, self._spec.allows_missing) for path in paths[1:]]
        names = [Path(path).stem for path in paths]
        is_unique = len(set(names)) == len(names)
        return dict(zip(names if is_unique else paths, [self.table, *tables], strict=True))

    def get_column(self, parameter: str) -> Array:
        """Return the metadata column that the option `parameter` names, in the order of `table`."""
        name = getattr(self._args, parameter)
        if self._metadata is not None and name in self._metadata:
            return np.asarray(self._metadata[name])[self._align_metadata(self._metadata)]
        if self.table.metadata is not None and name in self.table.metadata:
            return np.asarray(self.table.metadata[name])
        names = [*(self._metadata or ()), *(self.table.metadata or ())]
        hint = (
            t"The columns are {format_names(names)}." if names else t"Pass {ApiName('metadata')}."
        )
        raise ParameterError(parameter, "must name a metadata column", name, hint=hint)

    def get_numeric_column(self, parameter: str) -> Array:
        if (values := self.get_column(parameter)).dtype == object:
            name = getattr(self._args, parameter)
            raise ParameterError(parameter, "must name a numeric column", name)
        return values

    def get_metadata(self) -> Metadata:
        """Return all metadata columns, in the order of `table`."""
        own = self.table.metadata
        columns = {name: np.asarray(own[name]) for name in own} if own else {}
        if (metadata := self._metadata) is not None:
            rows = self._align_metadata(metadata)
            columns |= {name: np.asarray(metadata[name])[rows] for name in metadata}
        if not columns:
            raise ParameterError("metadata", "is required, and must have a column besides labels")
        return Metadata(columns, self.table.labels)

    def select_samples(self, indices: IndexArray) -> None:
        table, values = self.table, self.table.values
        labels = table.labels and tuple(table.labels[index] for index in indices)
        if not self._args.metric:
            self.table = Table(to_square(values)[np.ix_(indices, indices)], labels, kind=table.kind)
            return
        rows = (
            values.take_samples(indices) if isinstance(values, PackedGenotypes) else values[indices]
        )
        if (metadata := table.metadata) is not None:
            columns = {name: np.asarray(metadata[name])[indices] for name in metadata}
            metadata = Metadata(
                columns, labels, metadata.label_column, variables=metadata.variables
            )
        self.table = replace(table, values=rows, labels=labels, metadata=metadata)

    def read_arrows(self) -> Table:
        if self._args.arrows == self._args.input and self._args.metric:
            if self._args.preprocess != "relative":
                return self.table
            with np.errstate(all="ignore"):  # The fit validates the rows.
                return replace(self.table, values=RelativeAbundance().apply(self.table.values))
        options = get_given(self._args, "encoding", "decimal")
        return mds.read(self._args.arrows, layout="table", **options)

    def format_summary(self) -> str:
        """Return how a table was read, as lines that end in a newline; nothing for a matrix."""
        if (metadata := self.table.metadata) is None:
            return ""
        n_samples, n_features = self.table.values.shape
        variables = metadata.variables if self._spec.input_type == "mixed" else ()
        n_features += len(variables)
        if metadata.label_column is not None:
            name = metadata.label_column
            labels = f"labels from {f'column {format_cell(name)}' if name else 'the first column'}"
        else:
            labels = "labels from the file's sample IDs" if metadata.labels else "no labels"
        size = f"{pluralize(n_samples, 'sample')} and {pluralize(n_features, 'feature')}"
        names = [name for name in metadata if name not in variables]
        unused = f"Metadata, not features: {format_names(names)}\n" if names else ""
        return f"Read {size}, with {labels}\n{unused}"

    def _align_metadata(self, metadata: Metadata) -> IndexArray | slice:
        if self.table.labels is None:
            raise ParameterError("metadata", t"requires labels in {ApiName('data')}")
        indexer = align_by_label(metadata.labels, self.table.labels, "metadata", allow_extra=True)
        return slice(None) if indexer is None else indexer

    @cached_property
    def _metadata(self) -> Metadata | None:
        if self._args.metadata is None:
            return None
        options = get_given(self._args, "encoding", "decimal")
        return mds.read_metadata(self._args.metadata, **options)


def _read_table(path: str, args: Namespace, allows_missing: bool) -> Table:
    options = get_given(args, *READ_OPTIONS)
    if allows_missing:
        options.setdefault("missing", "nan")
    if args.metric or args.model:
        options["layout"] = "table"
    if args.similarity:
        options.setdefault("kind", "similarities")
    table = mds.read(path, **options)
    if table.kind == "features" and not (args.metric or args.model):
        hint = t"Choose one, such as {ApiName('metric', 'braycurtis')}."
        raise ParameterError(
            "metric", t"is required, as {ApiName('data')} holds features", hint=hint
        )
    if args.similarity:
        distances = mds.from_similarity(table, args.similarity, maximum=args.maximum)
        return Table(np.asarray(distances), table.labels, kind="distances")
    return table
