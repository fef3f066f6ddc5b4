"""Bytes to a tree to records. The only user of selectolax."""

from sentinel.extract.decode import codec_named
from sentinel.extract.document import Document
from sentinel.extract.rows import extract_rows
from sentinel.extract.spec import parse_wrapper

__all__ = ["Document", "codec_named", "extract_rows", "parse_wrapper"]
