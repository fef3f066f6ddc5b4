"""Reads wrappers and selectors as a person writes them."""
