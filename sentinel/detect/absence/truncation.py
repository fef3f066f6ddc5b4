"""Whether a page's body was cut off before its end."""

from sentinel.extract import Document
from sentinel.model import PageIdentity

CUT_OFF = "The page was cut off before its end."


def is_cut(usual: PageIdentity, page: PageIdentity) -> bool:
    """HTML may leave out the end tags of `html` and `body`, but not those of a `div` or a list."""
    return usual.closed and not page.closed and page.left_open > 0


def stops_abruptly(document: Document, *, stated_end: bool, usually_closed: bool) -> bool:
    """Whether there are two of three signs of a cut, in a page that opens `html` or `body`."""
    if document.is_closed or not document.is_whole_page:
        return False
    in_text = not document.page.body.rstrip().endswith(b">")
    return sum((not stated_end, in_text, usually_closed)) > 1
