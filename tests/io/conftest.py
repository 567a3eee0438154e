import pytest

import mds


@pytest.fixture
def write_file(tmp_path):
    """Write bytes, or text in which " / " ends a line, and return the path."""

    def write(content, name="input.txt"):
        is_text = isinstance(content, str)
        (tmp_path / name).write_bytes(content.replace(" / ", "\n").encode() if is_text else content)
        return tmp_path / name

    return write


@pytest.fixture
def read_text(write_file):
    return lambda text, **options: mds.read(write_file(text), **options)
