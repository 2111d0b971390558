"""Spinners and a pulsing bar that never stop, among most of GTK 4's controls. Changed: the text of a menu."""

from pathlib import Path

from tests.apps.scenario import Click, Drag, Scenario, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    if changed:
        put(home / ".config/gtk-4.0/gtk.css", "popover label { text-transform: uppercase; }")
    return ["gtk4-widget-factory"]


SCENARIO = Scenario(
    app="GTK Widget Factory",
    toolkit="GTK 4",
    packages=["gtk-4-examples"],
    title="Widget Factory",
    prepare=prepare,
    actions=[
        Click(170, 254, "entry"),
        Type(" level"),
        Click(90, 455, "checkbutton"),
        Click(490, 254, "Andrea"),
        Click(468, 358, "Orville"),
        Drag((721, 150), (810, 150)),
        Click(126, 616, "NYC"),
        Click(670, 27, "Page 2"),
        Click(1186, 27, "Menu"),
        Click(1136, 167, "Transition Pages"),
    ],
)
