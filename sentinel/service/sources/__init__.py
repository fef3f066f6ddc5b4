"""Manages sources through the API, and keeps their template groups up to date."""
