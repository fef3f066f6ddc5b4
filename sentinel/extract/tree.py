"""A parsed page as plain Python objects, for code that walks all of it."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Set

from selectolax.lexbor import LexborNode

from sentinel.extract.text import INVISIBLE, SEPARATING, collapse


class Node:
    """An element. Its descendants are the nodes from `index + 1` up to `stop`."""

    __slots__ = (
        "attrs",
        "children",
        "depth",
        "end",
        "index",
        "parent",
        "path",
        "position",
        "start",
        "stop",
        "tag",
        "tree",
    )

    def __init__(
        self, tree: "Tree", tag: str, attrs: Mapping[str, str | None], parent: "Node | None"
    ) -> None:
        self.tree = tree
        self.tag = tag
        self.attrs = attrs
        self.parent = parent
        self.children: list[Node] = []
        self.index = self.stop = len(tree.nodes)
        self.depth: int = parent.depth + 1 if parent else 0
        self.position = len(parent.children) + 1 if parent else 1
        """As `:nth-child` counts."""
        self.path = 0
        """A number shared by the nodes with the same tags from the root down."""
        self.start = self.end = 0
        """Where its text lies in `tree.text`."""

    def __repr__(self) -> str:
        return f"<{self.tag} #{self.index}>"

    @property
    def text(self) -> str:
        return self.tree.text[self.start : self.end]

    @property
    def classes(self) -> list[str]:
        return (self.attrs.get("class") or "").split()

    def ancestors(self) -> Iterator["Node"]:
        """Nearest first."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    def descendants(self) -> list["Node"]:
        return self.tree.nodes[self.index + 1 : self.stop]

    def contains(self, other: "Node") -> bool:
        """A node contains itself."""
        return self.index <= other.index < self.stop


class Tree:
    """The elements in document order. Scripts, styles and `noscript` are there, but empty."""

    def __init__(self, root: LexborNode, without: Set[int] = frozenset()) -> None:
        """`without` has the identities of elements to leave out, with all that they hold."""
        self.nodes: list[Node] = []
        self.text = ""
        """All visible text. Any node's text is a slice of it."""
        self.runs: list[tuple[int, int, Node]] = []
        """Start, end and parent of each text node that is not blank."""
        self.by_id: dict[int, Node] = {}
        self.sources: list[LexborNode] = []
        self._read(root, without)

    def _read(self, root: LexborNode, without: Set[int]) -> None:
        parts: list[str] = []
        paths: dict[tuple[int, str], int] = {}
        length = 0
        space_due = False
        textless: list[Node] = []
        parent: Node | None = None
        source: LexborNode | None = root
        # A loop and not recursion: pages can nest deeper than Python's stack.
        while source is not None or parent is not None:
            if source is None:
                assert parent is not None
                parent.stop, parent.end = len(self.nodes), length
                if textless and textless[-1] is parent:
                    textless.pop().start = length
                space_due = space_due or parent.tag in SEPARATING
                source = self.sources[parent.index].next if parent.parent else None
                parent = parent.parent
                continue
            tag = source.tag or "-"
            if tag == "-text" and parent is not None:
                raw = source.text_content or ""
                if raw and not raw.isspace():
                    words = collapse(raw)
                    if length and (space_due or raw[0].isspace()):
                        parts.append(" ")
                        length += 1
                    for opened in textless:
                        opened.start = length
                    textless.clear()
                    parts.append(words)
                    self.runs.append((length, length + len(words), parent))
                    length += len(words)
                    space_due = raw[-1].isspace()
                else:
                    space_due = space_due or bool(raw)
            elif tag[0] != "-" and (identity := source.mem_id) not in without:
                node = Node(self, tag, source.attributes, parent)
                node.path = paths.setdefault((parent.path if parent else -1, tag), len(paths))
                if parent:
                    parent.children.append(node)
                self.nodes.append(node)
                self.sources.append(source)
                self.by_id[identity] = node
                textless.append(node)
                space_due = space_due or tag in SEPARATING
                parent, source = node, None if tag in INVISIBLE else source.child
                continue
            source = source.next
        self.text = "".join(parts)

    def texts(self, within: Node | None = None) -> list[str]:
        """The text nodes that are not blank, in page order."""
        start, end = (within.start, within.end) if within else (0, len(self.text))
        first, stop = (bisect_left(self.runs, at, key=lambda run: run[0]) for at in (start, end))
        return [self.text[run[0] : run[1]] for run in self.runs[first:stop]]

    @property
    def root(self) -> Node:
        return self.nodes[0]
