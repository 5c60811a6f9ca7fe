"""The Python interface: `score`, `check` and `rank`, and each metric as a function of arrays."""
