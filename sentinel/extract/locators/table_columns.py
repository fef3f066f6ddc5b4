"""Which header stands over which cell, with `colspan` and `rowspan` laid out."""

import re

from sentinel.extract.text import match_key
from sentinel.extract.tree import Node

LEADING_NUMBER = re.compile(r"\s*\+?([0-9]{1,6})")
WIDEST_SPAN = 100
"""Pages write colspan="1000" for "the whole row"."""
HEADER_ROWS = 3
"""Headers are sought in this many rows at the top. Few tables stack more."""


class Grid:
    """One table's cells by row and column, and its columns by header."""

    def __init__(self, table: Node) -> None:
        rows = [row for section in table.children for row in section.children if row.tag == "tr"]
        self.cells: dict[Node, dict[int, Node]] = {}
        self.column_of: dict[Node, int] = {}
        hanging: dict[int, tuple[Node, int]] = {}
        group = None
        for row in rows:
            # A span ends with its row group.
            if row.parent is not group:
                group, hanging = row.parent, {}
            placed = {column: cell for column, (cell, _) in hanging.items()}
            hanging = {c: (cell, left - 1) for c, (cell, left) in hanging.items() if left > 1}
            column = 0
            for cell in row.children:
                if cell.tag not in ("td", "th"):
                    continue
                while column in placed:
                    column += 1
                self.column_of[cell] = column
                depth = _span(cell, "rowspan") or len(rows)
                for _ in range(min(_span(cell, "colspan") or 1, WIDEST_SPAN)):
                    placed[column] = cell
                    if depth > 1:
                        hanging[column] = (cell, depth - 1)
                    column += 1
            self.cells[row] = placed
        # The lowest row of headers is the most exact. Old pages write headers as plain cells.
        top = rows[:HEADER_ROWS]
        self.header_rows = [row for row in reversed(top) if _is_header(row)] or rows[:1]
        self.columns: dict[str, int] = {}
        for row in [*self.header_rows, *top]:
            for column, cell in sorted(self.cells[row].items()):
                self.columns.setdefault(match_key(cell.text), column)


class Tables:
    """The grids of one page's tables, each laid out once."""

    def __init__(self) -> None:
        self._grids: dict[Node, Grid] = {}

    def cell_under(self, item: Node, header: str) -> Node | None:
        """The cell of the item's row in that column. A header is no value of its own column."""
        row = _nearest(item, ("tr",))
        grid = self._grid(row)
        key = match_key(header)
        if row is None or grid is None or key not in grid.columns:
            return None
        cell = grid.cells[row].get(grid.columns[key])
        if cell is None or match_key(cell.text) == key:
            return None
        # A cell that spans the row is a pager or a notice.
        return cell if grid.column_of[cell] == grid.columns[key] else None

    def header_over(self, node: Node) -> Node | None:
        cell = _nearest(node, ("td", "th"))
        grid = self._grid(cell.parent if cell else None)
        if cell is None or grid is None or cell.parent in grid.header_rows:
            return None
        headers = (grid.cells[row].get(grid.column_of[cell]) for row in grid.header_rows)
        return next((header for header in headers if header and header.text), None)

    def _grid(self, row: Node | None) -> Grid | None:
        table = row.parent.parent if row and row.parent else None
        if row is None or table is None or table.tag != "table":
            return None
        if table not in self._grids:
            self._grids[table] = Grid(table)
        return self._grids[table] if row in self._grids[table].cells else None


def _is_header(row: Node) -> bool:
    in_head = row.parent is not None and row.parent.tag == "thead"
    return in_head or 2 * sum(cell.tag == "th" for cell in row.children) > len(row.children)


def _span(cell: Node, name: str) -> int:
    """A `rowspan` of 0 reaches to the end of its row group."""
    value = LEADING_NUMBER.match(cell.attrs.get(name) or "")
    return int(value[1]) if value else 1


def _nearest(node: Node, tags: tuple[str, ...]) -> Node | None:
    return node if node.tag in tags else next((a for a in node.ancestors() if a.tag in tags), None)
