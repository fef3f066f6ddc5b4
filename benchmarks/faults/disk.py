"""A small file system that can really be full."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

SPARE_BYTES = 50 * 2**20
"""A disk cannot shrink below what it holds, and the database keeps growing."""


class CannotMount(Exception):
    pass


@contextmanager
def small_disk(megabytes: int) -> Iterator[Path]:
    with TemporaryDirectory(prefix="sentinel-disk-") as folder:
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        mounted = subprocess.run(command, capture_output=True, text=True)
        if mounted.returncode:
            raise CannotMount(f"cannot mount a tmpfs: {mounted.stderr.strip()}")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    """The disk shrinks first, since its free space would be filled with real memory."""
    ballast, usage = disk / "ballast", shutil.disk_usage(disk)
    _resize(disk, usage.used + SPARE_BYTES)
    try:
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                os.write(file.fileno(), bytes(2**20))
        yield
    finally:
        ballast.unlink()
        _resize(disk, usage.total)


def _resize(disk: Path, size: int) -> None:
    subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)
