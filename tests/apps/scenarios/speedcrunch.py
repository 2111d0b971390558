"""A calculator with dock panels. Changed: angles are in degrees, which shows in one result."""

from pathlib import Path

from tests.apps.scenario import Click, Press, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    unit = "d" if changed else "r"
    put(
        home / ".config/SpeedCrunch/SpeedCrunch.ini",
        f"[General]\nConfigVersion=1200\n[SpeedCrunch]\nGeneral\\AngleMode={unit}\n",
    )
    return ["speedcrunch"]


SCENARIO = Scenario(
    app="SpeedCrunch",
    toolkit="Qt 5",
    packages=["speedcrunch"],
    title="SpeedCrunch",
    prepare=prepare,
    actions=[
        Type("12*7"),
        Press("Return"),
        Type("sin(30)"),
        Press("Return"),
        Click(443, 189, "View"),
        Click(484, 259, "Constants"),
        Scroll(800, 500, 4),
        Click(850, 233, "Category|All"),
        Click(806, 257, "Astronomy"),
        Click(750, 307, "Astronomical Unit", count=2),
        Press("KP_Enter"),
    ],
)
