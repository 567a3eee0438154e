"""Metric and non-metric MDS by stress minimization."""
