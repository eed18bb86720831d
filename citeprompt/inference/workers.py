"""Running one function over many items, in order, on this machine's cores or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from citeprompt.errors import InputError
from citeprompt.progress import log

# Like `map`. An item on which workers keep dying gives None.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Generator[Any, None, None]]

_AHEAD = 3  # tasks a worker that may be waiting or done


def on_cores(
    count: int, function: Callable[[Any], Any], items: Iterable[Any]
) -> Generator[Any, None, None]:
    from loky import BrokenProcessPool

    todo = deque(items)
    while todo:
        try:
            for result in _pooled(count, function, list(todo)):
                todo.popleft()
                yield result
        except BrokenProcessPool:  # any of the items may be to blame, so the first is tried alone
            try:
                [result] = _pooled(1, function, [todo.popleft()])
            except BrokenProcessPool:
                result = None
            yield result


@contextmanager
def cluster(address: str) -> Iterator[Mapper]:
    try:
        from dask import config
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import resolve_address
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        # Checked first: a client that fails over either hangs as it closes.
        secure = resolve_address(address).startswith("tls:")
        if secure and not config.get("distributed.comm.tls.client.cert"):
            raise ValueError("TLS needs certificates: see docs/classifying.md")
        log.info("Connecting to %s.", address)
        client = Client(address, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        cure = "Start one with: dask scheduler --host 127.0.0.1"
        raise InputError(f"no Dask scheduler can be reached ({error}). {cure}", address) from None

    def mapper(function: Callable[[Any], Any], items: Iterable[Any]) -> Generator[Any, None, None]:
        # A partial keeps Dask from searching our arguments for its own futures.
        futures = (client.submit(partial(function, item), pure=False) for item in items)
        for future in _ahead(futures, lambda: max(sum(client.nthreads().values()), 1)):
            try:
                yield future.result()
            except KilledWorker:
                yield None

    with client:
        if not client.nthreads():
            log.warning("Waiting for a worker. Start one with: dask worker %s", address)
        yield mapper


def _pooled(count: int, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
    # Unlike the standard pool, loky does not run the user's script again in each worker.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        min(count, len(items)),
        initializer=_follow,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": "1"},
    )
    try:
        for future in _ahead((pool.submit(function, item) for item in items), lambda: count):
            yield future.result()
    finally:
        pool.shutdown(kill_workers=True)


def _ahead(futures: Iterator[Any], workers: Callable[[], int]) -> Iterator[Any]:
    """Start a few tasks ahead and no more, so that results never pile up."""
    started: deque[Any] = deque()
    for future in futures:
        started.append(future)
        if len(started) >= _AHEAD * workers():
            yield started.popleft()
    while started:
        yield started.popleft()


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows, a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()
