"""Folder runs beside odiff on each pair in turn, and their memory at ten times the size.

Run: python -m benchmarks.folders [--pairs DIR] [--only ROW...]

The pairs are the real screenshots of `benchmarks.screenshots`, or those in DIR: a folder a pair, with
`before.png` and `after.png`. Needs Linux.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

import psutil

from benchmarks.costs import VERIFY, VERIFY_WITHOUT_TEXT, add_options, compare
from benchmarks.screenshots import screenshots
from uicaliper.files import png

USUAL_SCREENS, TIMES = 100, 10
_SAMPLE_S = 0.05
_UP_FILTER, _ROW_CHUNKS = 2, (b"IDAT", b"iDOT")

Pair = tuple[Path, Path]


def peaks_mb(argv: list, output: Path) -> tuple[float, float]:
    """Of the main process, and of the largest other one, both sampled."""
    with output.open("wb") as out:
        process, main, worker = psutil.Popen(argv, stdout=out), 0, 0
        while process.poll() is None:
            try:
                main = max(main, process.memory_info().rss)
                worker = max(worker, 0, *(child.memory_info().rss for child in process.children()))
            except psutil.NoSuchProcess:
                continue
            time.sleep(_SAMPLE_S)
    return main / 2**20, worker / 2**20


def in_other_bytes(image: Path, copy: Path) -> Path:
    """The same pixels as another encoder writes them. Each row has another filter, so both files must be decoded."""
    import numpy as np
    from PIL import Image

    data = image.read_bytes()
    with Image.open(image) as picture:
        if not (png.is_png(data) and png.plain_mode(str(image), data)):
            picture.save(copy, compress_level=4)
            return copy
        rows = np.asarray(picture).reshape(picture.height, -1)
    from_above = np.insert(np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1])), 0, _UP_FILTER, axis=1)
    others = [png.chunk(kind, bytes(body)) for kind, body in png.chunks("", data) if kind not in _ROW_CHUNKS]
    others.insert(-1, png.chunk(b"IDAT", zlib.compress(from_above.tobytes())))
    copy.write_bytes(png.SIGNATURE + b"".join(others))
    return copy


def usual_pairs(changed: list[Pair], scratch: Path) -> list[Pair]:
    """Nine in ten have the same pixels, and half of those are in other bytes."""
    count = USUAL_SCREENS // 10
    # One further for each, so that they are not all the same kind of change.
    pairs = [changed[(n * len(changed) // count + n) % len(changed)] for n in range(count)]
    screens = itertools.cycle(enumerate(after for _, after in changed))
    for number, image in itertools.islice(screens, (USUAL_SCREENS - count) // 2):
        pairs += [(image, image), (image, in_other_bytes(image, scratch / f"{number}.png"))]
    # The changed ones are spread over the run.
    return [pair for start in range(count) for pair in pairs[start::count]]


def lay_out(pairs: list[Pair], folder: Path, *, link: bool = False) -> list:
    """The arguments for `verify`."""
    for index, side in enumerate(("before", "after")):
        (folder / side).mkdir(parents=True)
        for number, pair in enumerate(pairs):
            (os.symlink if link else shutil.copyfile)(
                pair[index].absolute(), folder / side / f"{number:04}.png"
            )
    return [folder / "before", folder / "after", "--mode", "migration"]


def from_git(pairs: list[Pair], folder: Path, rounds: int) -> None:
    arguments = lay_out(pairs, folder)
    with contextlib.chdir(folder):
        subprocess.run(["git", "init", "--quiet"], check=True)
        subprocess.run(["git", "add", "before"], check=True)
        tree = subprocess.check_output(["git", "write-tree"], text=True).strip()
        ours = [[*VERIFY, f"git:{tree}:before", *arguments[1:]]]
        compare(
            f"Unchanged screens in git, {len(pairs)} pairs",
            ours,
            "on disk",
            [[*VERIFY, *arguments]],
            None,
            rounds,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, ["usual", "changed", "text", "git", "memory"])
    parser.add_argument("--pairs", type=Path, metavar="DIR")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    found = sorted((args.pairs or screenshots() / "changed").glob("*/before.png"))
    changed = [(before, before.with_name("after.png")) for before in found]
    if not changed:
        parser.error(f"{args.pairs} holds no folder with a before.png")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def row(key: str, name: str, command: tuple, pairs: list[Pair], target: float) -> None:
            arguments = lay_out(pairs, folder / key)
            theirs = [[args.odiff, old, arguments[1] / old.name] for old in sorted(arguments[0].iterdir())]
            compare(
                f"{name}, {len(pairs)} pairs", [[*command, *arguments]], "odiff", theirs, target, args.rounds
            )

        if "usual" in args.only:
            row("usual", "A usual CI folder", VERIFY, usual_pairs(changed, folder), 0.7)
        if "changed" in args.only:
            row("changed", "Every screen changed, no text read", VERIFY_WITHOUT_TEXT, changed, 1.2)
        if "text" in args.only:
            row("text", "Every screen changed, text read", VERIFY, changed, 2.5)
        if "git" in args.only:
            from_git([(after, after) for _, after in changed] * TIMES, folder / "git", args.rounds)
        if "memory" in args.only:
            for times in (1, TIMES):
                pairs = changed[:: max(1, len(changed) // 10)] * times
                arguments = lay_out(pairs, folder / f"times-{times}", link=True)
                main_mb, worker_mb = peaks_mb(
                    [*VERIFY, *arguments, "--json"], output := folder / "out.ndjson"
                )
                screens = json.loads(output.read_bytes().splitlines()[-1])["screens"]
                print(
                    f"Peak memory, {screens} pairs: main process {main_mb:.0f} MB, a worker {worker_mb:.0f} MB"
                )


if __name__ == "__main__":
    main()
