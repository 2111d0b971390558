"""Dock panels, a table with filters, and a dialog. Changed: one price in the second table."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tests.apps.scenario import Await, Click, Scenario, Scroll, Type, put


def prepare(home: Path, changed: bool) -> list[str | Path]:
    with closing(sqlite3.connect(home / "shop.db")) as database, database:
        database.execute("create table customers (name text, city text)")
        database.execute("create table parts (name text, price integer)")
        database.executemany("insert into customers values (?, ?)", [("Ada", "Leeds"), ("Omar", "Cork")])
        kinds = ["bolt", "washer", "hinge"]
        parts = [(f"{kinds[n % 3]} {n}", 5 * n + (changed and n == 8)) for n in range(1, 61)]
        database.executemany("insert into parts values (?, ?)", parts)
    put(home / ".config/sqlitebrowser/sqlitebrowser.conf", "[checkversion]\nenabled=false\n")
    return ["sqlitebrowser", "shop.db"]


SCENARIO = Scenario(
    app="DB Browser for SQLite",
    toolkit="Qt 5",
    packages=["sqlitebrowser"],
    title="DB Browser",
    prepare=prepare,
    actions=[
        Click(315, 143, "Browse Data"),
        Click(230, 177, "Table|customers"),
        Click(212, 195, "parts"),
        Scroll(300, 500, 4),
        Click(166, 235, "Filter|name"),
        Type("hinge"),
        Click(177, 77, "Edit"),
        Click(230, 98, "Create Table"),
        Await("Edit table"),
        Type("orders"),
        Click(362, 260, "Add"),
        Click(912, 679, "Cancel"),
        Click(823, 735, "DB Schema"),
    ],
)
