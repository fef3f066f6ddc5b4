"""Bytes to a tree to records. The only user of selectolax."""

from sentinel.extract.document import Document
from sentinel.extract.encoding import codec_named
from sentinel.extract.rows import extract_rows
from sentinel.extract.syntax.wrappers import parse_wrapper

__all__ = ["Document", "codec_named", "extract_rows", "parse_wrapper"]
