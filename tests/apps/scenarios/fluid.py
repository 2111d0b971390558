"""A form designer with no accessibility tree. Changed: a text size on the second tab of a dialog."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Scenario, Type, put

FORM = """# data file for the Fltk User Interface Designer (fluid)
version 1.0308
Function {make_window()} {open} {
  Fl_Window customer {label Customer xywh {100 100 300 200} type Double hide} {
    Fl_Input {} {label Street xywh {80 20 200 25}}
    Fl_Input {} {label City xywh {80 55 200 25} textsize SIZE}
    Fl_Button {} {label Send xywh {200 160 80 25}}
  }
}
"""


def prepare(home: Path, changed: bool) -> list[str | Path]:
    put(home / "form.fl", FORM.replace("SIZE", "12" if changed else "14"))
    return ["fluid", "form.fl"]


SCENARIO = Scenario(
    app="FLUID",
    toolkit="FLTK",
    packages=["fluid"],
    title="form.fl",
    prepare=prepare,
    actions=[
        Click(30, 82, "customer"),
        Click(140, 118, "City", count=2),
        Await("Properties"),
        Type(" or town"),
        Click(66, 41, "Style"),
        Click(200, 95, "Box|DOWN_BOX"),
        Click(146, 130, "BORDER_BOX"),
        Click(30, 41, "GUI"),
        Click(268, 290, "Resizable"),
        Click(372, 400, "Close"),
        Click(75, 42, "Edit"),
        Click(94, 213, "Select All"),
    ],
)
