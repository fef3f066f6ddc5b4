"""Pages that lack the data, or their end."""
