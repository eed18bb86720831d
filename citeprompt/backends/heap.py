"""Reusing freed memory from step to step, where the allocator is glibc's."""

import ctypes
import platform
from functools import cache
from pathlib import Path

GROWTH = 1.25  # over what a few steps need, before the holes are handed back
_SETTLING = 3  # steps that show what they need
_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # from malloc.h
_STATM = Path("/proc/self/statm")


class _Heap:
    def __init__(self) -> None:
        self._glibc, self._steps, self._needed = ctypes.CDLL(None), 0, 0
        # By default each large tensor goes back to the system, only to be faulted in again.
        self._glibc.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        self._glibc.mallopt(_MMAP_MAX, 0)

    def tidy(self) -> None:
        self._steps += 1
        if self._steps <= _SETTLING:
            self._needed = _resident()
        elif _resident() > GROWTH * self._needed:
            self._glibc.malloc_trim(0)
            self._steps = 0


def tidy_heap() -> None:
    """Call this between steps: tensors of ever new sizes leave holes in the memory that is kept."""
    if heap := _heap():
        heap.tidy()


@cache
def _heap() -> _Heap | None:
    return _Heap() if platform.libc_ver()[0] == "glibc" and _STATM.exists() else None


def _resident() -> int:
    return int(_STATM.read_text().split()[1])
