"""Finds the templates that pages share, by the methods in Wagner et al., "Impact of template
removal on web search": RBM-TD (`matching`) and MTD (`grouping`)."""
