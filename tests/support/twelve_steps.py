"""A manual test of the customer form in twelve steps, and what its recording must say, on any platform.

`desk` and `form` are the platform's fixtures. The controls are named as in examples/customer_form.py.
"""

from typing import NamedTuple

from PIL import Image, ImageChops

from tests.support.commands import having, lines_of
from tests.support.waiting import wait_until
from uicaliper.model.geometry import Rect

CUSTOMER = "Minato Foods"
PASSWORD = "zq7xjv9kw"


class Move(NamedTuple):
    verb: str
    what: str
    description: str
    settled: object = None
    """True of the tree's controls, by name, once the step has had its effect."""


def has(name, state):
    return lambda controls: state in controls[name].get("states", ())


def holds(name, value):
    return lambda controls: controls[name].get("value") == value


MOVES = [
    Move("click", "newsletter", "Click the Send newsletter checkbox", has("Send newsletter", "checked")),
    Move("click", "name", "Click the Customer name field", has("Customer name", "focused")),
    Move("type", CUSTOMER, f"Type {CUSTOMER} into Customer name", holds("Customer name", CUSTOMER)),
    Move("key", "Tab", "Press Tab in Customer name", has("Password", "focused")),
    Move("type", PASSWORD, "Type *** into Password"),
    Move("key", "Tab", "Press Tab in Password", has("City", "focused")),
    Move("key", "Down", "Press Down in City, making it Osaka", holds("City", "Osaka")),
    Move("click", "file", "Click the File menu item", lambda controls: "Quit" in controls),
    Move("click", "saveItem", "Click the Save menu item", lambda controls: "Cancel" in controls),
    Move("click", "cancel", "Click the Cancel button in Confirm", lambda controls: "Cancel" not in controls),
    Move("key", "Ctrl+S", "Press Ctrl+S", lambda controls: "OK" in controls),
    Move(
        "click", "ok", "Click the OK button in Confirm",
        lambda controls: "Total credit: 1,500" in controls and "OK" not in controls,
    ),
]  # fmt: skip
TYPES = {"click": "Click", "type": "TextInput", "key": "SpecialKey"}


def latest_controls(folder):
    """By name. A field wins over its label, which has the same name."""
    controls, waiting = {}, lines_of(folder / "uia.ndjson")[-1:]
    while waiting:
        node = waiting.pop()
        if node["controlType"] != "Text" or node["name"] not in controls:
            controls[node["name"]] = node
        waiting += node.get("children", ())
    return controls


def wait_until_live(folder):
    wait_until(
        lambda: lines_of(folder / "record.ndjson") and latest_controls(folder), "the recording to start"
    )


def perform(desk, form, folder, moves=MOVES):
    """Each move waits, as a person would, until the last has had its effect. Returns the clicked boxes."""
    boxes = {}
    wait_until_live(folder)
    for count, move in enumerate(moves, start=1):
        if move.verb == "click":
            boxes[count] = form.box(move.what)
            form.click(move.what)
        elif move.verb == "type":
            desk.type(move.what)
        else:
            desk.press(move.what)

        def finished(count=count, move=move):
            shots = having(lines_of(folder / "record.ndjson"), timing="after")
            if len(shots) < count:
                return False
            if move.settled:
                return move.settled(latest_controls(folder))
            reads = lines_of(folder / "uia-reads.ndjson")
            return not reads or reads[-1]["startTs"] >= shots[-1]["ts"]

        wait_until(finished, f"step {count} ({move.description}) to be recorded")
    return boxes


def check_steps(steps, moves=MOVES):
    assert [(step["seq"], step["type"], step["description"]) for step in steps] == [
        (seq, TYPES[move.verb], move.description) for seq, move in enumerate(moves, start=1)
    ]
    assert {step["target"]["source"] for step in steps} == {"UIA"}


def check_pictures(steps, folder, boxes, *, caret_only=()):
    """Each click lies on its control, and each step's pictures show its own effect and no later one.

    The steps in `caret_only` draw nothing but a caret, which may have blinked off, so they need only have pictures.
    """
    assert all(
        (folder / step["screenshots"][side]).is_file() for step in steps for side in ("before", "after")
    )
    steps = [step for step in steps if step["seq"] not in caret_only]
    for step in steps:
        before, after = (
            Image.open(folder / step["screenshots"][side]).convert("RGB") for side in ("before", "after")
        )
        assert before.size != after.size or ImageChops.difference(before, after).getbbox(), step[
            "description"
        ]
        if step["seq"] in boxes:
            found, own = Rect(**step["target"]["rect"]), Rect(*boxes[step["seq"]])
            assert found.intersection(own) == found, step["description"]
    assert len({step["screenshots"]["after"] for step in steps}) == len(steps)
    assert not any(
        step["screenshots"]["before"] == later["screenshots"]["after"]
        for index, step in enumerate(steps)
        for later in steps[index:]
    )


def check_effects(steps):
    def names(seq, kind):
        return [entry["name"] for entry in steps[seq - 1].get("uiaDiff", {}).get(kind, ())]

    assert names(1, "changed") == ["Send newsletter"]
    assert steps[4]["input"] == {"text": "***", "masked": True}
    assert steps[4]["target"]["isPassword"]
    assert "Quit" in names(8, "added")
    assert f"Save {CUSTOMER}?" in names(9, "added")
    assert "Confirm" in names(10, "removed")
    assert "Confirm" in names(11, "added")
    assert "Total credit: 1,500" in names(12, "changed")


def check_no_secret(folder, secret, *, typed_openly=""):
    """Neither the text in any file, nor the codes of its keys in any line."""
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert not any(secret.encode(code) in path.read_bytes() for code in ("utf-8", "utf-16-le")), path
    letters = set(secret.upper()) - set(typed_openly.upper())
    assert letters
    for line in having(lines_of(folder / "record.ndjson"), type="key"):
        assert line.get("key") not in letters, line
        assert line.get("vk") not in map(ord, letters), line
        assert not (line.get("masked") and {"vk", "key", "scan", "char"} & set(line)), line
