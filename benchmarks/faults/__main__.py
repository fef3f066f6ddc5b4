"""Kills Sentinel under load, takes away what it needs, and audits what is left.

sudo .venv/bin/python -m benchmarks.faults sqlite|postgresql

Root is needed to mount the small disk that gets filled. Exits with 1 if anything was lost.
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.faults.run import Plan, fault_run


def cpu_seconds() -> int:
    """Without PostgreSQL's, and without the worker processes that a kill has orphaned."""
    own = psutil.Process()
    return round(sum(sum(each.cpu_times()[:4]) for each in (own, *own.children())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    for name in ("kills", "sources", "seed"):
        parser.add_argument(f"--{name}", type=int, default=getattr(Plan, name))
    plan = Plan(**vars(parser.parse_args()))
    folder = Path(tempfile.mkdtemp(prefix="sentinel-faults-"))
    print(f"The logs are in {folder}.", flush=True)
    started = time.monotonic()
    figures, problems = fault_run(plan, folder, lambda line: print(line, flush=True))
    figures["seconds"], figures["CPU seconds"] = round(time.monotonic() - started), cpu_seconds()
    for name, number in figures.items():
        print(f"{number:>9,}  {name}")
    print(*problems, f"{len(problems)} problems", sep="\n")
    raise SystemExit(bool(problems))


if __name__ == "__main__":
    main()
