"""The registry of file formats. To add a format, write its module and add a row to `FORMATS`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from mds._io.formats import (
    bed,
    biom,
    clustal,
    delimited,
    excel,
    mega,
    metaphlan,
    mothur,
    nexus,
    npy,
    ordination,
    parquet,
    plink,
    qiime,
)
from mds._io.options import ReadOptions
from mds._io.source import Source
from mds._table import Table
from mds._typing import Array, Float64Array, Labels


@dataclass(frozen=True)
class Format:
    """How a format is recognized, read and written. Operations that it lacks are None."""

    name: str
    #: Endings of the lowercase file name.
    suffixes: tuple[str, ...] = ()
    #: Tests the first bytes of a file for the format's marker.
    matches: Callable[[Source], object] | None = None
    read: Callable[[Source, ReadOptions], Table] | None = None
    #: Converts a container of cells to delimited text, which may be in any text format.
    to_text: Callable[[Source, ReadOptions], Source] | None = None
    format_columns: Callable[[Mapping[str, Array]], Iterator[str]] | None = None
    #: Takes coordinates, labels, eigenvalues and proportions.
    format_ordination: (
        Callable[[Float64Array, Labels, Float64Array, Float64Array], Iterator[str]] | None
    ) = None


#: In order of detection. Input that matches no entry is delimited text.
FORMATS = (
    Format("npy", (".npy",), read=npy.read_npy),
    Format("excel", excel.SUFFIXES, to_text=excel.convert_workbook),
    Format(
        "parquet", (".parquet",), parquet.is_parquet, parquet.read_parquet, parquet.convert_parquet
    ),
    Format("qza", (".qza",), qiime.is_artifact, qiime.read_artifact),
    Format("plink-binary", plink.BINARY_SUFFIXES, read=plink.read_binary_matrix),
    Format("plink-bed", matches=bed.is_bed, read=bed.read_bed),
    Format("biom-hdf5", matches=biom.is_hdf5, read=biom.read_hdf5),
    Format("biom-json", matches=biom.is_json, read=biom.read_json),
    Format("nexus", matches=nexus.is_nexus, read=nexus.read_nexus),
    Format("mega", matches=mega.is_mega, read=mega.read_mega),
    Format("clustal", matches=clustal.is_clustal, read=clustal.read_clustal),
    Format("metaphlan", matches=metaphlan.is_metaphlan, read=metaphlan.read_metaphlan),
    Format("biom-tsv", matches=biom.is_tsv, read=biom.read_tsv),
    Format("mothur-shared", matches=mothur.is_shared, read=mothur.read_shared),
    Format("plink-raw", matches=plink.is_raw, read=plink.read_raw),
    Format("plink-genome", matches=plink.is_genome, read=plink.read_genome),
    Format("plink-matrix", matches=plink.has_id_file, read=plink.read_text_matrix),
    Format(
        "ordination",
        ("ordination", "ordination.txt"),
        format_ordination=ordination.format_ordination,
    ),
    Format("csv", (".csv",), format_columns=delimited.format_csv),
    Format("tsv", (".tsv", ".tab", ".txt"), format_columns=delimited.format_tsv),
)


def read_source(source: Source, options: ReadOptions) -> Table:
    format = _detect_format(source)
    if format and format.read:
        return format.read(source, options)
    if format and format.to_text:
        return read_source(format.to_text(source, options), options)
    return delimited.read_delimited(source, options)


def convert_to_text(source: Source, options: ReadOptions) -> Source:
    format = _detect_format(source)
    return format.to_text(source, options) if format and format.to_text else source


def _detect_format(source: Source) -> Format | None:
    for format in FORMATS:
        if (format.read or format.to_text) and (
            source.name.endswith(format.suffixes) or (format.matches and format.matches(source))
        ):
            return format
    return None
