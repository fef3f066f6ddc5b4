"""Sentinel keeps web scrapers alive.

The public Python interface is `sentinel.api`. Every other module is internal and may change.
"""
