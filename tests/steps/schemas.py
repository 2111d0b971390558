"""The JSON Schemas in docs/schemas, generated from the types. Rewrite them with `python -m tests.steps.schemas`."""

import json
from typing import get_args

import jsonschema
import msgspec

from tests.support.commands import ROOT, parse_lines
from uicaliper.model import actions, events, notes, steps
from uicaliper.model.node import Node, ReadTimes

FOLDER = ROOT / "docs" / "schemas"
_PASSED_ON = (events.SessionEvent, events.WindowEvent, events.SystemEvent)
LINE_TYPES = {
    "record": get_args(events.Event),
    "uia": (Node,),
    "uia-reads": (ReadTimes,),
    "notes": get_args(notes.NotesLine),
    "actions": (*get_args(actions.Action), *_PASSED_ON, events.ScreenshotEvent),
    "session": (steps.Step, steps.SystemGap, steps.StepsSummary, *_PASSED_ON),
}


def generate(name):
    lines, definitions = msgspec.json.schema_components(LINE_TYPES[name])
    if mouse := definitions.get("MouseEvent"):
        # The type lets other recorders leave these out. The schema describes what we write, so it requires them.
        mouse["properties"] |= {"rx": {"type": "integer"}, "ry": {"type": "integer"}}
        mouse["required"] += ["rx", "ry"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"One line of {name}.ndjson, schema version {events.SCHEMA_VERSION}",
        "type": "object",
        "properties": {"ts": {"type": "string", "format": "date-time"}},
        "required": [] if name == "session" else ["ts"],
        "anyOf": list(lines),
        "$defs": json.loads(json.dumps(definitions)),
    }


def published(name):
    return json.loads((FOLDER / f"{name}.schema.json").read_text(encoding="utf-8"))


def validator(name):
    return jsonschema.Draft202012Validator(published(name))


def check_folder(folder):
    for name in ("record", "uia", "session"):
        check = validator(name).validate
        for line in parse_lines((folder / f"{name}.ndjson").read_text(encoding="utf-8")):
            check(line)


if __name__ == "__main__":
    for name in LINE_TYPES:
        text = json.dumps(generate(name), indent=1, ensure_ascii=False) + "\n"
        (FOLDER / f"{name}.schema.json").write_text(text, encoding="utf-8", newline="\n")
