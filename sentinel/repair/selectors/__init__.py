"""Writes CSS selectors for the nodes that a draft has chosen."""
