"""PLINK's binary genotypes: a .bed file with its .bim and .fam files."""

import os
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from mds._exceptions import ApiName, ParseError, warn
from mds._io.dialect import SKIPPED, TEXT, Dialect
from mds._io.errors import add_path_context
from mds._io.formats.plink import make_labels
from mds._io.labels import Names, check_unique_labels
from mds._io.lines import read_batches
from mds._io.options import ReadOptions
from mds._io.selection import select_features
from mds._io.source import COMPRESSION_SUFFIXES, Source, open_source, remove_compression_suffix
from mds._table import Metadata, Table
from mds._typing import Array
from mds._utils.genotypes import pack_variants
from mds._utils.resources import check_memory
from mds._utils.text import pluralize

_MAGIC, _VARIANT_MAJOR = b"\x6c\x1b", b"\x01"
_FIELD_COUNT = 6
# The bytes that are transposed at a time, which then stay in the L2 cache.
_CHUNK_SIZE = 2**19
_NON_AUTOSOMES = {"X", "Y", "M", "MT"}
_HUMAN_NON_AUTOSOMES, _HUMAN_MAX_CHROMOSOME = {"23", "24", "26"}, 26


def is_bed(source: Source) -> bool:
    return source.head.startswith(_MAGIC)


def get_companion_paths(path: str) -> list[str]:
    """Return the .fam and the .bim file. Each may be compressed, whether or not the .bed is."""
    stem = os.path.splitext(remove_compression_suffix(path))[0]
    return [
        next(filter(os.path.isfile, (name + end for end in ("", *COMPRESSION_SUFFIXES))), name)
        for name in (stem + ".fam", stem + ".bim")
    ]


def read_bed(source: Source, options: ReadOptions) -> Table:
    if source.head[2:3] != _VARIANT_MAJOR:
        raise ParseError("this .bed file is not variant-major. Convert it with plink --make-bed")
    if options.transpose:
        raise ParseError(
            t"a .bed file cannot be read with {ApiName('transpose')}", parameter="transpose"
        )
    paths = get_companion_paths(source.path)
    if missing := [path for path in paths if not os.path.isfile(path)]:
        raise ParseError(
            f"a .bed file needs its .fam and .bim files, but {missing[0]!r} is missing"
        )
    labels, metadata = _read_samples(paths[0], source.encoding)
    chromosomes, names = _read_variants(paths[1], source.encoding)

    indices = select_features(names, options)
    is_kept = np.ones(len(names), bool) if indices is None else np.isin(range(len(names)), indices)
    if options.columns is None:
        is_kept = _exclude_non_autosomes(chromosomes, is_kept)
    kept = np.flatnonzero(is_kept)
    check_memory(len(labels) * len(kept) / 4, "The genotype matrix", "Select fewer variants.")
    chunks = _read_chunks(source, len(labels), is_kept)
    values = pack_variants(chunks, len(labels), len(kept))
    if options.columns is not None and indices is not None and indices != kept.tolist():
        values, kept = values.take_variants(np.searchsorted(kept, indices)), np.array(indices)
    columns = tuple(map(names.__getitem__, kept.tolist()))
    return Table(values, labels, columns, kind="features", metadata=metadata)


def _read_chunks(source: Source, n_samples: int, is_kept: Array) -> Iterator[Array]:
    """Yield the kept variants, each as a row of bytes."""
    width = (n_samples + 3) // 4
    variant_count = 32 * (1 + _CHUNK_SIZE // (32 * width))
    error = ParseError(
        f"the size of the file does not match the {pluralize(n_samples, 'sample')} of its .fam "
        f"file and the {pluralize(len(is_kept), 'variant')} of its .bim file"
    )
    source.read(len(_MAGIC + _VARIANT_MAJOR))
    for start in range(0, len(is_kept), variant_count):
        selection = is_kept[start : start + variant_count]
        if len(content := source.read(len(selection) * width)) < len(selection) * width:
            raise error
        chunk = np.frombuffer(content, np.uint8).reshape(-1, width)
        if n_samples % 4 and (chunk[:, -1] >> 2 * (n_samples % 4)).any():  # padding is zero
            raise error
        yield chunk[selection]
    if source.read(1):
        raise error


def _read_samples(path: str, encoding: str) -> tuple[Names, Metadata]:
    with add_path_context(path):
        lines, (families, ids, sexes, phenotypes) = _read_columns(path, encoding, (0, 1, 4, 5))
        labels = check_unique_labels(make_labels(list(zip(families, ids, strict=True))), lines)
    columns = {
        "FID": families,
        "SEX": [{"1": "male", "2": "female"}.get(sex) for sex in sexes],
        "PHENOTYPE": [None if value in ("-9", "NA") else value for value in phenotypes],
    }
    data = {name: np.array(values, object) for name, values in columns.items()}
    if set(phenotypes) <= {"-9", "NA", "0", "1", "2"}:  # case and control, where 0 is missing
        data["PHENOTYPE"][data["PHENOTYPE"] == "0"] = None
    else:
        with suppress(ValueError):
            data["PHENOTYPE"] = data["PHENOTYPE"].astype(np.float64)
    return labels, Metadata(data, labels, variables=())


def _read_variants(path: str, encoding: str) -> tuple[list[str], list[str]]:
    """Return the chromosome and the name of each variant.

    As in a .raw file, the name ends in the counted allele, so a swapped allele cannot match.
    """
    with add_path_context(path):
        _, (chromosomes, ids, alleles) = _read_columns(path, encoding, (0, 1, 4))
    return chromosomes, list(map("_".join, zip(ids, alleles, strict=True)))


def _read_columns(
    path: str, encoding: str, indices: tuple[int, ...]
) -> tuple[list[int], list[list[str]]]:
    """Return the line numbers, and the columns at the ascending `indices`."""
    roles = b"".join(TEXT if index in indices else SKIPPED for index in range(_FIELD_COUNT))
    lines, cells = list[int](), list[str]()
    with open_source(path, encoding) as source:
        for batch in read_batches(source):
            cells += Dialect().parse_batch(batch, roles, _FIELD_COUNT).cells
            lines += batch.numbers
    if not lines:
        raise ParseError("the file contains no data")
    return lines, [cells[offset :: len(indices)] for offset in range(len(indices))]


def _exclude_non_autosomes(chromosomes: list[str], is_kept: Array) -> Array:
    """Drop the variants that PLINK leaves out of distances, because they depend on sex."""
    codes = {name: name.upper().removeprefix("CHR") for name in set(chromosomes)}
    numbers = [int(code) for code in codes.values() if code.isdecimal() and len(code) < 9]
    is_human = max(numbers, default=0) <= _HUMAN_MAX_CHROMOSOME
    excluded = _NON_AUTOSOMES | (_HUMAN_NON_AUTOSOMES if is_human else set())
    if not (names := sorted(name for name, code in codes.items() if code in excluded)):
        return is_kept
    is_excluded = np.isin(chromosomes, names) & is_kept
    if is_excluded.sum() in (0, is_kept.sum()):
        return is_kept
    warn(
        t"Excluded {pluralize(int(is_excluded.sum()), 'variant')} on chromosome "
        t"{', '.join(names)}, which PLINK treats as non-autosomal. To keep them, list all variants "
        t"in {ApiName('columns')}."
    )
    remaining: Array = is_kept & ~is_excluded
    return remaining
