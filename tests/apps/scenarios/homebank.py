"""Accounts, with lists and a form in a dialog. Changed: a name in the list of payees."""

from pathlib import Path

from tests.apps.scenario import Await, Click, Drag, Hover, Scenario, Type, put

BOOKS = """<?xml version="1.0"?>
<homebank v="1.4" d="050602">
<properties title="Corner shop" curr="1"/>
<cur key="1" flags="0" iso="USD" name="US Dollar" symb="$" syprf="1" dchar="." gchar="," frac="2" rate="0"/>
<account key="1" pos="1" type="1" curr="1" name="Till" initial="500"/>
<account key="2" pos="2" type="1" curr="1" name="Savings" initial="1200"/>
<pay key="1" name="Orchard"/>
<pay key="2" name="NAME Limited"/>
<cat key="1" name="Stock"/>
<ope date="738950" amount="-42" account="1" payee="1" category="1" wording="Apples"/>
</homebank>
"""


def prepare(home: Path, changed: bool) -> list[str | Path]:
    put(home / "books.xhb", BOOKS.replace("NAME", "Plums" if changed else "Pears"))
    return ["homebank", "books.xhb"]


SCENARIO = Scenario(
    app="HomeBank",
    toolkit="GTK 3",
    packages=["homebank"],
    title="Corner shop",
    prepare=prepare,
    actions=[
        Click(32, 444, "Future"),
        Click(160, 32, "Manage"),
        Click(188, 107, "Payees"),
        Await("Manage Payees"),
        Click(344, 213, "Orchard"),
        Click(636, 129, "Search"),
        Type("Limited"),
        Click(735, 566, "Close"),
        Drag((513, 250), (600, 250)),
        Hover(66, 66),
        Click(890, 359, "All Date"),
        Click(880, 390, "Yesterday"),
    ],
)
