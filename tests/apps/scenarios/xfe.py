"""A file manager, which stamps a new folder with the time. Changed: the size of a file far down in a subfolder."""

import os
from pathlib import Path

from tests.apps.scenario import Await, Click, Drag, Press, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    shop = home / "shop"
    for number in range(1, 51):
        put(shop / "invoices" / f"invoice-{number:02}.txt", "x" * (10 * number + (changed and number == 20)))
    put(shop / "letters/welcome.txt", "Welcome")
    for path in (shop, *shop.rglob("*")):
        os.utime(path, (1_700_000_000, 1_700_000_000))
    put(home / ".config/xfe/xferc", "[OPTIONS]\nroot_warn=0\npanel_view=1\n")
    return ["xfe", shop]


SCENARIO = Scenario(
    app="Xfe",
    toolkit="FOX",
    packages=["xfe"],
    title="Xfe",
    prepare=prepare,
    actions=[
        Click(70, 217, "invoices", count=2),
        Scroll(300, 400, 1),
        Press("Home"),
        Click(22, 33, "File"),
        Click(70, 78, "New folder"),
        Await("New Folder"),
        Type("archive"),
        Click(382, 134, "Accept"),
        Drag((203, 174), (260, 174)),
        Click(80, 260, "invoice-02", button=3),
        Click(140, 722, "Copy name"),
    ],
)
