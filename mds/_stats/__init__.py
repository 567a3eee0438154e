"""Permutation tests on distances. `permanova.py` and `permdisp.py` have the methods."""
