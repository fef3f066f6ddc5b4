"""Pages that would stall or exhaust a careless scraper. benchmarks/hostile.py serves them too."""

import gzip
import struct
import zlib

# The parser reopens every unclosed tag in every paragraph.
UNCLOSED_BOLD = b"<p>" + b"".join(b"<b id=%d>" % n for n in range(3000)) + b"<p>x" * 6000
# As an item, each holds the text of all that follow it. That takes seconds, and passes no limit.
UNCLOSED_DIVS = "".join(f"<div class=r>Item {n} " for n in range(3000))
CAUSES = {
    "drip": "did not arrive within the `timeout`",
    "bomb": "larger than 10,000,000 bytes",
    "loop": "redirects in a loop",
    "nested": "nested over 20,000 deep",
    "bold": "MB of memory",
}


def gzip_of_a_gigabyte():
    """One block is compressed, and repeated."""
    megabyte, packer, checksum = b" " * 10**6, zlib.compressobj(wbits=31), 0
    first, later = (packer.compress(megabyte) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    for _ in range(1000):
        checksum = zlib.crc32(megabyte, checksum)
    return first + later * 999 + packer.flush()[:-8] + struct.pack("<II", checksum, 10**9)


def serve(site):
    """The address of each page, by its name in CAUSES."""
    bomb = gzip.compress(gzip_of_a_gigabyte())
    return {
        "drip": site.drip("/drip"),
        "bomb": site.serve("/bomb", bomb, headers={"Content-Encoding": "gzip, gzip"}),
        "loop": site.redirect("/loop", site.redirect("/back", "/loop")),
        "nested": site.serve("/nested", "<div>" * 100_000),
        "bold": site.serve("/bold", UNCLOSED_BOLD),
    }
