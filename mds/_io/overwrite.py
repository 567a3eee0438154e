"""Protection of other files from being replaced by a model archive."""

import os
from contextlib import suppress

from mds._exceptions import ParameterError
from mds._typing import FilePath


def check_archive_path(path: FilePath, parameter: str = "path") -> None:
    """Raise if `path` is a non-empty file that is neither named ``*.npz`` nor a saved model."""
    from zipfile import BadZipFile, ZipFile

    name = os.fspath(path)
    if name.lower().endswith(".npz") or not os.path.isfile(name) or not os.path.getsize(name):
        return
    with suppress(BadZipFile), ZipFile(name) as archive:
        if "header.npy" in archive.namelist():
            return
    problem = "would replace a file that is not a saved model"
    raise ParameterError(parameter, problem, name, hint="Use a name that ends in .npz.")
