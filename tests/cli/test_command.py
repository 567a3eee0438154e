import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from format_samples import BIOM_TSV, CLUSTAL, COUNTS, DISTANCES, make_biom_json
from support import CITIES, make_points

import mds
from mds._cli.main import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "cities.csv"
NAMES = list("ABCDEF")
FEATURES = np.abs(make_points(6, 4))
EXTRAS = {"pandas", "matplotlib", "sklearn", "polars", "skbio", "dask", "openpyxl"}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cities.csv").write_bytes(EXAMPLE.read_bytes())
    pd.DataFrame(500 - CITIES, NAMES, NAMES).to_csv("similarities.csv")
    pd.DataFrame(CITIES**2, NAMES, NAMES).to_csv("squares.csv")
    pd.DataFrame(FEATURES, NAMES, list("wxyz")).to_csv("table.csv")
    pd.DataFrame(FEATURES, NAMES, list("wxyz")).T.to_csv("transposed.csv")
    rows = [f"{name};{'EU' if i % 2 else 'NA'};{i},5" for i, name in enumerate("GFEDCBA")]
    Path("metadata.csv").write_text("\n".join(["id;region;size", *rows]))


@pytest.fixture
def run_command(capsys):
    def run_command(arguments):
        try:
            status = main(arguments.split())
        except SystemExit as system_exit:
            status = system_exit.code
        return status, *capsys.readouterr()

    return run_command


def parse_coordinates(text):
    return pd.read_csv(io.StringIO(text), index_col="label")


def read_directory():
    return {path: path.read_bytes() for path in Path().iterdir()}


def run_interpreter(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *arguments], env=environment, text=True, **options)


def test_process_reads_standard_input_without_extras(cities):
    process = run_interpreter(
        "-Ximporttime", "-m", "mds", "-", "--compare", input=EXAMPLE.read_text()
    )
    assert process.returncode == 0
    pd.testing.assert_frame_equal(parse_coordinates(process.stdout), cities.to_frame())
    assert "100.52 %" in process.stderr
    assert "A   B       411   411.073" in process.stderr
    assert EXTRAS.isdisjoint(line.split("|")[-1].strip() for line in process.stderr.splitlines())


def test_standard_input_is_not_overwritten():
    with open("cities.csv") as file:
        process = run_interpreter("-m", "mds", "-", "-o", "cities.csv", stdin=file)
    assert (process.returncode, process.stderr.count("which is an input")) == (1, 1)


@pytest.mark.parametrize(
    ("stream", "arguments", "message"),
    [
        ("stdin", "-", "standard input: the stream is closed"),
        ("stdout", "cities.csv", "output is closed"),
    ],
)
def test_closed_stream_is_reported(run_command, monkeypatch, stream, arguments, message):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)  # as Python leaves it
        status, _, err = run_command(arguments)
    assert (status, err.count("\n"), message in err) == (1, 1, True)


def test_closed_standard_error_does_not_affect_coordinates(run_command, monkeypatch, cities):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        status, out, _ = run_command("cities.csv")
    assert status == 0
    pd.testing.assert_frame_equal(parse_coordinates(out), cities.to_frame())


def test_closed_pipe_exits_silently():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        process = run_interpreter("-m", "mds", "cities.csv", stdout=pipe)
    assert (process.returncode, process.stderr) == (141, "")


def test_output_is_utf8_under_legacy_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as for a redirected stream on Windows
    Path("names.csv").write_text(",東京,B,C\n東京,0,3,4\nB,3,0,5\nC,4,5,0\n", "utf-8")
    process = run_interpreter("-m", "mds", "names.csv", "--compare", encoding="utf-8")
    assert (process.returncode, parse_coordinates(process.stdout).index[0]) == (0, "東京")
    assert run_interpreter("-m", "mds", "--help", encoding="cp1252").returncode == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_disk_is_reported():
    with open("/dev/full", "w") as full:
        process = run_interpreter("-m", "mds", "cities.csv", stdout=full)
    assert process.returncode == 1
    assert process.stderr == "mds: error: standard output: No space left on device\n"


@pytest.mark.parametrize(
    ("arguments", "data", "options"),
    [
        ("cities.csv -k 3 --threads 1 --seed 4", CITIES, {"n_components": 3}),
        ("cities.csv -k .99 --total positive", CITIES, {"n_components": 0.99, "total": "positive"}),
        ("cities.csv --correction cailliez", CITIES, {"correction": "cailliez"}),
        ("cities.csv --landmarks 5", CITIES, {"landmarks": 5}),
        (
            "cities.csv --metadata metadata.csv --weights size",
            CITIES,
            {"weights": 6.5 - np.arange(6)},
        ),
        ("squares.csv --squared", CITIES, {}),
        ("similarities.csv --similarity linear --maximum 510", CITIES + 10 - 10 * np.eye(6), {}),
        ("table.csv --metric braycurtis", FEATURES, {"metric": "braycurtis"}),
        ("transposed.csv --metric euclidean --transpose", FEATURES, {"metric": "euclidean"}),
        ("table.csv --metric minkowski --metric-param p=1", FEATURES, {"metric": "cityblock"}),
    ],
)
def test_options_reach_the_library(run_command, arguments, data, options):
    status, out, err = run_command(f"{arguments} --quiet")
    assert (status, err) == (0, "")
    expected = mds.classical(data, labels=NAMES, **options)
    pd.testing.assert_frame_equal(parse_coordinates(out), expected.to_frame())


def test_all_outputs_at_once(run_command, cities):
    status, out, err = run_command(
        "cities.csv -o ordination.txt --pairs pairs.tsv --plot plot.svg --scree scree.png "
        "--shepard shepard.pdf --metadata metadata.csv --color region --arrows table.csv"
    )
    assert (status, out) == (0, "")
    assert "Relative error 0.01821 over 15 pairs" in err
    cities.write("expected-ordination.txt")
    assert Path("ordination.txt").read_text() == Path("expected-ordination.txt").read_text()
    np.testing.assert_array_equal(mds.read("pairs.tsv", column="original").values, CITIES)
    for text in "region", "EU", "w", "F":
        assert f"<!-- {text} -->" in Path("plot.svg").read_text("utf-8")
    assert "<!-- NA -->" not in Path("plot.svg").read_text("utf-8")
    assert Path("scree.png").read_bytes().startswith(b"\x89PNG")
    assert Path("shepard.pdf").read_bytes().startswith(b"%PDF")


def test_model_projects_new_samples(run_command, cities):
    run_command("cities.csv --save model.npz")
    pd.DataFrame(CITIES[4:], ["=new", "007"], NAMES).iloc[:, ::-1].to_csv("new.csv")
    status, out, err = run_command("new.csv --model model.npz")
    assert (status, "Projected 2 new samples" in err) == (0, True)
    assert list(parse_coordinates(out).index) == ["'=new", "007"]
    np.testing.assert_allclose(parse_coordinates(out), cities.coordinates[4:])


def test_metadata_with_multiline_cells(run_command):
    notes = pd.DataFrame({"note": "two\nlines", "size": np.arange(1, 7)}, NAMES)
    notes.to_csv("notes.csv")
    out = run_command("cities.csv --metadata notes.csv --weights size")[1]
    np.testing.assert_allclose(parse_coordinates(out), mds.classical(CITIES, weights=notes["size"]))


def test_warning_is_one_line(run_command):
    status, _, err = run_command("cities.csv -k 5 -q")
    assert (status, err.count("\n")) == (0, 1)
    assert err.startswith("mds: warning: -k 5 exceeds")


def test_progress_bar_requires_terminal(run_command, monkeypatch):
    assert "pairs/s" not in run_command("cities.csv")[2]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "100%|" in run_command("cities.csv")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        (".", "Is a directory"),
        ("table.csv", "--metric"),
        ("similarities.csv", "use --similarity"),
        ("cities.csv -k 7", "-k must be at most n_samples=6"),
        ("cities.csv -k two", "expected a number"),
        ("cities.csv --encoding klingon", "--encoding must be"),
        ("cities.csv --metric euclidean", "already contains distances"),
        ("table.csv --metric nonsense", "nonsense"),
        ("table.csv --metric cosine --metric-param q=1", "q"),
        ("cities.csv --model cities.csv", "not a saved model"),
        ("cities.csv --model m.npz -k 3", "-k cannot be used with --model"),
        ("cities.csv --color region", "--color requires --plot"),
        (
            "cities.csv --metadata metadata.csv --weights region",
            "--weights must name a numeric column",
        ),
        (
            "cities.csv --metadata metadata.csv --color x --plot m.png",
            "The columns are 'region', 'size'",
        ),
        (
            "cities.csv --metadata transposed.csv --color A --plot m.png",
            "--metadata has no row labeled 'A'",
        ),
        ("cities.csv -o ./cities.csv", "which is an input"),
        ("cities.csv --pairs link.csv", "which is an input"),
        ("cities.csv --metadata metadata.csv --weights size -o metadata.csv", "which is an input"),
        ("cities.csv --save table.csv", "--save would replace a file that is not a saved model"),
        ("cities.csv --exclude A", "--exclude requires --metric or --model"),
        ("table.csv --metric cosine --columns w,v", "--columns must name a column"),
        ("table.csv --kind features", "--metric is required"),
        ("cities.csv -o a.csv --pairs ./a.csv", "both name"),
        ("cities.csv -o nowhere/a.csv", "nowhere: No such file"),
        ("cities.csv -o a.xlsx", "or pass --format csv"),
        ("cities.csv --plot plot.csv", "*.png"),
        (
            "cities.csv -o table.csv --pairs similarities.csv --plot m.png --axes 1,3",
            "--axes must not exceed",
        ),
    ],
)
def test_error_is_one_line_and_changes_no_file(run_command, arguments, message):
    # A symbolic link requires a privilege on Windows.
    (os.link if sys.platform == "win32" else os.symlink)("cities.csv", "link.csv")
    before = read_directory()
    status, out, err = run_command(arguments)
    assert status in (1, 2)
    assert (out, err[:12], err.count("\n")) == ("", "mds: error: ", 1)
    assert message in err
    assert read_directory() == before


def test_messages_format_options_but_not_labels(run_command):
    Path("twice.csv").write_text("header=True,0,1\nheader=True,1,0\n")
    assert "'header=True'" in run_command("twice.csv")[2]
    Path("marks.csv").write_text(";A;B\nA;0;1,234\nB;1,234;0\n")
    assert "Pass --decimal . or --decimal ," in run_command("marks.csv")[2]
    assert parse_coordinates(
        run_command("marks.csv -k 1 --decimal ,")[1]
    ).MDS1.tolist() == pytest.approx([0.617, -0.617])


def test_missing_extra_is_named(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install "cymds[plot]"' in run_command("cities.csv --plot plot.png")[2]


def test_version(run_command, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", {"cymds": "1.2.3"}.get)
    assert run_command("--version") == (0, "mds 1.2.3\n", "")


def test_color_and_weights_from_the_input_table(run_command):
    frame = pd.DataFrame(FEATURES, columns=list("wxyz")).assign(species=list("ppqqrr"), id=NAMES)
    frame.to_csv("iris.csv")
    status, out, err = run_command(
        "iris.csv --metric euclidean --exclude 1 --weights w --color species --plot plot.svg"
    )
    assert status == 0
    assert err.startswith("Read 6 samples and 3 features, with labels from column 'id'\n")
    assert "Metadata, not features: 'w', 'species'\n" in err
    assert "<!-- q -->" in Path("plot.svg").read_text("utf-8")
    expected = mds.classical(FEATURES[:, 1:], metric="euclidean", weights=FEATURES[:, 0])
    np.testing.assert_allclose(parse_coordinates(out), expected)


@pytest.mark.parametrize(
    ("content", "options"), [(BIOM_TSV, ""), (BIOM_TSV, "--transpose"), (make_biom_json(), "")]
)
def test_biom_table_embeds_samples(run_command, content, options):
    Path("otus").write_text(content)
    out = run_command(f"otus --metric braycurtis {options}")[1]
    expected = mds.classical(COUNTS, metric="braycurtis", labels="ABC")
    pd.testing.assert_frame_equal(parse_coordinates(out), expected.to_frame())


def test_similarities_require_conversion(run_command):
    Path("identity.pim").write_text(CLUSTAL)
    status, _, err = run_command("identity.pim")
    assert (status, "--similarity" in err) == (1, True)
    out = run_command("identity.pim --similarity linear")[1]
    np.testing.assert_allclose(parse_coordinates(out), mds.classical(DISTANCES))


def test_symmetrize_and_cutoff(run_command):
    Path("pairs.txt").write_text("A B 1\nB A 2\nA C 2\n")
    out = run_command("pairs.txt --symmetrize --cutoff 3")[1]
    np.testing.assert_allclose(parse_coordinates(out), mds.classical(DISTANCES))


def test_suggested_option_can_be_pasted(run_command):
    Path("wide.csv").write_text('id,x,"7"\na,1,2\nb,3,lost\nc,5,6\n')
    assert """pass --exclude '"7"'""" in run_command("wide.csv --metric euclidean")[2]
    assert run_command('wide.csv --metric euclidean -k 1 --exclude "7"')[0] == 0


@pytest.mark.parametrize("flag", ["--model", "--weights", "--color", "--output", "--metric"])
def test_empty_value_is_not_treated_as_omitted(run_command, flag):
    status, out, err = run_command(f"cities.csv {flag}=")
    assert (status, out) == (2, "")
    assert f"{flag} must not be empty" in err
