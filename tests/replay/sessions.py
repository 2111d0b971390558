"""Record the customer form in twelve steps, and replay that, on any platform."""

import functools
import os
import sys
from contextlib import closing

import uicaliper
from tests.support.commands import having, lines_of, parse_lines, run
from tests.support.twelve_steps import has, holds, latest_controls
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.desktop.connect import open_injector
from uicaliper.model.events import AT_REST, POINTER_MOVED

DELAY_MS = 1000 if sys.platform == "win32" else 500  # WinForms takes its time under Wine
SECRET = "zq7xjv9kw"
CUSTOMER = "山田 Foods"
MOVES = [
    ("click", "newsletter"), ("click", "name"), ("type", CUSTOMER), ("press", "Tab"), ("type", SECRET),
    ("press", "Tab"), ("click", "file"), ("click", "saveItem"), ("click", "cancel"),
    ("click", "save"), ("click", "ok"), ("press", "Ctrl+S"),
]  # fmt: skip
# What a person would wait to see before going on, as the recorded tree has it. By the move's place in MOVES.
EFFECTS = [
    has("Send newsletter", "checked"), has("Customer name", "focused"), holds("Customer name", CUSTOMER),
    has("Password", "focused"), None, has("City", "focused"), lambda controls: "Quit" in controls,
    lambda controls: "OK" in controls, lambda controls: "OK" not in controls, lambda controls: "OK" in controls,
    lambda controls: "Total credit: 1,500" in controls and "OK" not in controls, lambda controls: "OK" in controls,
]  # fmt: skip
CLICKS_SAVE, SHOWS_NEW_TOTAL = 10, 11


def record(start, folder, target, actions, *flags, closes=False):
    """Each action waits, as a person would, until the last one's picture has been taken."""
    session = start(
        "uicaliper", "session", *target, "--session-dir", folder, "--capture-delay", DELAY_MS, *flags
    )
    log = folder / "record.ndjson"
    wait_until(lambda: lines_of(log), "the recording to start")
    for count, action in enumerate(actions, start=1):
        action()
        wait_until(lambda n=count: actions_shot(log) >= n, f"shot {count}")
    if closes:
        assert session.process.wait(DEADLINE_S) == 0
    else:
        session.lines = list
        session.stop()


def actions_shot(log):
    """An action may get further after shots, which have triggers of their own."""
    return sum(
        line["trigger"] not in (AT_REST, POINTER_MOVED) for line in having(lines_of(log), timing="after")
    )


def type_into(hwnd, text):
    """xdotool takes a borrowed key back at once, so a busy app loses its Japanese. Ours waits for the app."""
    with closing(open_injector(uicaliper.find_window(hwnd=hwnd))) as injector:
        for character in text:
            injector.type(character)


def record_form(desk, start, folder, moves=MOVES, *flags):
    form = desk.open_form()
    verbs = {"click": form.click, "type": lambda text: type_into(form.hwnd, text), "press": desk.press}

    def perform(verb, what, effect):
        wait_until(lambda: latest_controls(folder), "the first tree")
        verbs[verb](what)
        if effect:
            wait_until(lambda: effect(latest_controls(folder)), f"the effect of {verb} {what}")

    effects = EFFECTS if moves is MOVES else [None] * len(moves)
    actions = [functools.partial(perform, *move, effect) for move, effect in zip(moves, effects, strict=True)]
    record(start, folder, form.target, actions, *flags)
    form.close()


def replay(folder, target, *flags, secret=SECRET):
    """The finished command, and its steps."""
    names = ("UICALIPER_SECRET_PASSWORD", "UICALIPER_SECRET_NAME")
    env = os.environ | (dict.fromkeys(names, secret) if secret else {})
    done = run("uicaliper", "replay", folder, *target, "--json", *flags, env=env, cwd=folder.parent)
    return done, parse_lines(done.stdout)


def verdicts(steps):
    return [
        (step["seq"], [finding["message"] for finding in step["findings"]])
        for step in steps
        if step["verdict"] != "pass"
    ]
