"""One pair of real screenshots: `python -m benchmarks.verify [--pairs DIR] [--only ROW...]`.

The peers are odiff's native binary and BlazeDiff's Python package, which only count pixels. The pairs are those of
`benchmarks.screenshots`. With DIR, which holds a folder a pair, the rows `identical` and `library` take its pairs.
"""

import argparse
import functools
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.costs import VERIFY, add_options, compare, cost_of
from benchmarks.screenshots import FULL_HD, TALL, screenshots

ROUNDS = 11
SAMPLED_PAIRS = 10
BLAZEDIFF = "import sys, blazediff; blazediff.compare(*sys.argv[1:])"
# Run in a child, so that its peak memory is that of one comparison.
MEASURE_PEAK = """
import resource, sys
from uicaliper import verify
verify(*sys.argv[1:], mode="migration", config=False)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2)
"""


def files_of(pair: Path) -> list[Path]:
    return [pair / "before.png", pair / "after.png"]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def identical(pairs: list[Path], odiff: str) -> None:
    """The screenshot is the one of median file size."""
    image = sorted((pair / "after.png" for pair in pairs), key=lambda path: path.stat().st_size)[
        len(pairs) // 2
    ]
    with tempfile.TemporaryDirectory() as scratch:
        same = image, shutil.copy(image, scratch)
        name = "One identical pair, whole process"
        compare(name, [[*VERIFY, *same]], "odiff", [[odiff, *same]], 2, ROUNDS)
        compare(
            name, [[*VERIFY, *same]], "BlazeDiff", [[sys.executable, "-c", BLAZEDIFF, *same]], None, ROUNDS
        )


def library(pairs: list[Path], odiff: str) -> None:
    import blazediff

    from uicaliper import verify

    print("One changed pair, in process, with text read: wall time, and its ratio to odiff and to BlazeDiff")
    for pair in pairs:
        works = (
            functools.partial(verify, *files_of(pair), mode="migration", config=False),
            functools.partial(cost_of, [[odiff, *files_of(pair)]]),
            functools.partial(blazediff.compare, *map(str, files_of(pair))),
        )
        ours, first, second = map(
            statistics.median, zip(*(map(seconds, works) for _ in range(3)), strict=True)
        )
        print(
            f"  {pair.name:<28}{1000 * ours:5.0f} ms {ours / first:5.1f}x {ours / second:5.1f}x", flush=True
        )


def all_text_differs(size: tuple[int, int], rounds: int) -> None:
    differs, moved = (
        [[*VERIFY, *files_of(screenshots() / "text" / f"{kind}-{size[1]}"), "--mode", "migration"]]
        for kind in ("all", "rows")
    )
    name = f"A {size[0]}x{size[1]} pair whose text all differs, whole process"
    compare(name, differs, "rows moved", moved, 2, rounds)


def growth() -> None:
    """The left half of the page keeps its text, so every change in the right half is explained."""
    from PIL import Image

    before, after = (Image.open(file) for file in files_of(screenshots() / "text" / f"all-{TALL[1]}"))
    after.paste(before.crop((0, 0, TALL[0] // 2, TALL[1])))
    with tempfile.TemporaryDirectory() as scratch:

        def command(height: int) -> list[list[object]]:
            files = [Path(scratch, f"{side}-{height}.png") for side in ("before", "after")]
            for image, file in zip((before, after), files, strict=True):
                image.crop((0, 0, TALL[0], height)).save(file)
            return [[*VERIFY, *files, "--mode", "migration"]]

        name = f"A {TALL[0]}x{TALL[1]} pair that keeps half of its text, whole process"
        compare(name, command(TALL[1]), "its top tenth", command(TALL[1] // 10), 10, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, ["identical", "library", "text", "tall", "memory", "growth"])
    parser.add_argument("--pairs", type=Path, metavar="DIR")
    args = parser.parse_args()
    pairs = sorted(path.parent for path in (args.pairs or screenshots() / "changed").glob("*/before.png"))
    if not pairs:
        parser.error(f"{args.pairs} holds no folder with a before.png")
    if "identical" in args.only:
        identical(pairs, args.odiff)
    if "text" in args.only:
        all_text_differs(FULL_HD, rounds=3)
    if "tall" in args.only:
        all_text_differs(TALL, rounds=1)
    if "memory" in args.only:  # Before this process grows, since a child's peak starts from its parent's.
        argv = [sys.executable, "-c", MEASURE_PEAK, *files_of(screenshots() / "text" / f"rows-{TALL[1]}")]
        print(
            f"Peak memory at {TALL[0]}x{TALL[1]}, rows moved: {float(subprocess.check_output(argv)):.2f} GB"
        )
    if "growth" in args.only:
        growth()
    if "library" in args.only:
        # An odd step, so that they are not all the same kind of change.
        library(pairs[:: len(pairs) // SAMPLED_PAIRS | 1], args.odiff)


if __name__ == "__main__":
    main()
