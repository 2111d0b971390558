"""A tabbed editor with a search bar and a dialog of settings. Changed: a number far down in a file."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Press, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    tasks = (f"Task {n}: call supplier {n + 10 + (changed and n == 35)}\n" for n in range(1, 71))
    put(home / "todo.txt", "".join(tasks))
    put(home / "totals.txt", "North 120\nSouth 340\n")
    return ["featherpad", "--standalone", "todo.txt", "totals.txt"]


SCENARIO = Scenario(
    app="FeatherPad",
    toolkit="Qt 5",
    packages=["featherpad"],
    title=".txt",
    prepare=prepare,
    actions=[
        Click(410, 232, "totals"),
        Click(324, 232, "todo"),
        Scroll(640, 400, 7),
        Click(500, 617, "Search"),
        Type("supplier 4"),
        Press("Return"),
        Click(394, 166, "Options"),
        Click(434, 330, "Preferences"),
        Await("Preferences"),
        Click(530, 347, "Do not show toolbar"),
        Click(566, 564, "Tab position|North"),
        Click(562, 588, "South"),
        Click(526, 147, "Text"),
        Click(808, 629, "Close"),
    ],
)
