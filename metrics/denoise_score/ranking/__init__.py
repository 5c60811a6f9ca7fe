"""Ranks the entries in a table of scores, and says how far the ranking can be trusted."""
