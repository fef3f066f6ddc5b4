"""The chains that `follow` makes of sources."""

from collections.abc import Iterator, Mapping

from sentinel.config.settings import Source
from sentinel.config.source_list import SourceList


def first_in_chain(source: Source, sources: Mapping[str, Source]) -> Source:
    """The source that the links start from. Raises ValueError if the chain is broken."""
    seen = {source.name}
    while follow := source.follow:
        if follow.source in seen:
            raise ValueError(f'`follow` leads in a circle, back to "{follow.source}".')
        if follow.source not in sources:
            raise ValueError(f'`follow` names "{follow.source}", which is no source.')
        source = sources[follow.source]
        seen.add(source.name)
        fields = _field_names(source)
        if unknown := [name for name in (follow.field, *follow.inherit) if name not in fields]:
            raise ValueError(
                f'`follow` names "{unknown[0]}", which is no field of "{source.name}". '
                f"Use {', '.join(fields)}."
            )
    return source


def follow_problems(sources: SourceList) -> Iterator[tuple[str, str]]:
    """The name of each source whose chain is broken, and why."""
    for source in sources.followers():
        try:
            first_in_chain(source, sources)
        except ValueError as error:
            yield source.name, str(error)


def _field_names(source: Source) -> list[str]:
    own = source.wrapper.fields if source.wrapper else source.examples[0]
    return [*own, *(source.follow.inherit if source.follow else ())]
