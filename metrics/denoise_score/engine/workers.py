"""Threads for decoders and kernels, which run without Python's global lock.

Loops may be nested. The outermost one with several items uses the threads, and those inside it run
as plain loops.
"""

import functools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_FEWEST_PIXELS_PER_SHARE = 100_000  # for fewer, waking a thread takes longer than the work
_this_thread = threading.local()

# Held while code is imported or loaded. A process forked halfway through that would inherit locks
# that no thread of its own will release, so a fork waits for this one.
no_fork = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )


@functools.cache
def usable_cpus() -> int:
    """The CPUs that this process may use, under its affinity and a container's quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        paths = [Path("/sys/fs/cgroup", name) for name in files]
        if all(os.access(path, os.R_OK) for path in paths):
            quota, period = " ".join(path.read_text() for path in paths).split()
            if quota.isdigit():
                cpus = min(cpus, math.ceil(int(quota) / int(period)))
    return cpus


@functools.cache
def _pool(count: int, _process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(count, initializer=lambda: setattr(_this_thread, "is_worker", True))


@dataclass(frozen=True)
class Workers:
    """A number of threads to spread work over."""

    count: int = 1

    @classmethod
    def up_to(cls, count: int | None) -> "Workers":
        """This many threads or, for None, one for each usable CPU."""
        return cls(usable_cpus() if count is None else max(count, 1))

    @property
    def _free(self) -> int:
        return 1 if getattr(_this_thread, "is_worker", False) else self.count

    def _start(self, work: Callable[[Item], Outcome], item: Item) -> Future[Outcome]:
        try:
            return _pool(self.count, os.getpid()).submit(work, item)
        except RuntimeError as error:
            if "shutdown" not in str(error):
                raise
        # Python closes every pool when the main thread ends, though other threads may go on.
        done: Future[Outcome] = Future()
        done.set_result(work(item))
        return done

    def map(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        """`work` on each item, in order. Only a few run ahead, so memory stays small."""
        if self._free == 1 or len(items) < 2:
            yield from map(work, items)
            return
        ahead: deque[Future[Outcome]] = deque()
        try:
            for item in items:
                ahead.append(self._start(work, item))
                if len(ahead) > 2 * self.count:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()

    def shares_for(self, pixels: int) -> int:
        """Into how many shares it pays to split the work on one plane."""
        most = pixels // _FEWEST_PIXELS_PER_SHARE
        return min(self._free, most) if most > 1 else 1

    def share(self, work: Callable[[int], Outcome], shares: int) -> list[Outcome]:
        """`work` on each share's number. This thread takes the first, which saves waking one."""
        if shares == 1:
            return [work(0)]
        others = [self._start(work, share) for share in range(1, shares)]
        try:
            return [work(0), *(other.result() for other in others)]
        finally:
            for other in others:  # wait even after Ctrl-C, since they write to the caller's arrays
                other.exception()
