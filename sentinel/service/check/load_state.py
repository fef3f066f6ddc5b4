"""Gathers from the store what a decision may know."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from sentinel.config import Source
from sentinel.model import SourceState, Wrapper
from sentinel.store.queries import baselines, wrapper_versions
from sentinel.store.schema import StoredSource


@dataclass(frozen=True)
class LoadedSource:
    """A source's row, and the state that a decision is made from."""

    source: StoredSource
    state: SourceState
    versions: Mapping[int, Wrapper]
    """The current wrapper and then the earlier ones, as `state` has them."""
    key: tuple[str, ...]


def load_source(
    db: Connection, source: StoredSource, settings: Source, *, with_page: bool = True
) -> LoadedSource:
    """Read a source's state. With the good page, no rule has to wait for it."""
    current, frame, baseline, good_page = baselines.learned(db, source, with_page=with_page)
    in_use: dict[int, Wrapper] = {}
    if current and source.wrapper_version is not None:
        in_use[source.wrapper_version] = current
        for number in source.earlier_versions:
            if earlier := wrapper_versions.wrapper(db, source.id, number):
                in_use[number] = earlier.with_rules_of(current)
    state = SourceState(
        wrapper=current,
        baseline=baseline,
        policy=settings.policy,
        good_page=good_page,
        earlier=tuple(in_use.values())[1:],
        rejected=tuple(wrapper.with_rules_of(current) for wrapper in source.rejected),
        trouble=source.trouble,
        frame=frame,
        shared=wrapper_versions.of_preset(db, source) if source.trouble else (),
    )
    return LoadedSource(source, state, in_use, settings.key)
