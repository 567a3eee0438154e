"""Helpers that import only the exceptions, the type aliases and `_cymds`."""
