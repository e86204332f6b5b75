"""Measurements of quality and speed. Run each from the root, as `python -m benchmarks.NAME`."""
