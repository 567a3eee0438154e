"""Optional dependencies, imported on first use."""

from importlib import import_module
from types import ModuleType


def import_optional(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an ImportError that names the extra that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{module} is not installed. It is part of the '{extra}' extra: "
            f'pip install "cymds[{extra}]"',
            name=module,
        ) from error
