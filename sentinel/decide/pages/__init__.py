"""Decisions for a source of many pages: on each page, on a repair, and on the source as a whole."""
