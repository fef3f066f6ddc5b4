"""The certificates in a `ca_file`."""

import re
import ssl
from pathlib import Path

from sentinel.errors import SentinelError

PEM = re.compile(rb"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----")


def read_ca_file(path: Path) -> str | bytes:
    """PEM, or DER as Windows exports it, in the form that `ssl` takes as `cadata`."""
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise SentinelError(f"`ca_file` ({path}) cannot be read: {error.strerror}.") from error
    # Without its NUL bytes, PEM that was saved as UTF-16 is plain PEM.
    blocks = PEM.findall(raw.replace(b"\0", b""))
    data = re.sub(r"\s*[\r\n]\s*", "\n", b"\n".join(blocks).decode()) if blocks else raw
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=data)
    except (ssl.SSLError, ValueError) as error:
        raise SentinelError(f"`ca_file` ({path}) holds no PEM or DER certificate.") from error
    return data
