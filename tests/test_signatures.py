"""Editors, notebooks and `unittest.mock` call `inspect.signature`, which evaluates annotations."""

import inspect

import pytest

import mds


@pytest.mark.parametrize("name", mds.__all__)
def test_public_signatures_can_be_inspected(name):
    """A module with names under TYPE_CHECKING needs `from __future__ import annotations`."""
    public = getattr(mds, name)
    members = inspect.getmembers(public) if inspect.isclass(public) else [(name, public)]
    for member_name, member in members:
        is_function = inspect.isfunction(member) or inspect.ismethod(member)
        if is_function and not member_name.startswith("_"):
            assert isinstance(inspect.signature(member), inspect.Signature)
