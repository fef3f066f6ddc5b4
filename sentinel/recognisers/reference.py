"""The recognisers as WHIRL programs: the definition that `scores` must agree with."""

from collections.abc import Sequence
from importlib.resources import files

from sentinel.extract import Document
from sentinel.recognisers.page_relations import PAGE_RELATIONS
from sentinel.recognisers.pieces import LEAST_LIKENESS, Kind, Method
from sentinel.whirl.database import Answer, Database, Relation
from sentinel.whirl.parser import parse


def rank_by_views(
    document: Document, kind: Kind, method: Method, examples: Sequence[str] = ()
) -> list[Answer]:
    """Each answer holds a piece's tag paths: one for a list, two for a hotlist."""
    program = parse(files(__package__).joinpath(f"{kind}.whirl").read_text("utf-8"))
    relations = {
        name: read(document) for name, read in PAGE_RELATIONS.items() if name in program.inputs
    }
    database = Database(program, relations | {"R": Relation(["text"], [[e] for e in examples])})
    if method in ("rlike", "backoff"):
        alike = database.materialise("R_extracted_by", epsilon=LEAST_LIKENESS)
        if alike or method == "rlike":
            return database.materialise("R_like_piece")
    by_anchors = kind == "hotlist" and method != "fruitful"
    return database.materialise("anchorlike_piece" if by_anchors else "fruitful_piece")
