"""An incident as a folder of plain files, which replays with no config, store or network."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from sentinel.config import read_wrapper, wrapper_toml
from sentinel.decide import advance, decide
from sentinel.errors import SentinelError
from sentinel.files.text import FileReader
from sentinel.model import Outcome, Page, Policy, Record, Snapshot, SourceState, Wrapper

# Time stands still, so `patience` never runs out and every run gives the same result.
MOMENT = datetime(2000, 1, 1, tzinfo=UTC)
RECORD = TypeAdapter(Record)


@dataclass(frozen=True)
class Fixture:
    """A saved incident: a good page, the broken one, and what should come of it."""

    wrapper: Wrapper
    """The one that worked on `good`."""
    policy: Policy
    good: Snapshot
    broken: Snapshot
    expected: tuple[Record, ...]
    """The right records of `broken`. With none, nothing may be published."""
    unattended: bool
    """Whether `expected` must be published. If not, the best candidate may hold them instead."""


@dataclass(frozen=True)
class FixtureResult:
    """What replaying a fixture gave, and how that differs from what it expects."""

    outcome: Outcome
    reasons: tuple[str, ...]
    mismatch: str | None


class _PageEntry(BaseModel):
    """One page in fixture.json."""

    model_config = ConfigDict(extra="forbid")

    file: str = Field(pattern=r"^\w[\w.-]*$")
    url: str = ""
    content_type: str | None = None
    encoding: str | None = None


class _Manifest(BaseModel):
    """The content of fixture.json."""

    model_config = ConfigDict(extra="forbid")

    good: list[_PageEntry] = Field(min_length=1)
    broken: list[_PageEntry] = Field(min_length=1)
    policy: Policy = Policy()
    unattended: bool = False


def run_fixture(fixture: Fixture) -> FixtureResult:
    """Check the good page once, then the broken one until the outcome settles."""
    state = SourceState(fixture.wrapper, policy=fixture.policy)
    decision = decide(state, fixture.good, MOMENT)
    if not decision.outcome.publishes:
        mismatch = "The wrapper does not work on the good page."
        return FixtureResult(decision.outcome, decision.reasons, mismatch)
    state = advance(state, decision, fixture.good)
    for _ in range(fixture.policy.confirm + 1):
        decision = decide(state, fixture.broken, MOMENT)
        if decision.outcome is not Outcome.SUSPECT:
            break
        state = advance(state, decision, fixture.broken)
    if decision.outcome.publishes:
        mismatch_found = _difference("Published", decision.records, fixture.expected)
    elif fixture.unattended:
        mismatch_found = "Nothing was published, and a repair was expected."
    elif fixture.expected:
        offered = decision.candidates[0].records if decision.candidates else ()
        mismatch_found = _difference("Offered", offered, fixture.expected)
    else:
        mismatch_found = None
    return FixtureResult(decision.outcome, decision.reasons, mismatch_found)


def _difference(verb: str, found: tuple[Record, ...], expected: tuple[Record, ...]) -> str | None:
    if len(found) != len(expected):
        return f"{verb} {len(found)} records, and expected {len(expected)}."
    for number, (got, wanted) in enumerate(zip(found, expected, strict=True), 1):
        if got != wanted:
            return f"{verb} {_line(got)} as record {number}, and expected {_line(wanted)}."
    return None


def save_fixture(fixture: Fixture, folder: Path) -> None:
    """Write the fixture's files to a folder that is new or empty."""
    files: dict[str, bytes] = {}
    suffix = fixture.wrapper.format.name.replace("ical", "ics")

    def entries(snapshot: Snapshot, stem: str) -> list[_PageEntry]:
        listed = []
        for number, page in enumerate(snapshot.pages, 1):
            file = f"{stem}.{suffix}" if number == 1 else f"{stem}-{number}.{suffix}"
            files[file] = page.body
            listed.append(
                _PageEntry(
                    file=file, url=page.url, content_type=page.content_type, encoding=page.encoding
                )
            )
        return listed

    manifest = _Manifest(
        good=entries(fixture.good, "good"),
        broken=entries(fixture.broken, "broken"),
        policy=fixture.policy,
        unattended=fixture.unattended,
    )
    files["fixture.json"] = f"{manifest.model_dump_json(indent=2)}\n".encode()
    files["wrapper.toml"] = wrapper_toml(fixture.wrapper).encode()
    lines = "".join(f"{_line(record)}\n" for record in fixture.expected)
    files["expected.jsonl"] = lines.encode(errors="backslashreplace")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise SentinelError(f"{folder}: is not empty. Name a new folder.")
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise SentinelError(f"{folder}: cannot be written: {error.strerror}.") from error


def load_fixture(folder: Path, reader: FileReader) -> Fixture:
    """Read a folder that `save_fixture` wrote, and a person may have edited."""
    if not (folder / "fixture.json").is_file():
        raise SentinelError(
            f"{folder}: has no fixture.json. A fixture is a folder that "
            "`sentinel replay NAME --save` wrote."
        )

    def read(name: str) -> bytes:
        try:
            return (folder / name).read_bytes()
        except OSError as error:
            raise SentinelError(f"{folder / name}: cannot be read: {error.strerror}.") from error

    def parse(adapter: TypeAdapter[Any], text: str, place: str) -> Any:
        try:
            return adapter.validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            key = "".join(f"{part}: " for part in first["loc"])
            raise SentinelError(f"{folder / place}: {key}{first['msg']}.") from error

    def snapshot(entries: list[_PageEntry]) -> Snapshot:
        return Snapshot(
            tuple(Page(read(e.file), e.url, e.content_type, e.encoding) for e in entries)
        )

    manifest: _Manifest = parse(
        TypeAdapter(_Manifest), reader.text(folder / "fixture.json"), "fixture.json"
    )
    lines = enumerate(reader.text(folder / "expected.jsonl").split("\n"), 1)
    return Fixture(
        wrapper=read_wrapper(folder / "wrapper.toml"),
        policy=manifest.policy,
        good=snapshot(manifest.good),
        broken=snapshot(manifest.broken),
        expected=tuple(
            parse(RECORD, line, f"expected.jsonl:{n}") for n, line in lines if line.strip()
        ),
        unattended=manifest.unattended,
    )


def _line(record: Record) -> str:
    return json.dumps(record, ensure_ascii=False)
