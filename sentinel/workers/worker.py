"""A worker process: runs pickled jobs from its parent's pipe, one at a time, until it closes."""

import fcntl
import gc
import os
import pickle
import signal
import struct
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO

from sentinel.errors import SentinelError

LENGTH = struct.Struct("!Q")
READY = b"!"
PIPE_SIZE = 2**19
LONG_JOB_SECONDS = 0.04
"""Of CPU. A longer job is a search, beside which a garbage collection costs little."""


def serve(jobs: BinaryIO, results: BinaryIO, most_seconds: float) -> None:
    """Run jobs until the pipe closes. Each message is its length and a pickle."""
    while header := jobs.read(LENGTH.size):
        message = jobs.read(LENGTH.unpack(header)[0])
        # The parent enforces the limit. This ends a stuck worker whose parent was killed.
        signal.setitimer(signal.ITIMER_REAL, most_seconds)
        started, modules = time.process_time(), len(sys.modules)
        result = _run_job(message)
        signal.setitimer(signal.ITIMER_REAL, 0)
        results.write(LENGTH.pack(len(result)) + result)
        results.flush()
        # A search leaves whole pages in cycles, which would pile up until a full collection.
        if time.process_time() - started > LONG_JOB_SECONDS:
            gc.collect()
            # Each later collection would walk the libraries that this job has loaded.
            if len(sys.modules) > modules:
                gc.freeze()


def _run_job(message: bytes) -> bytes:
    try:
        job, args, kwargs = pickle.loads(message)
        return pickle.dumps(("done", job(*args, **kwargs)))
    except SentinelError as error:
        return pickle.dumps(("raised", error))
    except Exception as error:
        return pickle.dumps(("crashed", (type(error).__name__, traceback.format_exc())))


def main(most_seconds: float, modules: list[str]) -> None:
    # These reach the whole process group, and the parent decides when its workers end.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as results:
        # A library's stray print must not land among the results.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for module in modules:
            import_module(module)
        gc.freeze()
        if sys.platform == "linux":
            # Most pages then cross in one write.
            with suppress(OSError):
                fcntl.fcntl(sys.stdin, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        results.write(READY)
        results.flush()
        serve(sys.stdin.buffer, results, most_seconds)


if __name__ == "__main__":
    try:
        main(float(sys.argv[1]), sys.argv[2:])
    except BrokenPipeError:
        os._exit(1)
