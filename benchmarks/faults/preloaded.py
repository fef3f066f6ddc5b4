"""What the forks would otherwise import again in each life."""

import gc
import pkgutil
from importlib import import_module

import sentinel

PACKAGES = (
    "cli.run",
    "cli.worker",
    "decide",
    "extract",
    "repair",
    "service",
    "store.db",
    "template",
)
LIBRARIES = (
    "benchmarks.faults.forks",
    "anyio._backends._asyncio",
    "httpcore",
    "uvicorn.protocols.http.auto",
    "sqlalchemy.dialects.postgresql.psycopg",
    "sqlalchemy.dialects.sqlite",
)

for module in pkgutil.walk_packages(sentinel.__path__, "sentinel."):
    if module.name.removeprefix("sentinel.").startswith(PACKAGES):
        import_module(module.name)
for name in LIBRARIES:
    import_module(name)
gc.freeze()
