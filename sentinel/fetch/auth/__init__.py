"""Logging in with a form."""
