"""A grid that is drawn on a canvas, a submenu and a file dialog. Changed: a number in the imported file."""

import os
from pathlib import Path

from tests.apps.scenario import Await, Click, Drag, Press, Scenario, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    put(home / "sales.csv", f"Region,Sales\nNorth,120\nSouth,{345 if changed else 340}\n")
    os.utime(home / "sales.csv", (1_700_000_000, 1_700_000_000))
    return ["treesheets"]


SCENARIO = Scenario(
    app="TreeSheets",
    toolkit="wxWidgets",
    packages=["treesheets"],
    title="TreeSheets",
    prepare=prepare,
    actions=[
        Click(18, 31, "File"),
        Click(80, 333, "Import file from"),
        Click(366, 408, "Comma delimited"),
        Await("Please select"),
        Click(312, 103, "sales.csv"),
        Click(1139, 771, "Open"),
        Click(607, 64, "Search"),
        Type("North"),
        Click(664, 417, "120"),
        Type("135"),
        Drag((612, 394), (668, 440)),
        Click(858, 64, "Cell"),
        Press("Escape"),
        Click(112, 759, "tutorial"),
    ],
)
