"""Reads what gives a wrapper's values their meaning: labels, headings, markup, the page itself.

Every changed page pays for this, so it looks only at the nodes near the data.
"""

from sentinel.extract.context.layout import read_layout, read_page_layout
from sentinel.extract.context.read import read_context, read_identity

__all__ = ["read_context", "read_identity", "read_layout", "read_page_layout"]
