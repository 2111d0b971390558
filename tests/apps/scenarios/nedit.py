"""Motif's menus and dialogs, with no accessibility tree. Changed: a quantity far down in the file."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Drag, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    lines = (f"Shelf {n} holds {6 * n + (changed and n == 33)} jars\n" for n in range(1, 81))
    put(home / "stock.txt", "".join(lines))
    return ["nedit", "stock.txt"]


SCENARIO = Scenario(
    app="NEdit",
    toolkit="Motif",
    packages=["nedit"],
    title="stock.txt",
    prepare=prepare,
    actions=[
        Click(566, 246, "Preferences"),
        Click(590, 328, "Statistics Line"),
        Scroll(600, 400, 5),
        Click(494, 246, "Search"),
        Click(500, 376, "Replace"),
        Await("Replace"),
        Type("jars"),
        Click(500, 377, "Replace With"),
        Type("tins"),
        Click(634, 407, "Whole Word"),
        Click(438, 461, "Window"),
        Drag((420, 400), (500, 440)),
    ],
)
