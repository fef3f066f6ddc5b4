"""Converts text to typed values: numbers, prices and dates."""
