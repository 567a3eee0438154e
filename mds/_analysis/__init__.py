"""Computations on a fitted embedding: arrays in, arrays out."""
