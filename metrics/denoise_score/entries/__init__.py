"""Makes the table that is ranked: by scoring the entries, or by reading their scores."""
