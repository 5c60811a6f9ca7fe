"""Finds the targets and the predictions, matches them up, and checks their headers."""
