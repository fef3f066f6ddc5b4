"""The queries that read, filter and count all sources at once."""
