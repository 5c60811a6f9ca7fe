"""Scores many entries, ranks them, and says how far the ranking can be trusted."""
