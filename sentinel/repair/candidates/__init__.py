"""Generates drafts: sets of items, with a location for each field."""
