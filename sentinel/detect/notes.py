"""What a user should know of records that are published all the same."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sentinel.detect.rules.signals import quote
from sentinel.extract.extraction import Extraction
from sentinel.model import Baseline, Record, Row, Wrapper, hashable


def notes_on(found: Extraction, key: Sequence[str], known: Baseline | None) -> tuple[str, ...]:
    """`known` is what the source has given before."""
    rows = (*found.rows, *(known.reference if known else ()))
    return (
        *found.conversion.notes,
        *never_filled(found.wrapper, rows),
        *_repeated_keys(found.records, key),
    )


def never_filled(wrapper: Wrapper, rows: Sequence[Row]) -> Iterator[str]:
    for name, spec in wrapper.fields.items():
        if rows and spec.value is None and not any(row.get(name) for row in rows):
            yield f"`{name}` is empty in every record. Check its selector."


def _repeated_keys(records: Sequence[Record], key: Sequence[str]) -> Iterator[str]:
    counts = Counter(tuple(hashable(each.get(name)) for name in key) for each in records if key)
    counts.pop((None,) * len(key), None)
    for values, count in counts.most_common(1):
        if count > 1:
            shared = quote(", ".join(str(value) for value in values if value is not None))
            yield (
                f"{count} records share the `key` {shared}, so the change feed knows all but one "
                "of them by their content. Add a field to `key` that tells them apart."
            )
