"""Replaces users' files whole, in their own encoding, with their links, owners and permissions."""

import codecs
import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import webencodings

from sentinel.config.settings import ConfigError

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def encoded_like(before: bytes, text: str) -> bytes:
    mark = next((each for each in BYTE_ORDER_MARKS if before.startswith(each)), b"")
    return mark + text.encode(webencodings.decode(mark, "utf-8")[1].name)


@contextmanager
def locked(config: Path) -> Iterator[None]:
    """Two commands at once must not overwrite each other's change to a config."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with _writing(config):
        folder = config.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        # Some network file systems cannot lock.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced before all are written in full beside their places."""
    with ExitStack() as cleanup:
        drafts = {}
        for path, content in contents.items():
            target = path.resolve()
            drafts[path] = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
            with _writing(path):
                _write_draft(drafts[path], target, content, cleanup)
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(path.resolve())


def _write_draft(draft: Path, target: Path, content: bytes, cleanup: ExitStack) -> None:
    old = target.stat() if target.exists() else None
    if old:
        # A rename would succeed even on a file that is meant to be read-only.
        target.open("ab").close()
    with draft.open("xb") as file:
        cleanup.callback(draft.unlink, missing_ok=True)
        if old:
            # Before any content: the file may hold secrets.
            draft.chmod(old.st_mode)
            with suppress(OSError, AttributeError):
                os.chown(draft, old.st_uid, old.st_gid)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"{path}: cannot be written: {error.strerror}.") from error
