"""Win32's own tree, list, menus and dialogs. Changed: a value in a key that is opened on the way."""

from pathlib import Path

from tests.apps import wine
from tests.apps.scenario import Await, Click, Drag, Press, Scenario, Type


def prepare(home: Path, changed: bool) -> list[str | Path]:
    key = r"HKCU\Acme"
    wine.run("reg", "add", key, "/v", "Port", "/d", "8081" if changed else "8080", "/f")
    return ["regedit"]


SCENARIO = Scenario(
    app="Wine's Registry Editor",
    toolkit="Win32",
    packages=[],
    title="Registry Editor",
    prepare=prepare,
    wine=True,
    actions=[
        Click(120, 83, "HKEY_CURRENT_USER", count=2),
        Click(94, 99, "Acme"),
        Click(288, 87, "Port", count=2),
        Await("Edit String"),
        Type("9090"),
        Click(234, 173, "OK"),
        Drag((254, 400), (320, 400)),
        Click(72, 34, "Edit"),
        Click(96, 140, "Rename"),
        Type("Socket"),
        Press("Return"),
    ],
)
