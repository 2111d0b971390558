"""Judge the names that a recording gives to a scenario's clicks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from tests.apps.scenario import Click


class Name(NamedTuple):
    click: Click
    verdict: Literal["right", "absent", "wrong"]
    description: str


def judge_names(clicks: Sequence[Click], lines: Sequence[dict[str, Any]]) -> Iterator[Name]:
    """`lines` are those of session.ndjson. A click's step is the next one at its point."""
    steps = [line for line in lines if "seq" in line and line["type"].endswith("Click")]
    for click in clicks:
        points = [(step["input"]["sx"], step["input"]["sy"]) for step in steps]
        if (click.x, click.y) not in points:
            yield Name(click, "absent", "(no step)")
            continue
        index = points.index((click.x, click.y))
        step, steps = steps[index], steps[index + 1 :]
        yield Name(click, _verdict(click, step), step["description"])


def _verdict(click: Click, step: dict[str, Any]) -> Literal["right", "absent", "wrong"]:
    target = step.get("target", {})
    # Neither the verb nor the dialog's title names the control.
    phrase = step["description"].partition(" ")[2].removesuffix(f" in {target.get('window')}")
    words = "|".join(map(re.escape, click.words.split("|")))
    if re.search(rf"(?<!\w)({words})(?!\w)", phrase, re.IGNORECASE):
        return "right"
    # A step that gives a point, or a row and a column, says where the click was and claims no more.
    by_place = re.search(r"\(-?\d+, -?\d+\)|row \d+, column", phrase)
    stated = any(target.get(key) for key in ("name", "automationId", "text"))
    return "wrong" if stated and not by_place else "absent"
