"""The package's version, which results name."""

__version__ = "2.0.0"
