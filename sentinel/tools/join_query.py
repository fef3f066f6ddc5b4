"""WHIRL over published records, CSV files and a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from sentinel.errors import SentinelError
from sentinel.files.csv_table import read_sheet
from sentinel.files.text import FileReader, as_typed
from sentinel.recognisers.page_relations import PAGE_RELATIONS
from sentinel.tools.load_page import open_page
from sentinel.whirl.database import Answer, Database, Relation
from sentinel.whirl.parser import parse
from sentinel.whirl.program import Atom, Program, ProgramError, atoms_in
from sentinel.whirl.semantics import column_names


@dataclass(frozen=True)
class Inputs:
    """Where relations come from. A file hides a page's relation or a source of the same name."""

    reader: FileReader
    files: Mapping[str, Path]
    page: str | None
    config_path: Path


@dataclass(frozen=True)
class Result:
    columns: Sequence[str]
    answers: Sequence[Answer]
    has_more: bool


def run_query(written: str, inputs: Inputs, r: int, epsilon: float) -> Result:
    """`written` is a program, or `@` and the name of a file that holds one."""
    file = Path(written[1:]) if written.startswith("@") else None
    try:
        program = parse(inputs.reader.text(file) if file else as_typed(written))
        answers = Database(program, _relations(program, inputs)).materialise(None, r + 1, epsilon)
    except ProgramError as error:
        raise SentinelError(f"{file}: {error}" if file else str(error)) from error
    return Result(column_names(program.query), answers[:r], len(answers) > r)


def _relations(program: Program, inputs: Inputs) -> dict[str, Relation]:
    uses: dict[str, Atom] = {}
    for clause in program.clauses:
        for atom in atoms_in(clause.body):
            uses.setdefault(atom.relation, atom)
    relations = {}
    for name, path in inputs.files.items():
        use = uses.get(name)
        sheet = read_sheet(path, inputs.reader, len(use.terms) if use and not use.columns else None)
        relations[name] = Relation(sheet.columns, sheet.rows)
    if inputs.page:
        document = open_page(inputs.page, inputs.reader.note)
        for name, encode in PAGE_RELATIONS.items():
            if name in program.inputs and name not in relations:
                relations[name] = encode(document)
    if missing := [uses[name] for name in program.inputs if name not in relations]:
        relations |= _sources(missing, inputs, [*relations, *program.views])
    return relations


def _sources(wanted: Sequence[Atom], inputs: Inputs, others: Sequence[str]) -> dict[str, Relation]:
    if not inputs.config_path.exists():
        raise _unknown(wanted[0], others, f"There is no {inputs.config_path} to hold sources.")
    # A query of files alone does not pay for importing the store.
    from sentinel.service.output.published import published
    from sentinel.service.output.wording import as_text
    from sentinel.service.workspace import open_workspace

    with open_workspace(inputs.config_path) as workspace:
        names = workspace.config.sources
        for atom in wanted:
            if atom.relation not in names:
                raise _unknown(atom, [*others, *names], "No source has that name.")
        sources = published(workspace, [atom.relation for atom in wanted])
    relations = {}
    for each in sources:
        status = each.status
        if status.fetched_at is None:
            inputs.reader.note(f"{status.source} has no records yet. Run `sentinel check`.")
        elif status.broken:
            when = f"{status.fetched_at:%Y-%m-%d %H:%M %Z}"
            inputs.reader.note(f"{status.source} is not healthy: its records are from {when}.")
        values = ([record.get(name) for name in each.fields] for record in each.records)
        rows = [list(map(as_text, row)) for row in values]
        relations[status.source] = Relation(each.fields, rows)
    return relations


def _unknown(atom: Atom, known: Sequence[str], cause: str) -> ProgramError:
    name = atom.relation
    if close := get_close_matches(name, known, n=1):
        way_out = f'Did you mean "{close[0]}"?'
    elif name in PAGE_RELATIONS:
        way_out = "For a page's relations, give --page."
    else:
        way_out = f"{cause} For a CSV file, give --relation {name}=FILE.csv."
    return ProgramError(f'there is no relation "{name}". {way_out}', atom.place)
