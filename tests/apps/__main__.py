"""Record real apps, and replay each into the unchanged app and into a changed one, with default flags.

Prints a Markdown table, and on stderr what did not hold. Exits with 0 if every unchanged replay passed, every
changed one failed, no name was wrong and 85% of each app's clicks were named; else with 1.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tests.apps.naming import Name, judge_names
from tests.apps.scenario import SCREEN, Scenario, load, names
from tests.apps.sitting import CHECK_FAILED

ROOT = Path(__file__).resolve().parents[2]
LEAST_NAMED = 0.85  # of an app's clicks; an icon in an app with no tree has no name to find
SITTING_DEADLINE_S = 600


@dataclass
class Result:
    scenario: Scenario
    passes: int = 0
    caught: bool = False
    names: list[Name] = field(default_factory=list)

    def count(self, verdict: str) -> int:
        return sum(name.verdict == verdict for name in self.names)

    def holds(self, times: int) -> bool:
        named = self.count("right") >= LEAST_NAMED * len(self.scenario.clicks)
        return self.passes == times and self.caught and named and not self.count("wrong")


def sit(name: str, folder: Path, log_name: str, *task: str, wanted: int = 0) -> bool:
    """Run `sitting.py` on a new desktop, and say whether it gave the wanted exit code."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("UICALIPER_")}
    on_a_desktop = [sys.executable, "-m", "uicaliper", "desktop", "--screen", "{}x{}".format(*SCREEN), "--"]
    command = [*on_a_desktop, sys.executable, "-m", "tests.apps.sitting", name, folder, *task]
    log = folder / f"{log_name}.log"
    with log.open("w") as out:
        desktop = subprocess.Popen(
            command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=out
        )
    try:
        desktop.wait(SITTING_DEADLINE_S)
    except subprocess.TimeoutExpired:
        desktop.terminate()  # and not killed, so that it ends what it started
    if (code := desktop.wait()) != wanted:
        lines = log.read_text(errors="replace").splitlines()
        verdicts = [
            line for line in lines if line.startswith(("PASS", "FAIL", "INCONCLUSIVE", "Stopped", "E  "))
        ]
        ending = "".join(f"\n    {line}" for line in verdicts or lines[-3:])
        print(f"{name}, {log_name}: exit code {code}, not {wanted}{ending}", file=sys.stderr)
    return code == wanted


def check(name: str, folder: Path, times: int, busy: bool, reports: bool, task: str) -> Result:
    def replay(run: str, *variant: str, wanted: int = 0) -> bool:
        return sit(name, folder, run, task, *variant, *["--html", f"{run}.html"] * reports, wanted=wanted)

    result, steps = Result(load(name)), folder / "recording/session.ndjson"
    if not steps.exists():
        shutil.rmtree(steps.parent, ignore_errors=True)
        if not sit(name, folder, "record", "record", *["--busy"] * busy):
            steps.unlink(missing_ok=True)  # or the next run would replay half a scenario
            return result
    lines = [json.loads(line) for line in steps.read_text(encoding="utf-8").splitlines()]
    result.names = list(judge_names(result.scenario.clicks, lines))
    for click, verdict, description in result.names:
        if verdict != "right":
            print(f'{name}: the name of "{click.words}" is {verdict}: {description}', file=sys.stderr)
    result.passes = sum(replay(f"unchanged-{run + 1}") for run in range(times))
    # A failure on the changed app proves nothing if the unchanged one always fails too.
    if result.passes:
        result.caught = replay("changed", "--changed", wanted=CHECK_FAILED)
    return result


def rehearse(name: str, folder: Path) -> bool:
    unchanged = sit(name, folder, "rehearsal", "rehearse")
    return unchanged and sit(name, folder, "rehearsal-changed", "rehearse", "--changed")


def table(results: list[Result], times: int) -> str:
    def row(app: str, toolkit: str, some: list[Result]) -> list[object]:
        return [
            app,
            toolkit,
            sum(each.scenario.step_count for each in some),
            f"{sum(each.passes for each in some)} of {times * len(some)}",
            f"{sum(each.caught for each in some)} of {sum(each.passes > 0 for each in some)}",
            f"{sum(each.count('right') for each in some)} of {sum(len(each.scenario.clicks) for each in some)}",
            sum(each.count("wrong") for each in some),
        ]

    head = ["App", "Toolkit", "Steps", "Unchanged passes", "Changed caught", "Clicks named", "Wrong names"]
    rows = [row(each.scenario.app, each.scenario.toolkit, [each]) for each in results]
    lines = [head, ["---"] * len(head), *rows, row("All", "", results)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test-apps", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(names())}")
    add(
        "--times", type=int, default=3, metavar="N", help="replays into the unchanged app (3); 0 only records"
    )
    add(
        "--export",
        dest="task",
        action="store_const",
        const="export",
        default="replay",
        help="run each recording as an exported pytest file, in place of a replay",
    )
    add("--busy", action="store_true", help="keep every core busy during the recording")
    add(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep recordings, logs and reports; a recording found there is replayed",
    )
    add("--jobs", type=int, default=1, metavar="N", help="apps at a time (1)")
    add(
        "--rehearse", action="store_true", help="run no uicaliper: save a screenshot of each action in --keep"
    )
    add("--packages", action="store_true", help="only print the Debian packages that the apps need")
    args = parser.parse_args()
    if unknown := sorted(set(args.names) - set(names())):
        parser.error(f"no scenario is called {', '.join(unknown)}; there are {', '.join(names())}")
    if args.times < 0 or args.jobs < 1:
        parser.error("--times must be 0 or more, and --jobs 1 or more")
    if args.rehearse and not args.keep:
        parser.error("--rehearse needs --keep DIR for its screenshots")
    args.names = list(dict.fromkeys(args.names)) or names()
    return args


def main() -> int:
    args = parse_arguments()
    if args.packages:
        scenarios = [load(name) for name in args.names]
        print(*{name for each in scenarios for name in (*each.packages, *["wine"] * each.wine)})
        return 0
    with tempfile.TemporaryDirectory(prefix="apps-") as temporary, ThreadPoolExecutor(args.jobs) as pool:
        folders = [Path(args.keep or temporary, name).resolve() for name in args.names]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        if args.rehearse:
            return int(False in list(pool.map(rehearse, args.names, folders)))
        check_app = partial(check, times=args.times, busy=args.busy, reports=bool(args.keep), task=args.task)
        results = list(pool.map(check_app, args.names, folders))
    print(table(results, args.times))
    return int(not all(result.holds(args.times) for result in results))


if __name__ == "__main__":
    sys.exit(main())
