"""Popovers, a fading caret and a search bar that slides in. Changed: a quantity far down in the file."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Press, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    lines = (f"Order {n}: {3 * n + (changed and n == 45)} crates of pears\n" for n in range(1, 91))
    put(home / "orders.txt", "".join(lines))
    return ["gnome-text-editor", "--standalone", "orders.txt"]


SCENARIO = Scenario(
    app="GNOME Text Editor",
    toolkit="GTK 4, libadwaita",
    packages=["gnome-text-editor"],
    title="orders.txt",
    prepare=prepare,
    actions=[
        Click(808, 168, "View"),
        Click(792, 244, "Line Numbers"),
        Scroll(700, 450, 8),
        Click(847, 168, "Menu"),
        Click(806, 498, "Find/Replace"),
        Type("Order 7"),
        Click(818, 215, "Next"),
        Press("Escape"),
        Click(847, 168, "Menu"),
        Click(826, 562, "Document Properties"),
        Await("Properties"),
        Click(791, 160, "Close"),
    ],
)
