"""Finds image files and pairs them with cases. Nothing here reads a pixel."""
