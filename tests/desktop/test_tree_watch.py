"""When the tree watcher reads."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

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
    reads = reading.watch_tree(None, stop, interval_s=NEVER_S, use=reading.WindowUse(at_rest, lambda: 0))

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


class Script:
    """A tree and the clock. A read takes 0.1 s, and at `AT_S` the tree changes, with the given sign of that."""

    AT_S, END_S = 31.0, 60.0

    def __init__(self, sign):
        self.now, self._sign, self._read_at = 0.0, sign, 0.0

    def perf_counter(self):
        return self.now

    def used_at(self):
        return self.AT_S if self._sign == "used" and self.now >= self.AT_S else 0.0

    def read(self, budget):
        self._read_at, self.now = self.now, self.now + 0.1
        return replace(blank_node("Window"), name="new" if self._read_at >= self.AT_S else "old")

    def wait(self, timeout_s):
        self.now += timeout_s + 1e-6
        return self._sign == "announced" and self._read_at < self.AT_S <= self.now

    def is_set(self):
        return False

    clear = close = is_set


@pytest.mark.parametrize(("sign", "within_s"), [("used", 0.15), ("announced", 0.15), (None, 15)])
def test_an_idle_window_is_seldom_read_and_any_change_brings_the_usual_pace_back(monkeypatch, sign, within_s):
    script = Script(sign)
    monkeypatch.setattr(reading, "open_tree", lambda *_: script)
    monkeypatch.setattr(reading, "time", script)
    watched = reading.watch_tree(None, script, interval_s=0.25, use=reading.WindowUse(script, script.used_at))
    reads = list(itertools.takewhile(lambda read: read.began < script.END_S, watched))

    (found_at,) = (read.began for read in reads[1:] if read.root)
    assert script.AT_S <= found_at <= script.AT_S + within_s
    assert sum(3 < read.began < script.AT_S for read in reads) == 2
    assert sum(found_at < read.began < found_at + 2 for read in reads) == 5
