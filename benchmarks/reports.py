"""A recording's report in each format, and its export. Run: python -m benchmarks.reports [--steps N] [--keep DIR]

The shots are drawn at 1920x1080, full of text. Each step changes a field, and every tenth one the whole page.
Each figure is the CPU time and peak memory of a whole process. Needs Linux or macOS.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.steps import START, Cost, measure
from uicaliper.files.shots import png_of
from uicaliper.model.events import to_ts

ROUNDS = 3
STEP_MS, STEPS_A_PAGE = 2000, 10
WINDOW = {"x": 0, "y": 0, "w": 1920, "h": 1080}
FONT = ImageFont.load_default(17)
COMMANDS = {
    "html": ["report", ".", "--format", "html"],
    "xlsx": ["report", ".", "--format", "xlsx"],
    "md": ["report", ".", "--format", "md"],
    "export": ["export", ".", "--title", "Orders", "--out", "test_orders.py", "--overwrite"],
}


def field(row: int) -> dict[str, int]:
    return {"x": 160, "y": 100 + 80 * row, "w": 240, "h": 32}


def page(number: int) -> Image.Image:
    random, image = np.random.default_rng(number), Image.new("RGB", (WINDOW["w"], WINDOW["h"]), "#F6F7F9")
    draw = ImageDraw.Draw(image)
    for row in range(26):
        words = ("".join(random.choice(list("etaoinshrdlu"), random.integers(2, 9))) for _ in range(28))
        draw.text((480, 60 + 38 * row), " ".join(words), "#1F2937", FONT)
    for row in range(STEPS_A_PAGE):
        x, y, w, h = field(row).values()
        draw.text((40, y + 6), f"Option {row}", "#1F2937", FONT)
        draw.rectangle((x, y, x + w, y + h), "white", "#9CA3AF")
    return image


def tree(steps_done: int) -> dict:
    number, ticked = divmod(steps_done, STEPS_A_PAGE)
    options = [
        {
            "automationId": f"option{row}",
            "name": f"Option {row}",
            "controlType": "CheckBox",
            "rect": field(row),
        }
        | {"states": ["checked"] * (row < ticked)}
        for row in range(STEPS_A_PAGE)
    ]
    return {"name": f"Orders {number}", "controlType": "Window", "rect": WINDOW, "children": options}


def events(steps: int) -> Iterator[tuple[int, dict]]:
    start = {"schemaVersion": 1, "process": "orders", "title": "Orders", "rect": WINDOW, "waitsForRest": True}
    yield 0, {"type": "session", "action": "start", **start}
    for step in range(steps):
        at, box = (step + 1) * STEP_MS, field(step % STEPS_A_PAGE)
        x, y = box["x"] + 20, box["y"] + 16
        mouse = {"type": "mouse", "sx": x, "sy": y, "rx": x, "ry": y}
        shot = {"type": "screenshot", "rect": WINDOW, "scale": 1.0}
        yield at, mouse | {"action": "LeftDown"}
        yield at, shot | {"timing": "before", "skipped": True, "reuseFrom": shot_name(step)}
        yield at + 60, mouse | {"action": "LeftUp"}
        yield at + 400, shot | {"timing": "after", "file": shot_name(step + 1)}
    yield (steps + 1) * STEP_MS, {"type": "session", "action": "stop", "reason": "user_interrupt"}


def shot_name(steps_done: int) -> str:
    return f"screenshots/{steps_done:04}_after.png"


def write_recording(folder: Path, steps: int) -> None:
    (folder / "screenshots").mkdir(exist_ok=True)
    for done in range(steps + 1):
        number, ticked = divmod(done, STEPS_A_PAGE)
        if not ticked:
            image = page(number)
        else:
            box = field(ticked - 1)
            ImageDraw.Draw(image).text((box["x"] + 8, box["y"] + 6), f"Chosen in step {done}", "black", FONT)
        (folder / shot_name(done)).write_bytes(png_of(np.asarray(image)))
    trees = ((done * STEP_MS + 300, tree(done)) for done in range(steps + 1))
    for name, lines in (("record", events(steps)), ("uia", trees)):
        with (folder / f"{name}.ndjson").open("w") as file:
            file.writelines(json.dumps({"ts": to_ts(START + ms), **fields}) + "\n" for ms, fields in lines)


def compare(folder: Path) -> None:
    def run(name: str) -> Cost:
        argv = [sys.executable, "-m", "uicaliper", *COMMANDS[name]]
        return measure(argv, folder / "record.ndjson", Path(os.devnull))

    run("md")  # which stores the steps, as `session` does
    runs = defaultdict(list)
    for turn in range(ROUNDS):
        for name in ("html", "xlsx") if turn else COMMANDS:
            runs[name].append(run(name))
    costs = {name: Cost(*map(statistics.median, zip(*taken, strict=True))) for name, taken in runs.items()}
    for name, cost in costs.items():
        report = folder / f"report.{name}"
        size = f", a file of {report.stat().st_size / 1e6:.1f} MB" if report.exists() else ""
        print(f"{name:6} {cost.cpu_s:6.1f} s, {cost.peak_mb:4.0f} MB of memory{size}")
    print(f"Excel / HTML: {costs['xlsx'].cpu_s / costs['html'].cpu_s:.2f}x (target: 2x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--keep", type=Path, help="an existing folder for the recording and its reports")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        write_recording(folder, args.steps)
        compare(folder)


if __name__ == "__main__":
    main()
