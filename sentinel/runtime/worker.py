"""A worker process: runs pickled jobs from its parent's pipe, one at a time, until it closes."""

import faulthandler
import os
import pickle
import signal
import struct
import sys
import traceback
from importlib import import_module
from typing import BinaryIO

from sentinel.errors import SentinelError

LENGTH = struct.Struct("!Q")
READY = b"!"


def serve(jobs: BinaryIO, answers: BinaryIO, most_seconds: float) -> None:
    while header := jobs.read(LENGTH.size):
        message = jobs.read(LENGTH.unpack(header)[0])
        # The parent enforces the limit. This ends a stuck worker whose parent was killed.
        faulthandler.dump_traceback_later(most_seconds, exit=True)
        answer = _answer(message)
        faulthandler.cancel_dump_traceback_later()
        answers.write(LENGTH.pack(len(answer)) + answer)
        answers.flush()


def _answer(message: bytes) -> bytes:
    try:
        job, args, kwargs = pickle.loads(message)
        return pickle.dumps(("done", job(*args, **kwargs)))
    except SentinelError as error:
        return pickle.dumps(("refused", error))
    except Exception as error:
        return pickle.dumps(("crashed", (type(error).__name__, traceback.format_exc())))


def main(most_seconds: float, modules: list[str]) -> None:
    # These reach the whole process group, and the parent decides when its workers end.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers:
        # A library's stray print must not land among the answers.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for module in modules:
            import_module(module)
        answers.write(READY)
        answers.flush()
        serve(sys.stdin.buffer, answers, most_seconds)


if __name__ == "__main__":
    try:
        main(float(sys.argv[1]), sys.argv[2:])
    except BrokenPipeError:
        os._exit(1)
