"""Dask arrays, which are never loaded whole. Imported only when one is passed."""
