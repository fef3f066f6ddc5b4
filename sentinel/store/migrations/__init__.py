"""Alembic migrations. A file in versions/ is named REVISION_what.py, and revisions count up."""

from pathlib import Path

from sqlalchemy import Connection

FOLDER = Path(__file__).parent
REVISIONS = sorted(file.name.partition("_")[0] for file in FOLDER.glob("versions/[0-9]*.py"))
VERSION_TABLE = "sentinel_schema"


def upgrade(db: Connection) -> None:
    # Alembic is slow to import, and almost no start needs it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
