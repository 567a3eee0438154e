"""The input boundary: the only code that inspects foreign containers."""
