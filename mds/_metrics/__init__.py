"""The metric registry, and metrics with their fitted parameters."""
