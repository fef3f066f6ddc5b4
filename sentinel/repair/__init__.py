"""Finds the data again: drafts, features, ranking, selector writing, confidence."""
