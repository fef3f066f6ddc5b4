"""Errors that are meant for the user."""


class SentinelError(Exception):
    """Bad input or usage. The message names the place, the cause and the way out."""


class WrapperError(SentinelError):
    """A wrapper that cannot be run."""


class DecodingError(SentinelError):
    """A page whose bytes are not text in any encoding that it names."""


class UnreadableDocument(SentinelError):
    """A body that is not in its source's format, is cut off, or is past a limit."""
