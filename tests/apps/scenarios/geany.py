"""An editor with overlay scroll bars and a log of time stamps. Changed: a number far down in the file."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Drag, Hover, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    rates = {number: 7 * number + (changed and number == 16) for number in range(1, 41)}
    put(home / "rates.py", "\n".join(f"def rate_{n}():\n    return {rate}\n" for n, rate in rates.items()))
    put(home / ".config/geany/geany.conf", "[VTE]\nload_vte=false\n")
    return ["geany", "--new-instance", "rates.py"]


SCENARIO = Scenario(
    app="Geany",
    toolkit="GTK 3",
    packages=["geany"],
    title="Geany",
    prepare=prepare,
    actions=[
        Scroll(280, 450, 3),
        Scroll(280, 450, -3),
        Click(280, 407, "rate_16"),
        Hover(473, 161),
        Click(299, 119, "Search"),
        Click(320, 146, "Find"),
        Await("^Find"),
        Type("return"),
        Click(720, 404, "Case sensitive"),
        Click(872, 507, "Next"),
        Click(614, 507, "Close"),
        Type("yield"),
        Click(373, 161, "Save"),
        Drag((700, 558), (700, 500)),
    ],
)
