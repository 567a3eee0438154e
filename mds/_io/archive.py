"""The model archive: an uncompressed `.npz` file of numeric arrays and a JSON header.

Its format is a compatibility promise, and is specified in docs/models.md.
"""

import io
import json
import math
import os
import warnings
from dataclasses import dataclass, field
from tokenize import TokenError
from types import NoneType
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from mds._exceptions import CorruptArchiveError, ParseError
from mds._io.atomic import atomic_write
from mds._typing import Array, FilePath, Float64Array, Labels

#: The version that is written. All earlier ones are read; their missing entries take defaults.
VERSION = 2
# What zipfile, json and NumPy raise for malformed bytes.
_DECODING_ERRORS = (
    *(BadZipFile, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, OverflowError, SyntaxError, TokenError),
)


def make_corruption_error(cause: object) -> CorruptArchiveError:
    return CorruptArchiveError(f"the file is not a saved model, or is corrupt ({cause})")


@dataclass(frozen=True)
class ModelState:
    """The contents of an archive. The getters check the type and shape of what they return."""

    header: dict[str, Any] = field(default_factory=dict)
    #: Arrays and scalars. Those that are None are not written.
    arrays: dict[str, Any] = field(default_factory=dict)

    def get_field(self, name: str, *types: type) -> Any:
        value = self.header.get(name)
        if type(value) not in types:
            raise make_corruption_error(f"{name} is missing or has the wrong type")
        return value

    def get_choice(self, name: str, *choices: str | None) -> Any:
        if self.header.get(name) not in choices:
            raise make_corruption_error(f"{name} is not one of {choices}")
        return self.header.get(name)

    def get_labels(self, name: str, count: int) -> Labels:
        labels = self.get_field(name, list, NoneType)
        if labels is not None and len(labels) != count:
            raise make_corruption_error(f"{name} has length {len(labels)}; expected {count}")
        return None if labels is None else tuple(map(_to_hashable, labels))

    def get_array(self, name: str, *shape: int | None, kinds: str = "biuf") -> Array:
        """None in `shape` matches any length."""
        array: Array | None = self.arrays.get(name)
        if array is None or array.dtype.kind not in kinds or array.dtype.itemsize > 8:
            raise make_corruption_error(f"{name} is missing or has the wrong type")
        lengths = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(a not in (None, b) for a, b in lengths):
            raise make_corruption_error(f"{name} has shape {array.shape}")
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def get_floats(self, name: str, *shape: int | None, finite: bool = True) -> Float64Array:
        array = self.get_array(name, *shape, kinds="f").astype(np.float64, order="C")
        if not (np.isfinite(array) if finite else ~np.isnan(array)).all():
            raise make_corruption_error(f"{name} is not finite")
        return array

    def get_scalar(self, name: str, finite: bool = True) -> float:
        return float(self.get_floats(name, finite=finite))

    def get_optional_scalar(self, name: str) -> float | None:
        return self.get_scalar(name, finite=False) if name in self.arrays else None


def write_archive(path: FilePath, state: ModelState) -> None:
    arrays = {name: array for name, array in state.arrays.items() if array is not None}
    header = {"format": "mds", "version": VERSION, "arrays": sorted(arrays), **state.header}
    encoded = json.dumps(header, default=_to_json).encode()
    with atomic_write(path) as temporary_path, open(temporary_path, "wb") as file:
        np.savez(file, header=np.frombuffer(encoded, np.uint8), **arrays)


def read_archive(path: FilePath) -> ModelState:
    with open(path, "rb") as file:
        try:
            arrays = _read_arrays(file)
            header = json.loads(arrays.pop("header").tobytes()) if "header" in arrays else None
        except _DECODING_ERRORS as error:
            raise make_corruption_error(str(error) or "it is truncated") from None
    if not isinstance(header, dict) or header.get("format") != "mds":
        raise make_corruption_error("it has no header")
    state = ModelState(header, arrays)
    if not 1 <= (version := state.get_field("version", int)) <= VERSION:
        message = f"format version {version} needs a newer cymds; this one reads up to {VERSION}"
        raise ParseError(message, value=version)
    # The directory of a zip file has no checksum, so a missing array could go unnoticed.
    if state.get_field("arrays", list) != sorted(arrays):
        raise make_corruption_error("its arrays differ from those that the header lists")
    return state


def _read_arrays(file: io.BufferedReader) -> dict[str, Array]:
    with ZipFile(file) as archive:
        members = archive.infolist()
        if any(member.compress_type != ZIP_STORED for member in members):
            raise ValueError("it is compressed")
        if sum(member.compress_size for member in members) > os.fstat(file.fileno()).st_size:
            raise ValueError("it is truncated")
        return {
            member.filename.removesuffix(".npy"): parse_npy(archive.read(member))
            for member in members
        }


def parse_npy(content: bytes) -> Array:
    """Unlike `np.load`, this never allocates the size that the header declares."""
    stream = io.BytesIO(content)
    is_version_1 = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # From `literal_eval`.
        shape, fortran_order, dtype = read_header(stream)
    if dtype.kind not in "biuf":
        raise ValueError("an array is not numeric")
    values = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    return values.reshape(shape, order="F" if fortran_order else "C")


def _to_json(label: object) -> object:
    """Convert a label that JSON has no type for. Labels are compared as text, so text suffices."""
    return int(label) if isinstance(label, np.integer) else str(label)


def _to_hashable(label: object, depth: int = 0) -> Any:
    if isinstance(label, dict) or depth > 32:
        raise make_corruption_error("a label is not text, a number or a tuple")
    return tuple(_to_hashable(part, depth + 1) for part in label) if type(label) is list else label
