"""One wrapper, run over the pages of one snapshot."""

import re
from collections.abc import Sequence
from functools import cached_property

from selectolax.lexbor import LexborNode

from sentinel.extract.context import read_context, read_layout
from sentinel.extract.context.read import cells_of
from sentinel.extract.context.surroundings import Surroundings
from sentinel.extract.document import Document
from sentinel.extract.locators import jsonld
from sentinel.extract.rows import Located, locate_matches, match_items, member_nodes
from sentinel.extract.text import collapse
from sentinel.extract.tree import Node
from sentinel.extract.values.convert import Conversion, convert
from sentinel.extract.values.dates import Locale
from sentinel.extract.values.row_filter import filtered
from sentinel.model import Baseline, Context, Policy, Record, Wrapper

ROW_UNDER_TABLE = re.compile(r"(\btable[^\s>,]*\s*>\s*)(tr\b)", re.IGNORECASE)
MOST_COLUMNS_NAMED = 20


class Extraction:
    """The rows and typed records that a wrapper gives on a snapshot's pages."""

    def __init__(
        self,
        wrapper: Wrapper,
        documents: Sequence[Document],
        baseline: Baseline | None = None,
        policy: Policy | None = None,
    ) -> None:
        self.wrapper = wrapper
        self.documents = documents = [document.read_by(wrapper) for document in documents]
        self._matches = [match_items(wrapper, document) for document in documents]
        self._records = [[match for match in page if match.is_record] for page in self._matches]
        self.pages = [[match.row for match in page] for page in self._records]
        self.rows = [row for rows in self.pages for row in rows]
        self._baseline = baseline
        self._policy = policy or Policy()
        self._located: dict[int, list[Located]] = {}

    def located(self, page: int) -> list[Located]:
        """Where each row of a page was found, in the page's tree."""
        if page not in self._located:
            self._located[page] = locate_matches(self._matches[page], self.documents[page])
        return self._located[page]

    def value_nodes(self, name: str) -> list[tuple[str, LexborNode]]:
        """The first page's values of a field, with their nodes. Unlike `located`, it is cheap."""
        return [(value, node) for _, node, value in cells_of(name, self._matches[0])]

    def rough_text(self, page: int) -> str:
        """The parts of a page's `rough_text` that are in its records, each once."""
        items = [match.item for match in self._records[page]]
        around = Surroundings(items) if page else self._around
        return "\0".join(collapse(item.text()) for item in items if around.holds_one(item))

    def items_without_record(self) -> list[LexborNode]:
        """Those of the first page."""
        return [match.item for match in self._matches[0] if not match.is_record]

    @cached_property
    def _around(self) -> Surroundings:
        return Surroundings([match.item for match in self._records[0]])

    @cached_property
    def context(self) -> Context:
        return read_context(self.wrapper, self.documents, self._matches, self._around)

    @cached_property
    def layout(self) -> frozenset[str]:
        return read_layout(self.context, self._records[0], self._around)

    @cached_property
    def conversion(self) -> Conversion:
        before = self._baseline
        # A new wrapper means a new design, which may write its dates the other way round.
        same_design = before is not None and before.wrapper.selects_like(self.wrapper)
        matches = (match for page in self._records for match in page)
        rows = [{**match.row, **match.values} if match.values else match.row for match in matches]
        orders = before.date_orders if before and same_design else {}
        result = convert(rows, self.wrapper, orders, self.locale)
        result.notes += filter(None, map(self._jsonld_note, self.wrapper.fields))
        return result

    def _jsonld_note(self, name: str) -> str | None:
        spec = self.wrapper.fields[name]
        items = (match.item for page in self._matches for match in page)
        scopes = (each.root for each in self.documents) if spec.page else items
        return jsonld.note_on(name, spec, scopes) if spec.jsonld else None

    @cached_property
    def locale(self) -> Locale:
        dated = [n for n, spec in self.wrapper.fields.items() if spec.type in ("date", "datetime")]
        places = (match.places[name] for name in dated for match in self._matches[0])
        language = self.documents[0].language_at(next(filter(None, places), None)) if dated else ""
        return Locale(language, self._policy.timezone)

    @cached_property
    def records(self) -> tuple[Record, ...]:
        """What is published: the records that pass `where` and `unless`."""
        return filtered(self.conversion.records, self._policy)

    def members(self, page: int) -> list[tuple[str, Node]]:
        """The node of every member of a page's lists, with its field."""
        return member_nodes(self._matches[page], self.documents[page])

    def why_empty(self) -> str:
        item, document = self.wrapper.item, self.documents[0]
        if document.problem:
            return document.problem
        if self.wrapper.format.is_table:
            return _why_no_rows(self.wrapper, document)
        if note := next(filter(None, map(self._jsonld_note, self.wrapper.fields)), None):
            return note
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


def _why_no_rows(wrapper: Wrapper, document: Document) -> str:
    rows = document.data.items(wrapper.item) if document.data else []
    if not rows:
        return "The table has no rows."
    columns = ", ".join(f'"{cell.key}"' for cell in rows[0].members[:MOST_COLUMNS_NAMED])
    return f"No field's column has a value. The columns are {columns}."
