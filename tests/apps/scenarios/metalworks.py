"""Swing's menus, inner windows and a dialog with a drop-down. Changed: a word in the help."""

from pathlib import Path

from tests.apps import java
from tests.apps.scenario import Await, Click, Drag, Scenario, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    command = java.unpack_demo("Metalworks", home)
    if changed:
        page = home / "demo/resources/HelpFiles/toc.html"
        put(page, page.read_text().replace("Credits", "Debits"))
    return command


SCENARIO = Scenario(
    app="Metalworks",
    toolkit="Swing",
    packages=java.PACKAGES,
    title="Metalworks",
    prepare=prepare,
    actions=[
        Click(71, 87, "File"),
        Click(80, 108, "New"),
        Click(280, 194, "Subj"),
        Type("Lunch on Friday"),
        Drag((330, 142), (760, 260)),
        Click(289, 87, "Help"),
        Click(330, 127, "Open Help Window"),
        Click(105, 87, "Edit"),
        Click(136, 192, "Preferences"),
        Await("Preferences"),
        Click(538, 329, "Connecting"),
        Click(530, 362, "Protocol|SMTP"),
        Click(522, 402, "IMAP"),
        Click(818, 488, "OK"),
    ],
)
