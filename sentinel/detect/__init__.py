"""Tells good rows from bad ones, and a page without the data from a redesign."""
