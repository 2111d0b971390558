"""When the tree watcher reads."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from uicaliper.backends.tree_building import blank_node
from uicaliper.desktop.tree import reading, window_use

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
    stop, use = threading.Event(), window_use.WindowUse()
    reads = reading.watch_tree(None, stop, interval_s=NEVER_S, use=use)

    with ThreadPoolExecutor(1) as thread:
        try:
            first = thread.submit(next, reads).result(30)
            use.note_rest()
            second = thread.submit(next, reads).result(30)
        finally:
            stop.set()
    (last,) = reads

    assert [read.root for read in (first, second, last)] == [blank_node("Window"), None, None]
    assert first.ended <= second.began <= second.ended <= last.began


class Script:
    """A tree and the clock. A read takes 0.1 s, and at `AT_S` the tree changes, with the given sign of that."""

    AT_S, END_S = 31.0, 60.0

    def __init__(self, sign, use):
        self.now, self._sign, self._use, self._is_woken = 0.0, sign, use, False

    def perf_counter(self):
        return self.now

    def read(self, budget):
        began, self.now = self.now, self.now + 0.1
        return replace(blank_node("Window"), name="new" if began >= self.AT_S else "old")

    def wait(self, timeout_s):
        began, self.now = self.now, self.now + timeout_s + 1e-6
        if self._sign and began < self.AT_S <= self.now:
            timed_out_at, self.now = self.now, self.AT_S
            if self._sign == "announced":
                return True
            getattr(self._use, self._sign)()
            self.now = self.now if self._is_woken else timed_out_at
        return False

    def wake(self):
        self._is_woken = True

    def close(self):
        pass


def scripted_reads(monkeypatch, sign, *, tells_of_use=True):
    script = Script(sign, use := window_use.WindowUse())
    monkeypatch.setattr(reading, "open_tree", lambda *_: script)
    monkeypatch.setattr(use.at_rest, "wait", script.wait)
    for module in (reading, window_use):
        monkeypatch.setattr(module, "time", script)
    if tells_of_use:
        use.note_use()
    watched = reading.watch_tree(None, threading.Event(), interval_s=0.25, use=use)
    return list(itertools.takewhile(lambda read: read.began < script.END_S, watched))


@pytest.mark.parametrize(
    ("sign", "within_s"), [("note_use", 0), ("note_rest", 0), ("announced", 0.05), (None, 15)]
)
def test_an_idle_window_is_seldom_read_and_any_change_brings_the_usual_pace_back(monkeypatch, sign, within_s):
    reads = scripted_reads(monkeypatch, sign)

    (found_at,) = (read.began for read in reads[1:] if read.root)
    assert Script.AT_S <= found_at <= Script.AT_S + within_s
    assert sum(3 < read.began < Script.AT_S for read in reads) == 2
    assert sum(found_at < read.began < found_at + 2 for read in reads) == 5


def test_a_window_whose_use_is_not_followed_is_never_idle(monkeypatch):
    reads = scripted_reads(monkeypatch, None, tells_of_use=False)

    assert max(later.began - read.ended for read, later in itertools.pairwise(reads)) < 0.26
