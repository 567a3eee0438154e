"""QIIME 2 artifacts: ZIP archives that hold their data under ``UUID/data/``."""

import re
from dataclasses import replace

from mds._exceptions import ParseError
from mds._io.errors import convert_library_errors, format_names
from mds._io.formats.biom import read_hdf5
from mds._io.formats.delimited import read_delimited
from mds._io.options import ReadOptions
from mds._io.source import Source, check_decompressed_size
from mds._table import Table

_DATA_MEMBER = re.compile(r"[^/]+/data/([^/]+)")
_READERS = {"distance-matrix.tsv": read_delimited, "feature-table.biom": read_hdf5}


def is_artifact(source: Source) -> bool:
    """The first member's name, at offset 30 of a ZIP file, starts with the UUID."""
    return re.match(rb"(?s)PK\x03\x04.{26}[-0-9a-f]{36}/", source.head) is not None


def read_artifact(source: Source, options: ReadOptions) -> Table:
    from zipfile import ZipFile

    stream, size_limit = source.open_container()
    with convert_library_errors("QIIME 2 artifact"):
        archive = ZipFile(stream)
        members = {m[1]: m[0] for m in map(_DATA_MEMBER.fullmatch, archive.namelist()) if m}
        if (name := next((name for name in _READERS if name in members), None)) is None:
            problem = "expected a DistanceMatrix or a FeatureTable artifact"
            raise ParseError(f"{problem}; this one holds {format_names(members) or 'no data'}")
        check_decompressed_size(archive.getinfo(members[name]).file_size, size_limit)
        member = archive.open(members[name])
    with archive, member:
        if name == "distance-matrix.tsv":
            options = replace(
                options,
                layout="matrix",
                kind=None if options.kind == "features" else options.kind,
                header=True,
                row_labels=True,
                delimiter="\t",
                decimal=".",
            )
        return _READERS[name](Source(member, "", "utf-8", size_limit=size_limit), options)
