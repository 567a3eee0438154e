"""A file in each format, with the code that a user would otherwise write to read it.

Each function writes `n` samples to `path`, and returns the baseline. pandas runs with its default
number parser, which is not correctly rounded.
"""

import gzip
import io
import zipfile
from functools import cache
from importlib import import_module

import numpy as np
import pandas as pd
from workloads import make_counts, make_distances, make_labels, make_points


def make_square_frame(n):
    return pd.DataFrame(make_distances("braycurtis", n), make_labels(n), make_labels(n))


@cache
def make_count_frame(n, n_features=400):
    counts = make_counts(n, n_features).astype(int)
    return pd.DataFrame(counts, make_labels(n)).add_prefix("Otu")


def make_mixed_frame(n):
    frame = pd.DataFrame(make_points(n, 12).round(4), make_labels(n)).add_prefix("f")
    sites = np.random.default_rng(0).choice(["bog", "heath", "forest, old"], n)
    return frame.assign(habitat=sites, day=np.arange(n) % 31).rename_axis("id")


def format_rows(n, label_format, number_format="%.6f", get_stop=lambda i: None):
    rows = (row[: get_stop(i)].tolist() for i, row in enumerate(make_distances("braycurtis", n)))
    return "".join(
        label_format.format(i + 1) + number_format * len(row) % tuple(row) + "\n"
        for i, row in enumerate(rows)
    )


def read_ragged_rows(path, n, skipped_line_count, label_width=1):
    matrix = np.zeros((n, n))
    lines = path.read_text().splitlines()[skipped_line_count:]
    for row, line in zip(matrix, lines, strict=False):
        values = line.split()[label_width:]
        row[: len(values)] = list(map(float, values))
    return matrix + matrix.T


def write_matrix(path, n, number_format=",%.6f"):
    text = ",".join(["", *map("s{}".format, range(1, n + 1))]) + "\n"
    text += format_rows(n, "s{}", number_format)
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())
    return {
        "loadtxt": lambda: np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(1, n + 1)),
        "pandas": lambda: pd.read_csv(path, index_col=0),
    }


def write_decimal_commas(path, n):
    header = ";".join(['""', *map('"s{}"'.format, range(1, n + 1))]) + "\n"
    path.write_text(header + format_rows(n, '"s{}"', ";%.15g").replace(".", ","), newline="\r\n")
    return {"pandas": lambda: pd.read_csv(path, sep=";", decimal=",", index_col=0)}


def write_padded_triangle(path, n):
    make_square_frame(n).round(4).where(np.tri(n, dtype=bool)).to_csv(path, na_rep="NA")
    return {"pandas": lambda: pd.read_csv(path, index_col=0)}


def write_artifact(path, n):
    member = "01234567-89ab-cdef-0123-456789abcdef/data/distance-matrix.tsv"
    header = "\t".join(["", *map("s{}".format, range(1, n + 1))]) + "\n"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(member, header + format_rows(n, "s{}", "\t%r"))

    def read():
        with zipfile.ZipFile(path) as archive, archive.open(member) as file:
            return import_module("skbio").DistanceMatrix.read(io.BytesIO(file.read()), "lsmat")

    return {"scikit-bio": read}


def write_phylip(path, n):
    path.write_text(f"{n}\n" + format_rows(n, "s{}", "\t%.6f", lambda i: i))
    return {"split": lambda: read_ragged_rows(path, n, 1)}


def write_nexus(path, n):
    rows = format_rows(n, "'s {}'", " %.6f", lambda i: i + 1)
    path.write_text(f"#NEXUS\nbegin distances; dimensions ntax={n}; matrix\n{rows};\nend;\n")
    return {"split": lambda: read_ragged_rows(path, n, 2, 2)}


def write_mega(path, n):
    labels = "".join(f"#{label}\n" for label in make_labels(n))
    rows = format_rows(n, "[{}]", " %.6f", lambda i: i)
    path.write_text(f"#mega\n!Format DataType=Distance DataFormat=LowerLeft;\n{labels}{rows}")
    return {"split": lambda: read_ragged_rows(path, n, n + 2)}


def write_clustal(path, n):
    path.write_text(format_rows(n, "{0:6}: s{0}", " %7.2f").replace("  0.00", "100.00"))
    return {"loadtxt": lambda: np.loadtxt(path, usecols=range(2, n + 2))}


def write_plink_binary(path, n):
    make_distances("braycurtis", n).tofile(path)
    path.with_suffix(".id").write_text("".join(f"f {label}\n" for label in make_labels(n)))
    return {"fromfile": lambda: np.fromfile(path).reshape(n, n)}


def format_pairs(n, line_format):
    i, j = np.triu_indices(n, 1)
    rows = zip(i.tolist(), j.tolist(), make_distances("braycurtis", n)[i, j].tolist(), strict=True)
    return "".join(line_format % row for row in rows)


def write_pairs(path, n):
    path.write_text("a\tb\tdist\n" + format_pairs(n, "sample%d\tsample%d\t%.6f\n"))
    return {"pandas": lambda: pd.read_csv(path, sep="\t").pivot(index="a", columns="b")}


def write_genome(path, n):
    rows = format_pairs(n, "   f   i%d   f   i%d UN    NA  1.0000  0.0000  -1  %.6f  0.5231\n")
    path.write_text(" FID1 IID1 FID2 IID2 RT EZ Z0 PI_HAT PHE DST PPC\n" + rows)
    return {
        "pandas": lambda: pd.read_csv(path, sep=r"\s+").pivot(
            index="IID1", columns="IID2", values="DST"
        )
    }


def write_frame(path, frame):
    if path.suffix == ".parquet":
        frame.to_parquet(path)
        return {"pandas": lambda: pd.read_parquet(path).to_numpy()}
    if path.suffix == ".xlsx":
        frame.to_excel(path)
        return {"pandas": lambda: pd.read_excel(path, index_col=0)}
    frame.to_csv(path)
    return {"pandas": lambda: pd.read_csv(path, index_col=0)}


def write_shared(path, n):
    frame = make_count_frame(n).rename_axis("Group").reset_index()
    frame.insert(0, "label", 0.03)
    frame.insert(2, "numOtus", 400)
    frame.to_csv(path, sep="\t", index=False)
    return {"pandas": lambda: pd.read_csv(path, sep="\t", index_col=1)}


def write_raw(path, n):
    pedigree = pd.DataFrame({"FID": "f", "IID": make_labels(n), "PAT": 0, "MAT": 0, "SEX": 1})
    genotypes = pd.DataFrame(np.random.default_rng(0).integers(3, size=(n, 20 * n)))
    frame = pedigree.assign(PHENOTYPE=-9).join(genotypes.add_prefix("rs"))
    frame.to_csv(path, sep=" ", index=False)
    return {"pandas": lambda: pd.read_csv(path, sep=" ", index_col=1)}


def write_bed(path, n):
    n_variants = 100 * n
    path.write_bytes(b"\x6c\x1b\x01" + np.random.default_rng(0).bytes(n // 4 * n_variants))
    fam, bim = path.with_suffix(".fam"), path.with_suffix(".bim")
    fam.write_text("".join(f"f {label} 0 0 1 -9\n" for label in make_labels(n)))
    bim.write_text("".join(f"1\trs{i}\t0\t{i}\tA\tG\n" for i in range(n_variants)))

    def read():
        names = [pd.read_csv(file, sep=r"\s+", header=None)[1] for file in (fam, bim)]
        packed = np.fromfile(path, np.uint8, offset=3)
        return names, np.stack([packed >> shift & 3 for shift in (0, 2, 4, 6)], axis=1)

    return {"pandas and NumPy": read}


def write_metaphlan(path, n):
    frame = make_count_frame(n).T.rename("k__K|p__P|s__{}".format).rename_axis("clade_name")
    (frame / frame.sum() * 100).round(5).to_csv(path, sep="\t")
    return {"pandas": lambda: pd.read_csv(path, sep="\t", index_col=0).T}


def write_biom(path, n):
    biom, frame = import_module("biom"), make_count_frame(n)
    table = biom.Table(frame.T.to_numpy(), frame.columns, frame.index)
    if path.suffix == ".biom":
        with import_module("h5py").File(path, "w") as file:
            table.to_hdf5(file, "benchmarks")
    elif path.suffix == ".json":
        path.write_text(table.to_json("benchmarks"))
    else:
        path.write_text(table.to_tsv())
    return {"biom": lambda: biom.load_table(path)}


def write_npy(path, n):
    np.save(path, make_distances("braycurtis", n))
    return {"np.load": lambda: np.load(path, mmap_mode="r")}


#: File name: the writer, and a small and a large number of samples. "table" needs that layout.
FILES = {
    "matrix.csv": (write_matrix, 40, 1200),
    "matrix_17_digits.csv": (lambda path, n: write_matrix(path, n, ",%r"), 40, 900),
    "matrix.csv.gz": (write_matrix, 40, 900),
    "decimal_commas.csv": (write_decimal_commas, 40, 700),
    "padded_triangle.csv": (write_padded_triangle, 40, 900),
    "matrix.qza": (write_artifact, 40, 700),
    "matrix.parquet": (lambda path, n: write_frame(path, make_square_frame(n)), 40, 900),
    "matrix.xlsx": (lambda path, n: write_frame(path, make_square_frame(n)), 20, 150),
    "matrix.npy": (write_npy, 40, 1200),
    "phylip.dist": (write_phylip, 40, 1200),
    "matrix.nex": (write_nexus, 40, 900),
    "matrix.meg": (write_mega, 40, 900),
    "clustal.pim": (write_clustal, 40, 700),
    "plink.dist.bin": (write_plink_binary, 40, 1200),
    "pairs.tsv": (write_pairs, 40, 900),
    "plink.genome": (write_genome, 40, 600),
    "table_counts.csv": (lambda path, n: write_frame(path, make_count_frame(n)), 40, 4000),
    "table_mixed.csv": (lambda path, n: write_frame(path, make_mixed_frame(n)), 40, 60_000),
    "table.parquet": (lambda path, n: write_frame(path, make_count_frame(n)), 40, 8000),
    "metadata.csv": (lambda path, n: write_frame(path, make_mixed_frame(n)), 40, 20_000),
    "mothur.shared": (write_shared, 40, 4000),
    "plink.raw": (write_raw, 40, 300),
    "plink.bed": (write_bed, 40, 1000),
    "metaphlan.tsv": (write_metaphlan, 40, 2000),
    "biom.tsv": (write_biom, 40, 1000),
    "biom.json": (write_biom, 40, 1000),
    "biom.biom": (write_biom, 40, 4000),
}
