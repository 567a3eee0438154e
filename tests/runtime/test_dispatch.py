"""Instruction set selection. `make test-simd` runs the kernel tests under each set."""

import subprocess

import pytest
from support import (
    run_python,
)


def test_unknown_instruction_set_raises(monkeypatch):
    monkeypatch.setenv("MDS_SIMD", "mmx")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run_python("import mds")
    assert "this CPU supports baseline" in failure.value.stderr
