"""Reading real windows that have no tree, beside tesseract: `uicaliper desktop -- python -m benchmarks.reading`.

A string counts if the output has it exactly. The strings are model-labelled, from pictures of the windows. tesseract
gets the picture enlarged three times, without which it misses most small text, and is asked for sparse text.
"""

import os
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

import uicaliper
from benchmarks.bench import workbench
from tests.support import launching
from tests.support.form import xdotool
from tests.support.waiting import wait_until
from uicaliper.desktop.wait import wait_until_stable
from uicaliper.desktop.wait_for_text import wait_for_text
from uicaliper.ocr import networks, words
from uicaliper.ocr.ink import ink_in
from uicaliper.ocr.read import read_lines

ROUNDS = 3
ENLARGED = 3
SWINGSET = next(Path("/usr/share/doc").glob("openjdk-*/demo/jfc/SwingSet2/SwingSet2.jar"), None)

GITK = (
    "File|Edit|View|Help|main|Row|Find|commit|containing:|Exact|All fields|Search|Patch|Tree|Comments|Diff|"
    "Old version|New version|Lines of context:|Ignore space change|Branch: main|Follows:|Precedes:|prices.txt|"
    "Author: Ann <ann@example.test>|Committer: Ann <ann@example.test>|+price 20|@@ -17,3 +17,4 @@ price 16"
    + "".join(f"|Change price {number}|2020-01-01 10:{number}:00" for number in range(11, 21))
)
AROUND = "File|Look & Feel|Themes|Options|Source Code|Press Shift-F10 to activate popup menu|"
# By the place of the demo's button in the tool bar.
DEMOS = {
    0: "Internal Frames Demo|Frame 0|Frame 1|Frame 2|Frame 3|Frame 4|Resizable|Closable|Iconifiable|Maximizable|"
    "Frame title:",
    3: "ComboBox Demo|Presets:|Philip, Howard, Jeff|Hair:|Eyes & Nose:|Mouth:",
    7: "Option Pane Demo|Show Input Dialog|Show Warning Dialog|Show Message Dialog|Show Component Dialog|"
    "Show Confirmation Dialog",
    13: "Table Demo|Reordering allowed|Row selection|Horiz. Lines|Column selection|Vert. Lines|Inter-cell spacing:|"
    "Row height:|Selection mode|Multiple ranges|Autoresize mode|Subsequent columns|Printing|Header|JTable Printing|"
    "Footer|Page {0}|Fit Width|First Name|Last Name|Favorite Color|Favorite Movie|Favorite Number|Favorite Food|Mike|"
    "Albers|Green|Brazil|44|Mark|Andrews|Blue|Curse of the De...|Brian|Beck|Black|The Blues Broth...|2.718|Lara|Bunni|"
    "Red|Airplane (the w...|15|Roger|Brinkley|The Man Who K...|13|Brent|Christian|Blade Runner (...|23|Davidson|"
    "Dark Green|27|Jeff|Dinkins|The Lady Vanis...|Ewan|Yellow|A Bug's Life|Amy|Fowler|Violet|Reservoir Dogs",
}
FIRST_BUTTON, BUTTON_PITCH = (37, 62), 40


def gitk_window(folder):
    def git(*words, **env):
        identity = ("-c", "user.name=Ann", "-c", "user.email=ann@example.test")
        subprocess.run(["git", "-C", folder, *identity, *words], check=True, env=os.environ | env)

    git("init", "-q", "-b", "main")
    for number in range(1, 21):
        (folder / "prices.txt").write_text("".join(f"price {n}\n" for n in range(1, number + 1)))
        when = f"2020-01-01T10:{number:02}:00Z"
        git("add", "prices.txt")
        git("commit", "-qm", f"Change price {number}", GIT_AUTHOR_DATE=when, GIT_COMMITTER_DATE=when)
    env = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "TZ": "UTC"}
    # Tk does not say which process a window belongs to.
    process = subprocess.Popen(["gitk"], cwd=folder, env=os.environ | env)
    try:
        window = wait_until(
            lambda: next((w for w in uicaliper.list_windows() if "gitk" in w.title), None), "gitk"
        )
        yield "gitk", picture_of(window, "Precedes:"), GITK.split("|")
    finally:
        process.terminate()


def swing_windows():
    with launching.app("java", "-jar", SWINGSET, title="SwingSet2") as (_, window):
        wait_for_text(window, "Press Shift-F10", timeout_s=60)
        for place, texts in DEMOS.items():
            x, y = window.rect.x + FIRST_BUTTON[0] + place * BUTTON_PITCH, window.rect.y + FIRST_BUTTON[1]
            xdotool("mousemove", x, y, "click", 1, "mousemove", 0, 0)
            name = texts.split("|")[0]
            yield name, picture_of(window, name), (AROUND + texts).split("|")


def picture_of(window, once_it_shows):
    assert wait_for_text(window, once_it_shows, timeout_s=60)
    assert wait_until_stable(window)
    return Image.fromarray(uicaliper.capture(window).rgb.copy())


def run(*command):
    """Its output, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    env = os.environ | {"OMP_THREAD_LIMIT": "1"}  # its threads only spin
    output = subprocess.run(command, capture_output=True, text=True, check=True, env=env).stdout
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def enlarged(image):
    return image.resize((image.width * ENLARGED, image.height * ENLARGED), Image.Resampling.BICUBIC)


def compare_window(folder, name, image, strings):
    image.save(folder / "window.png")
    enlarged(image).save(folder / "large.png")
    commands = (
        [sys.executable, "-m", "uicaliper", "read", folder / "window.png"],
        ["tesseract", folder / "large.png", "-", "--psm", "11"],
    )
    rounds = [[run(*command) for command in commands] for _ in range(ROUNDS)]
    ours, theirs = (re.sub(r"\\(\W)", r"\1", output) for output, _ in rounds[0])
    missed = [string for string in strings if string not in ours]
    found = sum(string in theirs for string in strings)
    our_s, their_s = (statistics.median(one[side][1] for one in rounds) for side in (0, 1))
    print(
        f"{name:22} of {len(strings)} strings: {len(strings) - len(missed)} against {found}; "
        f"CPU of the whole process {our_s:.1f} s against {their_s:.1f} s ({our_s / their_s:.1f}x). Missed: {missed}",
        flush=True,
    )


def compare_lines(folder, image):
    """Each line of a window alone. tesseract takes them in one run, and neither side's loading is counted."""
    pixels = np.asarray(image)
    lines = read_lines(pixels)
    for number, line in enumerate(lines):
        box = line.box.inset(-2)
        enlarged(image.crop((box.x, box.y, box.right, box.bottom))).save(folder / f"{number}.png")
    (folder / "all.txt").write_text("".join(f"{folder / f'{number}.png'}\n" for number in range(len(lines))))
    pairs = []
    for _ in range(ROUNDS):
        began = time.process_time()
        for line in lines:
            ink = ink_in(pixels, line.box)
            words.line_of(ink, networks.recognise(words.picture_of(ink)), networks.alphabet())
        our_s = (time.process_time() - began) / len(lines)
        all_s, one_s = (
            run("tesseract", folder / name, "-", "--psm", "7")[1] for name in ("all.txt", "0.png")
        )
        pairs.append((our_s, (all_s - one_s) / (len(lines) - 1)))
    our_s, their_s = map(statistics.median, zip(*pairs, strict=True))
    print(f"{'A line':22} CPU {our_s * 1000:.0f} ms against {their_s * 1000:.0f} ms ({our_s / their_s:.1f}x)")


def main():
    with workbench() as (folder, _):
        windows = [*gitk_window(folder), *swing_windows()]
        for window in windows:
            compare_window(folder, *window)
        compare_lines(folder, windows[0][1])


if __name__ == "__main__":
    main()
