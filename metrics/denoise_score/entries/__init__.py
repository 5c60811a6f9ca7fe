"""Finds the entries of a challenge, scores them, and gathers their scores into a table."""
