"""Keeps the encoding of each source whose good page a browser would read differently.

Until this revision, Sentinel passed over a declared encoding that the bytes did not fit. Those
rules live on here alone, to tell how the stored records were read.
"""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sqlalchemy as sa
import zstandard
from alembic import op

from sentinel.extract.encoding import codec_named, decode
from sentinel.model import Page

revision = "0002"
down_revision = "0001"

MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
DECLARATION = re.compile(rb"<!--.*?(?:-->|\Z)|(<(?:meta|\?xml)\s[^>]{0,500})", re.I | re.DOTALL)
GOOD_PAGES = (
    "SELECT content_type, body FROM pages JOIN baselines USING (snapshot_id) "
    "WHERE source_id = :source AND encoding IS NULL"
)
CORRECT_PAGES = (
    "UPDATE pages SET {column} = :value WHERE encoding IS NULL "
    "AND COALESCE(content_type, '') = :sent "
    "AND snapshot_id IN (SELECT id FROM snapshots WHERE source_id = :source)"
)
KEEP = "UPDATE sources SET kept_encodings = :kept WHERE id = :source"


def upgrade() -> None:
    op.add_column("sources", sa.Column("kept_encodings", sa.Text(), nullable=True))
    db = op.get_bind()
    # Some values were misread then, so even an unchanged page is read once more.
    db.execute(sa.text("UPDATE sources SET shortcut = NULL"))
    for source in db.scalars(sa.text("SELECT source_id FROM baselines")).all():
        kept = {}
        for content_type, packed in db.execute(sa.text(GOOD_PAGES), {"source": source}).all():
            page = Page(zstandard.decompress(packed), content_type=content_type)
            codec = _former_codec(page)
            if (text := decode(replace(page, encoding=codec))) == decode(page):
                continue
            # A corrected header is still verified against the bytes, and `encoding` is not.
            header = f"text/html; charset={codec}"
            by_header = decode(replace(page, content_type=header)) == text
            column, value = ("content_type", header) if by_header else ("encoding", codec)
            kept[content_type or ""] = {column: value}
            values = {"value": value, "sent": content_type or "", "source": source}
            db.execute(sa.text(CORRECT_PAGES.format(column=column)), values)
        if kept:
            db.execute(sa.text(KEEP), {"kept": json.dumps(kept), "source": source})


def _former_codec(page: Page) -> str:
    body = page.body
    if marked := next((c for c in MARKED if body.startswith(codecs.encode("\ufeff", c))), None):
        return marked
    declared = list(_declared(page))
    is_utf8 = body.decode("utf-8", "ignore").encode() == body
    for codec in declared:
        with suppress(UnicodeError):
            text = body.decode(codec, "replace" if codec == "cp1252" else "strict")
            return "utf-8" if is_utf8 and len(text) == len(body) else codec
    if is_utf8 or declared:
        return "utf-8" if is_utf8 else declared[0]
    as_utf8 = body.decode("utf-8", "replace")
    mostly_utf8 = sum(not sign.isascii() for sign in as_utf8) > 10 * as_utf8.count("\ufffd")
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", body)))
    western = in_runs < sum(byte > 127 for byte in body) / 3
    return "cp1252" if western and not mostly_utf8 else "utf-8"


def _declared(page: Page) -> Iterator[str]:
    if (found := CHARSET.search(page.content_type or "")) and (codec := codec_named(found[1])):
        yield codec
    for tag in DECLARATION.finditer(page.body, 0, 65536):
        found = CHARSET.search((tag[1] or b"").decode("latin-1"))
        if found and (codec := codec_named(found[1])):
            yield "utf-8" if codec.startswith("utf-16") else codec
            return
