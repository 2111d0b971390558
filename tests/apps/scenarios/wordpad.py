"""A rich edit control, toolbars and drop-downs. Changed: a quantity far down in the file."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Drag, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    lines = (f"Crate {n} weighs {9 * n + (changed and n == 38)} kg\n" for n in range(1, 71))
    put(home / "weights.txt", "".join(lines))
    return [r"C:\Program Files\Windows NT\Accessories\wordpad.exe", "weights.txt"]


SCENARIO = Scenario(
    app="Wine's WordPad",
    toolkit="Win32",
    packages=[],
    title="Wordpad",
    prepare=prepare,
    wine=True,
    actions=[
        Click(168, 34, "Format"),
        Click(190, 87, "Paragraph"),
        Await("Paragraph format"),
        Type("2 cm"),
        Click(249, 223, "Alignment|Left"),
        Click(182, 268, "Center"),
        Click(325, 111, "OK"),
        Scroll(300, 200, 10),
        Drag((16, 160), (110, 188)),
        Type("Empty"),
        Click(82, 34, "View"),
        Click(106, 104, "Status"),
    ],
)
