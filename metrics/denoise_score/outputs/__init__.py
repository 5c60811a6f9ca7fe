"""Turns results into files."""
