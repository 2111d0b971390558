"""Lines of a recording, written with literal times in milliseconds, and the filters run on them."""

import json

import msgspec

from uicaliper.model.actions import Timeouts
from uicaliper.model.events import as_written, to_ms, to_ts
from uicaliper.model.keys import KEY_CODES
from uicaliper.model.steps import Correlation
from uicaliper.steps.filters import aggregate_stream, correlate_stream

START = to_ms("2026-05-01T09:00:00Z")
WINDOW = {"x": 100, "y": 50, "w": 400, "h": 300}


def ts(ms):
    return to_ts(START + ms)


def session(ms, action, **more):
    return {"ts": ts(ms), "type": "session", "action": action, **more}


def mouse(ms, action, x=150, y=100, **more):
    place = {"sx": x, "sy": y, "rx": x - WINDOW["x"], "ry": y - WINDOW["y"]}
    return {"ts": ts(ms), "type": "mouse", "action": action, **place, **more}


def click(ms, x=150, y=100, button="Left"):
    return [mouse(ms, f"{button}Down", x, y), mouse(ms + 40, f"{button}Up", x, y)]


def key(ms, name, action="down", **more):
    return {
        "ts": ts(ms),
        "type": "key",
        "action": action,
        "vk": KEY_CODES.get(name, 0xE7),
        "key": name,
        **more,
    }


def typing(ms, text):
    return [key(ms + 50 * index, letter.upper(), char=letter) for index, letter in enumerate(text)]


def masked(ms):
    return {"ts": ts(ms), "type": "key", "action": "down", "masked": True}


def shot(ms, timing, name=None, **more):
    file = {"file": f"screenshots/{name}.png"} if name else {"skipped": True}
    return {"ts": ts(ms), "type": "screenshot", "timing": timing, **file, **more}


def node(kind, name, box=None, *children, **more):
    rect = {"rect": dict(zip("xywh", box, strict=True))} if box else {}
    identity = {"automationId": name.lower().replace(" ", ""), "name": name, "controlType": kind}
    return {**identity, **rect, "children": list(children), **more}


def form(ms, *extra, focus="Customer name", name="", rows=3, title="Customers"):
    """A tree with a field at 150,100, a password field at 150,140 and a button at 420,310."""
    controls = [
        node("Edit", "Customer name", (120, 90, 200, 20), value=name),
        node("Edit", "Secret", (120, 130, 200, 20), isPassword=True),
        node("DataGrid", "Orders", (120, 170, 200, 100), summary={"rows": rows, "columns": 2}),
        node("Button", "Save", (400, 300, 60, 24)),
        *extra,
    ]
    controls = [
        control | {"states": ["focused"]} if control["name"] == focus else control for control in controls
    ]
    return {"ts": ts(ms), **node("Window", title, WINDOW.values(), *controls)}


def ndjson(*lines):
    flat = [line for part in lines for line in (part if isinstance(part, list) else [part])]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in flat)


def aggregate(*lines, as_designed=True, **timeouts):
    batches = aggregate_stream(
        [ndjson(*lines).encode()], name="test", timeouts=Timeouts(**timeouts), as_designed=as_designed
    )
    return [as_json(line) for batch in batches for _, line in batch]


def correlate(folder, *lines, trees=None, app_log=None, **options):
    paths = {}
    for name, content in (("uia", trees), ("app_log", app_log)):
        paths[name] = content and folder / f"{name}.ndjson"
        if content:
            paths[name].write_text(ndjson(content), encoding="utf-8")
    actions = [ndjson(aggregate(*lines)).encode()]
    found = correlate_stream(actions, name="test", screenshots=None, options=Correlation(**options), **paths)
    return [as_json(line) for line in found]


def as_json(line):
    return json.loads(msgspec.json.encode(as_written(line)))


def steps_in(lines):
    return [line for line in lines if "seq" in line]


def column(lines, name):
    return [line.get(name) for line in lines]
