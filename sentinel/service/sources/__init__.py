"""Keeps the stored sources in step with the config, the API and their templates."""
