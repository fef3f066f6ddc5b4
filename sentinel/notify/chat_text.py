"""Makes a message's words safe to show in a chat, and short enough for it."""

import re
from collections.abc import Callable

LINE_WIDTHS = (200, 150, 100, 70, 40)
"""Lines are cut to each in turn. Narrower ones would say nothing, so then lines are left out."""

_GAP = "\u200b"
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_OPENER = re.compile(
    r"""(?<!\w)@(?=\S) | @(?=(?:everyone|here|channel|all|room)\b)  # mentions
    | <(?=\S)                                                     # tags, and Slack's links
    | \](?=\s*[(\[:])                                             # Markdown's links and images
    | \|(?=\|)                                                    # Discord's spoilers
    """,
    re.VERBOSE,
)
_ADDRESS_OR_MARK = re.compile(r"https?://[^\s<>()\[\]*`|]+|[*~`]|(?<![^\W_])_|_(?![^\W_])")
# Not backslashes: many services that render these marks know no escapes, or show them.
_LOOK_ALIKES = {"*": "\u2217", "~": "\u223c", "_": "\u02cd", "`": "'"}
_ADDRESS = re.compile(r"https?://\S+")


def inert(text: str) -> str:
    """The text, in which nothing mentions anyone, is markup, or hides where a link leads."""
    text = _ADDRESS_OR_MARK.sub(lambda found: _LOOK_ALIKES.get(found[0], found[0]), text)
    return _OPENER.sub(rf"\g<0>{_GAP}", _CONTROL.sub("\ufffd", text))


def fitted(text: str, fits: Callable[[str], bool]) -> str:
    """As much of the text as fits. A link on its last line is kept whole."""
    if fits(text):
        return text
    lines = text.split("\n")
    link = [lines.pop()] if _ADDRESS.fullmatch(lines[-1]) else []
    versions = [[cut(line, width) for line in lines] for width in LINE_WIDTHS]
    versions += [[*versions[-1][:count], "..."] for count in reversed(range(len(lines)))]
    texts = ["\n".join([*version, *link]) for version in versions]
    return next(filter(fits, texts), texts[-1])


def cut(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[:width]}..."
