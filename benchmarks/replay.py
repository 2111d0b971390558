"""How reliably a recording replays: `uicaliper desktop -- python -m benchmarks.replay`.

Twelve steps are recorded once. Each replay has a new app at another place. The second series has a busy core.
"""

import functools
import itertools
import statistics
import sys
import time

from benchmarks.bench import workbench
from tests.replay.sessions import record_form, replay, verdicts
from tests.support.commands import Running
from tests.support.desk import X11Desk
from tests.support.form import Form

RUNS = 20


def series(desk, recording):
    passed, seconds = 0, []
    for run in range(RUNS):
        form = desk.open_form("--at", 37 + 61 * run, 500 - 23 * run)
        started = time.perf_counter()
        done, steps = replay(recording, form.target)
        seconds.append(time.perf_counter() - started)
        form.close()
        passed += done.returncode == 0 and len(steps) == 12
        if done.returncode:
            print(verdicts(steps), done.stderr, file=sys.stderr)
    return f"{passed} of {RUNS} passed, median {statistics.median(seconds):.1f} s"


def main():
    with workbench() as (folder, spawn):
        numbers = itertools.count()
        desk = X11Desk(spawn, lambda *args: Form(spawn, folder / f"{next(numbers)}.json", *args))
        record_form(desk, functools.partial(Running, spawn, folder), folder / "customer")
        print("idle machine:", series(desk, folder / "customer"), flush=True)
        spawn(sys.executable, "-c", "while True: pass")
        print("one core busy:", series(desk, folder / "customer"))


if __name__ == "__main__":
    main()
