"""Bytes to a tree to records. The only user of selectolax."""
