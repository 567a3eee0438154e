"""The lazy namespace of the package."""

import ast
from pathlib import Path

from support import run_python

import mds


def test_stub_has_each_public_name_with_its_module():
    stub = ast.parse(Path(mds.__file__).with_suffix(".pyi").read_text("utf-8"))
    modules = {alias.asname: node.module for node in stub.body for alias in node.names}
    assert modules == {name: f"mds.{module}" for name, module in mds._MODULES.items()}


def test_import_loads_no_submodule():
    code = "import sys, mds; print([name for name in sys.modules if name.startswith('mds.')])"
    assert run_python(code).strip() == "[]"


def test_concurrent_first_access_returns_each_name():
    code = """
from concurrent.futures import ThreadPoolExecutor
import mds
with ThreadPoolExecutor(8) as executor:
    print(list(executor.map(lambda name: getattr(mds, name).__name__, mds.__all__)) == mds.__all__)
"""
    assert run_python(code).strip() == "True"
