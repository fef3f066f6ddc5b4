"""Checks of sources that have many pages. A batch of pages is one lease and one transaction."""
