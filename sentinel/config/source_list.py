"""A config's sources by name. A large config keeps their tables packed, and builds one on demand.

Validating takes five times as long as reading the file. So each valid table leaves a *receipt*: a
hash that says "with this code, these defaults and presets, it gave the settings with this digest".
A table with a receipt need not be built until its source is checked.
"""

import pickle
import sys
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cache, lru_cache
from hashlib import blake2b
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sentinel.config.settings import Source

Build = Callable[[dict[str, Any]], "Source"]

MOST_UNPACKED = 5000
"""Up to here, a config's settings take 20 MB and a second to build."""
KEPT_BUILT = 1024
"""Of a packed config: twice as many as are checked at once."""
NEVER_PACKED = {"examples_file", "urls_file", "follow"}
"""A file may have changed by the time it is read again, and followers are looked up by source."""
_DIGEST_BYTES = 32
_RECEIPT_BYTES = 8


@dataclass(frozen=True)
class Remembered:
    """What a store has kept of the config that was applied last."""

    receipts: Set[str] = frozenset()
    digests: Mapping[str, str | None] = field(default_factory=dict)


class SourceList(Mapping[str, "Source"]):
    """Each entry is a source, or else its digest followed by its pickled table."""

    def __init__(
        self, entries: Mapping[str, "Source | bytes"], unpack: Callable[[bytes], "Source"]
    ) -> None:
        self._entries = entries
        self._unpack = unpack

    def __getitem__(self, name: str) -> "Source":
        entry = self._entries[name]
        return self._unpack(entry) if isinstance(entry, bytes) else entry

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def digests(self) -> Iterator[tuple[str, str]]:
        """Each name with the digest of its settings. It builds none."""
        for name, entry in self._entries.items():
            yield name, entry[:_DIGEST_BYTES].hex() if isinstance(entry, bytes) else entry.digest

    def followers(self) -> Iterator["Source"]:
        built = (entry for entry in self._entries.values() if not isinstance(entry, bytes))
        return (source for source in built if source.follow)

    def plus(self, more: Mapping[str, "Source"]) -> "SourceList":
        return SourceList({**self._entries, **more}, self._unpack)

    def only(self, is_wanted: Callable[[str], object]) -> "SourceList":
        return SourceList({n: e for n, e in self._entries.items() if is_wanted(n)}, self._unpack)


class Packer:
    """Makes the entries of one config's `SourceList`."""

    def __init__(self, build: Build, shared: object, remembered: Remembered | None) -> None:
        """`build` reads only `shared` beside a table. Without `remembered`, it packs none."""
        self._build = build
        self._remembered = remembered
        self._context = blake2b(digest_size=_RECEIPT_BYTES)
        if remembered:
            self._context.update(_code_digest() + repr(shared).encode())
        self.receipts: list[str] = []

    def entry(self, table: dict[str, Any], keys: Set[str]) -> "Source | bytes":
        """`keys` has those that the table inherits, too. Raises whatever `build` does."""
        if self._remembered is None or keys & NEVER_PACKED:
            return self._build(table)
        pickled, name = pickle.dumps(table), table.get("name")
        digest = self._remembered.digests.get(name) if isinstance(name, str) else None
        if (
            not digest
            or (receipt := self._receipt(pickled, digest)) not in self._remembered.receipts
        ):
            digest = self._build(table).digest
            receipt = self._receipt(pickled, digest)
        self.receipts.append(receipt)
        return bytes.fromhex(digest) + pickled

    def list_of(self, entries: Mapping[str, "Source | bytes"]) -> SourceList:
        build = self._build

        @lru_cache(KEPT_BUILT)
        def unpack(entry: bytes) -> "Source":
            return build(pickle.loads(entry[_DIGEST_BYTES:]))

        return SourceList(entries, unpack)

    def _receipt(self, pickled: bytes, digest: str) -> str:
        receipt = self._context.copy()
        receipt.update(digest.encode() + pickled)
        return receipt.hexdigest()


@cache
def _code_digest() -> bytes:
    """Changes with any upgrade, after which a table may mean something else."""
    versions = sorted(f"{each.name} {each.version}" for each in distributions())
    digest = blake2b(repr([sys.version, versions]).encode())
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.digest()
