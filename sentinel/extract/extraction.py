"""One wrapper, run over the pages of one snapshot."""

import re
from collections.abc import Sequence
from functools import cached_property

from sentinel.extract.document import Document
from sentinel.extract.layout_digest import layout_of
from sentinel.extract.rows import extract_rows
from sentinel.extract.values.convert import Conversion, convert
from sentinel.model import Baseline, Record, Wrapper

ROW_UNDER_TABLE = re.compile(r"(\btable[^\s>,]*\s*>\s*)(tr\b)", re.IGNORECASE)


class Extraction:
    """The rows and typed records that a wrapper gives on a snapshot's pages."""

    def __init__(
        self, wrapper: Wrapper, documents: Sequence[Document], baseline: Baseline | None = None
    ) -> None:
        self.wrapper = wrapper
        self.documents = documents
        self.pages = [extract_rows(wrapper, document) for document in documents]
        self.rows = [row for rows in self.pages for row in rows]
        self._baseline = baseline

    @cached_property
    def layout(self) -> str:
        return layout_of(self.wrapper, self.documents[0])

    @cached_property
    def conversion(self) -> Conversion:
        before = self._baseline
        # A new wrapper means a new design, which may write its dates the other way round.
        same_design = before is not None and before.wrapper.selects_like(self.wrapper)
        return convert(
            self.rows, self.wrapper, before.date_orders if before and same_design else {}
        )

    @property
    def records(self) -> tuple[Record, ...]:
        return tuple(self.conversion.records)

    def why_empty(self) -> str:
        item, document = self.wrapper.item, self.documents[0]
        if count := len(document.matches(item)):
            if self.wrapper.one_record:
                return "Every field is empty."
            return f"`item` has {count} match{'es' * (count > 1)}, but every field is empty."
        with_tbody = ROW_UNDER_TABLE.sub(r"\1tbody > \2", item)
        if with_tbody != item and document.matches(with_tbody):
            return (
                f'`item` ("{item}") matches nothing: browsers put an implied tbody between a table '
                f'and its rows. Use "{with_tbody}".'
            )
        return f'`item` ("{item}") matches nothing.'
