"""A search finds one plain text for each field. This package repairs richer wrappers with it."""
