"""What whole processes cost, for the benchmarks that run `verify` beside odiff."""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

VERIFY = (Path(sys.executable).with_name("uicaliper"), "verify")
# The product has no switch for this. Forked workers inherit the patch.
_WITHOUT_TEXT = """
import sys
from uicaliper.cli.main import main
from uicaliper.verify import check
assert check._read_line
check._read_line = lambda *_: None
sys.exit(main())
"""
VERIFY_WITHOUT_TEXT = (sys.executable, "-c", _WITHOUT_TEXT, "verify")
# A verdict of ours, or odiff's codes for other sizes and for other pixels. A crash must not count as speed.
_VERDICT_CODES = (0, 4, 21, 22)
# An installed package has bytecode. Without it, each run would compile its imports anew.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float


def add_options(parser: argparse.ArgumentParser, rows: Sequence[str]) -> None:
    installed = next(Path(__file__).parents[1].glob(".tools/peers/node_modules/@odiff/*/odiff"), None)
    odiff = installed or shutil.which("odiff")
    parser.add_argument("--odiff", default=odiff, required=not odiff, help="its native binary")
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)


def _cpu_of_children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(commands: Sequence[Sequence]) -> Cost:
    cpu_s, started = _cpu_of_children_s(), time.perf_counter()
    for argv in commands:
        ended = subprocess.run(
            argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=_ENVIRONMENT, check=False
        )
        if ended.returncode not in _VERDICT_CODES:
            sys.exit(f"{argv} ended with {ended.returncode}: {ended.stderr.decode()}")
    return Cost(time.perf_counter() - started, _cpu_of_children_s() - cpu_s)


def compare(
    name: str,
    ours: Sequence[Sequence],
    peer: str,
    theirs: Sequence[Sequence],
    target: float | None,
    rounds: int,
) -> None:
    """Print the medians over rounds in which the two sides take turns."""
    costs = [(cost_of(ours), cost_of(theirs)) for _ in range(rounds)]
    print(f"{name} (target {target}x)" if target else name)
    for index, kind in enumerate(("wall", "CPU")):
        mine, other = (statistics.median(both[side][index] for both in costs) for side in (0, 1))
        ratio = statistics.median(a[index] / b[index] for a, b in costs)
        print(f"  {kind:<4} {mine:7.3f} s, {peer} {other:7.3f} s: {ratio:.2f}x", flush=True)
