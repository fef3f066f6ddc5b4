"""Sentinel keeps web scrapers alive.

The public Python interface is `sentinel.api` and `sentinel.scrapy`. Every other module is internal
and may change.
"""
