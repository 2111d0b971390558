"""Swing's file dialog, with a drop-down and a list. Changed: a quantity far down in the file that is opened."""

from pathlib import Path

from tests.apps import java
from tests.apps.scenario import Await, Click, Drag, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    put(home / "agenda.txt", "Coffee")
    put(
        home / "minutes.txt",
        "".join(f"Motion {n}: {2 * n + (changed and n == 40)} votes\n" for n in range(1, 81)),
    )
    return java.unpack_demo("Notepad", home)


SCENARIO = Scenario(
    app="The JDK's Notepad",
    toolkit="Swing",
    packages=java.PACKAGES,
    title="Notepad",
    prepare=prepare,
    actions=[
        Click(21, 31, "File"),
        Click(40, 74, "Open"),
        Await("^Open"),
        Click(200, 391, "Files of Type|All Files"),
        Click(170, 411, "All Files"),
        Click(74, 254, "minutes.txt"),
        Click(390, 434, "Open"),
        Scroll(300, 300, 8),
        Drag((40, 204), (120, 249)),
        Type("Adjourned"),
        Click(51, 31, "Edit"),
        Click(94, 141, "Undo"),
    ],
)
