"""Do independent pieces of work on several cores, and yield the answers in order."""

import contextlib
import gc
import multiprocessing
import os
import platform
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.util import Finalize
from typing import Generic, TypeVar

from uicaliper.files import git_batch

T = TypeVar("T")
R = TypeVar("R")

# This many pieces are queued for each worker, so that one slow piece leaves no core idle. A screen that has changed
# takes as long as a few hundred that have not.
_AHEAD = 256
# A check makes many small objects and no cycles, so collecting as often as usual would waste 4% of its time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_MOST_WORKERS = 61  # Windows cannot wait for more.
# For mallopt: one heap for all threads, which serves blocks up to the largest size allowed and keeps what is freed.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_GLIBC_SETTINGS = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 32 << 20, _M_TRIM_THRESHOLD: 256 << 20}


class _Task(Generic[T, R]):
    def __init__(self, piece: T) -> None:
        self.piece = piece
        self.future: Future[R] | None = None

    @property
    def is_answered(self) -> bool:
        future = self.future
        return bool(future and future.done() and not future.cancelled() and future.exception() is None)

    def answer(self) -> R:
        assert self.future
        return self.future.result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Callable[[T], R], pieces: Sequence[T], jobs: int, crashed: Callable[[T], R]
) -> Iterator[R]:
    """When a worker dies, the first unanswered piece is tried again in a process of its own.

    If that dies too, as for lack of memory, `crashed` gives the piece's answer.
    """
    if min(jobs, len(pieces)) <= 1:
        yield from map(work, pieces)
        return
    waiting = deque(map(_Task[T, R], pieces))
    while waiting:
        try:
            yield from _pooled(work, waiting, min(jobs, len(waiting), _MOST_WORKERS))
        except BrokenProcessPool:
            while waiting and waiting[0].is_answered:
                yield waiting.popleft().answer()
            if waiting:
                yield from _alone(work, waiting.popleft(), crashed)


def _alone(work: Callable[[T], R], task: _Task[T, R], crashed: Callable[[T], R]) -> Iterator[R]:
    try:
        yield from _pooled(work, deque([task]), 1)
    except BrokenProcessPool:
        yield crashed(task.piece)


def _pooled(work: Callable[[T], R], waiting: deque[_Task[T, R]], jobs: int) -> Iterator[R]:
    """A task leaves `waiting` once its answer is yielded. What an earlier pool has answered is not done again."""
    # Forking spares each worker the start of Python, but is safe only with no other thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool, queued = ProcessPoolExecutor(jobs, context, _prepare_worker), 0
    try:
        while waiting:
            while queued < min(len(waiting), _AHEAD * jobs):
                if not (task := waiting[queued]).is_answered:
                    task.future = pool.submit(work, task.piece)
                queued += 1
            answer = waiting[0].answer()
            waiting.popleft()
            queued -= 1
            yield answer
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C.
    # Every core has a worker already, so the libraries need no threads of their own.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    _keep_freed_memory()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    until_exit = contextlib.ExitStack()
    until_exit.enter_context(git_batch.sharing_one_git())
    Finalize(None, until_exit.close, exitpriority=0)  # A forked worker runs nothing from `atexit`.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """glibc hands each freed image back to the system, and fetching its pages again is a tenth of the work."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        mallopt = ctypes.CDLL(None).mallopt
        for setting, value in _GLIBC_SETTINGS.items():
            mallopt(setting, value)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
