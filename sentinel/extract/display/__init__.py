"""Saved documents as inert HTML, for a person to read and click."""
