"""The examples in the README, the manual, the docstrings and `examples/` run."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import mds

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(mds.__path__, "mds.")]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def find_code_blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def find_optional_imports(source):
    """Return the libraries that `source` imports and that lack a build for some Python version."""
    return re.findall(r"^\s*(?:from|import) (skbio|biom|h5py|s_gd2)\b", source, re.MULTILINE)


def generate_programs():
    """Yield each page's Python blocks as one program, and again without its optional blocks."""
    for page in PAGES:
        sources = find_code_blocks(page, "python")
        portable_sources = [source for source in sources if not find_optional_imports(source)]
        if sources:
            yield pytest.param(page, "\n".join(sources), id=page.name)
        if portable_sources and portable_sources != sources:
            yield pytest.param(page, "\n".join(portable_sources), id=f"{page.name}-portable")


@pytest.mark.parametrize(("page", "program"), list(generate_programs()))
def test_python_blocks(page, program, capsys):
    for name in find_optional_imports(program):
        pytest.importorskip(name)
    exec(compile(program, page, "exec"), {"__name__": "__docs__"})
    if page.parent.name == "tutorials":
        printed_lines = [line.split() for line in capsys.readouterr().out.splitlines()]
        documented_lines = "".join(find_code_blocks(page, "text")).splitlines()
        assert documented_lines
        for line in filter(None, documented_lines):
            assert line.split() in printed_lines


def generate_commands():
    """Yield the arguments of each documented `mds` command whose input is in `examples/`."""
    for page in PAGES:
        lines = "".join(find_code_blocks(page, "sh")).splitlines()
        for index, line in enumerate(lines):
            if line.startswith("mds examples/"):
                yield pytest.param(shlex.split(line, comments=True), id=f"{page.name}-{index}")


@pytest.mark.parametrize("command", list(generate_commands()))
def test_shell_command_succeeds(command):
    process = subprocess.run([sys.executable, "-m", *command], capture_output=True)
    assert process.returncode == 0, process.stderr
    for option, value in pairwise(command):
        if option in {"-o", "--plot", "--grid", "--pairs", "--save", "--subject-weights"}:
            assert Path(value).stat().st_size > 0


def test_readme_links_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [path for path in paths if f"]({path}" not in readme] == []


def test_relative_links_resolve():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                slugs = [
                    re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                    for heading in headings
                ]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"


def test_docstring_examples_pass():
    modules = [importlib.import_module(name) for name in MODULES if name != "mds.__main__"]
    assert [module.__name__ for module in modules if doctest.testmod(module).failed] == []


@pytest.mark.parametrize(
    "name", [name for name in mds.__all__ if inspect.isfunction(getattr(mds, name))]
)
def test_public_function_has_example(name):
    examples = doctest.DocTestParser().get_examples(getattr(mds, name).__doc__)
    assert any(f"{name}(" in example.source for example in examples)
    assert any(example.want for example in examples)


def run_script(script, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script, "figure.png"])
    return runpy.run_path(f"examples/{script}", run_name="__main__")


@pytest.mark.parametrize("script", ["bootstrap.py", "picture.py"])
def test_example_script_saves_figure(script, monkeypatch):
    run_script(script, monkeypatch)
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")
    pixels = pyplot.imread("figure.png")[..., :3]
    assert min(pixels.shape[:2]) >= 300
    # Axes and text are gray, so only plotted data has color.
    assert (np.ptp(pixels, axis=2) > 0.2).sum() > 100


def test_bootstrap_ellipses_cover_replicates(monkeypatch):
    namespace = run_script("bootstrap.py", monkeypatch)
    replicates = namespace["aligned"].coordinates.swapaxes(0, 1)
    for ellipse, points in zip(namespace["ax"].patches, replicates, strict=True):
        radii = np.linalg.norm(ellipse.get_patch_transform().inverted().transform(points), axis=1)
        assert (radii <= 1).mean() == pytest.approx(0.95, abs=0.04)  # replicates are not normal
