"""A warm tree read beside pyatspi, in one run: `uicaliper desktop -- python -m benchmarks.tree`.

CPU is the reader's, the accessibility bus's and the app's. The peer needs Debian's python3-pyatspi. It reads
each node's role, name, states and text, and skips what is not visible; ours also reads bounds and ids.

Then `read` of 5,000 controls under one parent, beside `read` of 500. Each is the first read of a new app.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

import uicaliper
from benchmarks.cpu import cpu_s
from tests.support import launching
from uicaliper.desktop.connect import open_tree
from uicaliper.model.ports import Budget

ROUNDS = 5
# Enough reads in a round that the system's 10 ms accounting of other processes does not matter.
ROUND_S = 0.4
FEW, MANY, CROWD_ROUNDS = 500, 5000, 3

PEER = """
import sys, time, pyatspi

def read(node):
    states = node.getState()
    facts = [node.getRole(), node.name]
    if not states.contains(pyatspi.STATE_VISIBLE):
        return 0
    if "Text" in pyatspi.listInterfaces(node):
        facts.append(node.queryText().getText(0, -1))
    return 1 + sum(read(child) for child in node if child)

app = next(app for app in pyatspi.Registry.getDesktop(0) if app.get_process_id() == int(sys.argv[1]))
for _ in sys.stdin:
    began = time.process_time()
    app.clear_cache()  # as ours, it must not answer from an earlier read
    print(read(app[0]), time.process_time() - began, flush=True)
"""


def accessibility_buses():
    return [
        process
        for process in psutil.Process().parent().children(recursive=True)
        if "accessibility.conf" in " ".join(process.cmdline())
    ]


def cpu_of(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def one_round(read, others):
    """Nodes, and CPU seconds a read."""
    began, spent, reads = time.perf_counter(), -cpu_of(others), 0
    while time.perf_counter() - began < ROUND_S:
        nodes, own_s = read()
        spent, reads = spent + own_s, reads + 1
    return nodes, (spent + cpu_of(others)) / reads


def compare(label, process, window):
    others = [psutil.Process(process.pid), *accessibility_buses()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        closing(open_tree(window)) as tree,
        subprocess.Popen(["/usr/bin/python3", "-c", PEER, str(process.pid)], **pipes) as peer,
    ):

        def ours():
            began = time.process_time()
            root = tree.read(Budget(max_rows=1000, timeout_s=60))
            return sum(1 for _ in root.walk()), time.process_time() - began

        def theirs():
            print(file=peer.stdin, flush=True)
            nodes, spent = peer.stdout.readline().split()
            return int(nodes), float(spent)

        ours(), theirs()
        rounds = [(one_round(ours, others), one_round(theirs, others)) for _ in range(ROUNDS)]
    ours_s, theirs_s = (statistics.median(pair[side][1] for pair in rounds) for side in (0, 1))
    (our_nodes, _), (their_nodes, _) = rounds[-1]
    print(
        f"{label}: {ours_s * 1000:.0f} ms ({our_nodes} nodes, paragraphs joined), "
        f"pyatspi {theirs_s * 1000:.0f} ms ({their_nodes} nodes): {ours_s / theirs_s:.2f}x",
        flush=True,
    )


def long_page():
    section = (
        "<h2>Part {0}</h2><p>Some <b>bold</b> text and <a href='#{0}'>a link</a>.<ul><li>One<li>Two</ul>"
    )
    return "<title>Long</title>" + "".join(map(section.format, range(150))) + "<p>The end"


@contextmanager
def crowd(toolkit, count):
    """Yields the app's process and window, once it has finished drawing."""
    argv = (sys.executable, launching.APPS / "crowd.py", toolkit, count, 20)
    with launching.app(*argv, title="Crowd", env={"GSK_RENDERER": "cairo"}) as (process, window):
        spent = -1.0
        while cpu_s(process.pid) - spent > 0.02:
            spent = cpu_s(process.pid)
            time.sleep(0.3)
        yield process, window


def read_crowd(toolkit, count):
    """CPU seconds, and whether the text says that it was cut."""
    with crowd(toolkit, count) as (process, window):
        pids = [process.pid, *(bus.pid for bus in accessibility_buses())]
        began = time.process_time() + sum(map(cpu_s, pids))
        text = uicaliper.read_text(window, max_chars=1_000_000)
        return time.process_time() + sum(map(cpu_s, pids)) - began, "Cut: the window" in text


def compare_crowds(toolkit):
    rounds = [(read_crowd(toolkit, FEW), read_crowd(toolkit, MANY)) for _ in range(CROWD_ROUNDS)]
    few_s, many_s = (statistics.median(pair[side][0] for pair in rounds) for side in (0, 1))
    how = "in part, with the cut stated" if any(is_cut for _, (_, is_cut) in rounds) else "whole"
    print(
        f"read of {MANY:,} {toolkit} controls under one parent ({how}): {many_s * 1000:.0f} ms, "
        f"of {FEW} {few_s * 1000:.0f} ms: {many_s / few_s:.1f}x (linear is {MANY // FEW}x)",
        flush=True,
    )


def main():
    with launching.mousepad() as started:
        launching.wait_for_node(started[1], control_type="Edit")
        compare("mousepad", *started)
    with launching.app("gtk3-widget-factory") as started:
        launching.wait_for_node(started[1], control_type="Edit")
        compare("gtk3-widget-factory", *started)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (page := Path(folder, "long.html")).write_text(long_page())
        with launching.chromium(page, Path(folder, "profile"), title="Long") as started:
            launching.wait_for_node(started[1], name="The end")
            compare("Chromium", *started)
    for toolkit in ("qt", "gtk3", "gtk4"):
        compare_crowds(toolkit)


if __name__ == "__main__":
    main()
