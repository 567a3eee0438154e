"""A small file in each supported format. All hold `DISTANCES` or `COUNTS`."""

import io
import json
import zipfile

import numpy as np
import pytest

LABELS, FEATURES = ("A", "B", "C"), ("x", "y")
DISTANCES = np.array([[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]])
COUNTS = np.array([[1.0, 0], [0, 4], [5, 2]])
TSV = "\tA\tB\tC\nA\t0\t1.5\t2\nB\t1.5\t0\t3\nC\t2\t3\t0\n"

TAXA = "#NEXUS\n[it's [nested]]\nbegin taxa; dimensions ntax=3; taxlabels A 'B' C; end;\n"
NEXUS = [
    f"{TAXA}BEGIN DISTANCES;\n{body};\nEND;\n"
    for body in (
        "MATRIX\nA 0\nB 1.5 0\nC 2\n3 0",
        "format triangle = upper; matrix A 0 1.5 2 B 0 3 C 0",
        "format nodiagonal; matrix [1] 'A' [2] 'B' 1.5 [3] 'C' 2 3",
        "format triangle=upper nodiagonal nolabels; matrix 1.5 2 3",
        "FORMAT labels=no diagonal triangle=both; MATRIX\n0 1.5 2\n1.5 0 3\n2 3 0\n",
        "format interleave; matrix\nA 0\nB 1.5 0\nC 2 3\n\nC 0",
        "format missing=X triangle=both; matrix 1 0 X X 2 1.5 0 X 3 2 3 0",
    )
] + ["#nexus\nbegin distances; matrix A 0 B 1.5 0 C 2 3 0; end;"]
MEGA = [
    "#mega\n!Title: t;\n!Format DataType=Distance DataFormat=LowerLeft NTaxa=3;\n"
    "!Description\n# of sites: 9\n;\n[1] #A\n[2] #B\n[3] #C\n[ 1 2 3 ]\n[1] [0.1][0.2]\n"
    "[2] 1.5 [0.3]\n[3] 2 3\n",
    "#MEGA\r\n!Format\r\n DataType=distance\r\nDataFormat=upperright;\r\n#A\r\n#B\r\n#C\r\n1.5 2 3",
    "#mega\nTITLE: version 1\n\n#A\n#B\n#C\n1.5 2\n3\n",
]
CLUSTAL = (
    "#\n#  Percent Identity  Matrix - created by Clustal2.1 \n#\n\n"
    "     1: A  100.00   98.50   98.00\n     2: B   98.50  100.00   97.00\n"
    "     3: C   98.00   97.00  100.00\n"
)
PLINK_GENOME = (
    " FID1 IID1 FID2 IID2 RT EZ PI_HAT DST PPC\n"
    " f A f B UN NA 0 0.985 1\n f A g C UN NA 0 0.98 1\n f B g C UN NA 0 0.97 1\n"
)
PLINK_RAW = (
    "FID IID PAT MAT SEX PHENOTYPE x y\nf A 0 0 1 -9 1 0\nf B 0 0 2 -9 0 4\ng C 0 0 1 1 5 2\n"
)
MOTHUR = (
    "label\tGroup\tnumOtus\tx\ty\t\n0.03\tA\t2\t1\t0\t\n0.03\tB\t2\t0\t4\t\n0.03\tC\t2\t5\t2\t\n"
)
BIOM_TSV = (
    "# Constructed from biom file\n#OTU ID\tA\tB\tC\ttaxonomy\n"
    "x\t1.0\t0.0\t5.0\tk__A; p__B\ny\t0.0\t4.0\t2.0\t\n"
)
CLADES = (
    "UNCLASSIFIED\t9\t9\t9\nk__K\t1\t4\t7\nk__K|p__P\t1\t4\t7\nk__K|p__P|s__x\t1\t0\t5\n"
    "k__K|p__P|s__x|t__1\t1\t0\t5\nk__K|p__P|s__y\t0\t4\t2\n"
)
METAPHLAN = [
    f"#mpa_vJan21\nclade_name\tA\tB\tC\n{CLADES}",
    f"ID\tA\tB\tC\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis\tMetaphlan2_Analysis\n{CLADES}",
    "#mpa_v30\nclade_name\tNCBI_tax_id\tA\tB\tC\n"
    + "".join(line.replace("\t", "\t2\t", 1) for line in CLADES.splitlines(keepends=True)),
]


def make_biom_json(matrix_type="sparse"):
    sparse = [[i, j, value] for (i, j), value in np.ndenumerate(COUNTS.T) if value]
    return json.dumps({
        "format": "Biological Observation Matrix 1.0.0",
        "rows": [{"id": name, "metadata": None} for name in FEATURES],
        "columns": [{"id": label, "metadata": {"site": f"near {label}"}} for label in LABELS],
        "matrix_type": matrix_type,
        "shape": [2, 3],
        "data": sparse if matrix_type == "sparse" else COUNTS.T.tolist(),
    })  # fmt: skip


def make_biom_hdf5():
    biom, h5py = pytest.importorskip("biom"), pytest.importorskip("h5py")
    metadata = [{"site": f"near {label}"} for label in LABELS]
    with h5py.File(stream := io.BytesIO(), "w") as file:
        biom.Table(COUNTS.T, FEATURES, LABELS, sample_metadata=metadata).to_hdf5(file, "tests")
    return stream.getvalue()


def make_artifact(name, content):
    root = "01234567-89ab-cdef-0123-456789abcdef"
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{root}/metadata.yaml", f"uuid: {root}\n")
        archive.writestr(f"{root}/provenance/artifacts/0/data/distance-matrix.tsv", "unrelated")
        archive.writestr(f"{root}/data/{name}", content)
    return stream.getvalue()
