"""Each module imports only from its own layer and from those listed before it."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHON_LAYERS = [
    *("_exceptions", "_typing", "_utils", "_table", "_metrics", "_backends", "_validation"),
    *("_analysis", "_io", "_plotting", "_results", "_classical", "_stress", "_stats"),
    *("_estimators", "_cli"),
]
COMPILED_LAYERS = [
    *(
        "_runtime",
        "_sources",
        "_reductions",
        "_linalg",
        "_classical",
        "_pca",
        "_stress",
        "_statistics",
    ),
    "_text",
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in sorted(ROOT.glob("mds/**/*.py"))
    if path.stem not in ("__init__", "__main__")
}


def find_imports(path):
    """All imported modules, including those inside functions and type-checking blocks."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (name for a in node.names if (name := f"{node.module}.{a.name}") in MODULES)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def get_rank(module):
    return PYTHON_LAYERS.index(module.split(".")[1])


def test_python_imports_follow_layers():
    violations = [
        (module, imported)
        for module, path in MODULES.items()
        for imported in find_imports(path)
        if imported.startswith("mds.") and get_rank(imported) > get_rank(module)
    ]
    assert violations == []


def test_python_imports_have_no_cycle():
    graph = {module: set(find_imports(path)) & MODULES.keys() for module, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_python_imports_only_the_compiled_facade():
    imported = {name for path in MODULES.values() for name in find_imports(path)}
    assert {name for name in imported if name.startswith("_cymds")} == {"_cymds"}


@pytest.mark.parametrize("layer", COMPILED_LAYERS)
def test_compiled_imports_follow_layers(layer):
    source = "".join(path.read_text("utf-8") for path in ROOT.glob(f"src/_cymds/{layer}.p[xy][dx]"))
    imported = set(re.findall(r"^from _cymds\.(_\w+) c?import", source, re.MULTILINE))
    allowed = (
        ["_runtime"] if layer == "_linalg" else COMPILED_LAYERS[: COMPILED_LAYERS.index(layer)]
    )
    assert imported <= set(allowed)


def test_all_compiled_modules_are_layers():
    assert {path.stem for path in ROOT.glob("src/_cymds/*.pyx")} == set(COMPILED_LAYERS)
