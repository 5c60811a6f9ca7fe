"""The Python interface: the metrics as functions of arrays, and `score` for files."""
