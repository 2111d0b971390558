"""When the tree watcher reads."""

import threading
from concurrent.futures import ThreadPoolExecutor

from uicaliper.backends.tree_building import blank_node
from uicaliper.desktop.tree import reading

NEVER_S = 3600


class SilentTree:
    """It announces no change."""

    def read(self, budget):
        return blank_node("Window")

    def wait(self, timeout_s):
        return threading.Event().wait(timeout_s)

    def close(self):
        pass


def test_the_tree_is_read_when_the_window_comes_to_rest_and_once_more_at_the_stop(monkeypatch):
    monkeypatch.setattr(reading, "open_tree", lambda *_: SilentTree())
    stop, at_rest = threading.Event(), threading.Event()
    reads = reading.watch_tree(None, stop, interval_s=NEVER_S, at_rest=at_rest)

    with ThreadPoolExecutor(1) as thread:
        try:
            first = thread.submit(next, reads).result(30)
            at_rest.set()
            second = thread.submit(next, reads).result(30)
        finally:
            stop.set()
    (last,) = reads

    assert [read.root for read in (first, second, last)] == [blank_node("Window"), None, None]
    assert first.ended <= second.began <= second.ended <= last.began
