"""Ranks the entries in a table of scores, and says how far the ranking can be trusted.

Start at `lineup.py` and `boards.py`. Nothing here knows of images, rules or files.
"""
