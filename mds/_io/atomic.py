"""Atomic replacement of files."""

import errno
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mds._typing import FilePath

_SUFFIX_LENGTH = 32  # Enough of the name to select a format, with room left for the prefix.
_TERMINATION_SIGNALS = [  # Windows has no SIGHUP.
    number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")
]
_temporary_paths: set[Path] = set()


@contextmanager
def atomic_write(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    check_writable(path := Path(path))
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        yield path
        return
    target = Path(os.path.realpath(path))  # Preserves symbolic links.
    temporary_path = target.with_name(f".mds-{os.urandom(8).hex()}-{path.name[-_SUFFIX_LENGTH:]}")
    with _remove_on_exit(temporary_path):
        temporary_path.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary_path)
        yield temporary_path
        temporary_path.replace(target)


def check_writable(path: FilePath) -> None:
    """Raise the OSError that writing or replacing `path` would. A rename ignores its mode."""
    path, target = Path(path), Path(os.path.realpath(path))
    if path.is_dir():
        raise _make_os_error(errno.EISDIR, path)
    if path.exists() and not path.is_file():
        return
    if not target.parent.is_dir():
        raise _make_os_error(errno.ENOENT, path.parent)
    if not all(os.access(entry, os.W_OK) for entry in (target, target.parent) if entry.exists()):
        raise _make_os_error(errno.EACCES, path)
    if target.exists():
        target.replace(target)  # Changes nothing, but raises on Windows if the file is open.


@contextmanager
def _remove_on_exit(path: Path) -> Iterator[None]:
    """Remove `path` after the block, or before a signal's default action ends the process."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    signals = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]
    _temporary_paths.add(path)
    try:
        for number in signals:
            signal.signal(number, _handle_termination)
        yield
    finally:
        path.unlink(missing_ok=True)
        _temporary_paths.discard(path)
        for number in signals:
            signal.signal(number, signal.SIG_DFL)


def _handle_termination(number: int, _frame: object) -> None:
    for path in _temporary_paths.copy():
        path.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _make_os_error(code: int, path: Path) -> OSError:
    return OSError(code, os.strerror(code), str(path))
