"""Scores for how much a text on the new page resembles the old values."""
