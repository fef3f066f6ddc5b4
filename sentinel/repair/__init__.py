"""Finds the data again: candidates, evidence, ranking, selector writing, confidence."""
