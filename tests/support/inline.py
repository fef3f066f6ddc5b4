"""A stand-in for the worker pool, since a worker takes a second to start."""

import pickle


class InlinePool:
    """Runs jobs in this process. Jobs, results and errors are pickled, as they are for a worker."""

    def __init__(self, size=None, *_, **__):
        self.size = size or 1

    async def run(self, job, /, *args, **kwargs):
        job, args, kwargs = _copied((job, args, kwargs))
        try:
            return _copied(job(*args, **kwargs))
        except Exception as error:
            raise _copied(error) from error

    async def aclose(self):
        pass


def _copied(value):
    return pickle.loads(pickle.dumps(value))
