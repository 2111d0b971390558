"""Group the findings of many screens by their cause, in the order in which a reviewer should see them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec

from uicaliper.model.findings import Axis, Comparison, Finding

# `differs` is a pass with differing pixels: within the tolerance, or waived.
Status = Literal["changed", "new", "missing", "inconclusive", "differs", "same"]

NEW, MISSING = "The screen is new, and has no baseline", "The screen is missing"
# Two of a thousand causes share an id of this many hex digits in one run out of two million.
_ID_CHARS = 10
# Between the parts of a cause that has several.
AND = "; "


class Cause(msgspec.Struct, frozen=True):
    """One change, with the screens that have it. `message` says where it is only if that is the same on each."""

    axis: Axis
    message: str
    screens: tuple[str, ...]
    id: str = ""
    """The same in every run with this cause. The stored summaries of version 0.1.0 have none."""


def status_of(result: Comparison) -> Status:
    if result.verdict == "inconclusive":
        return "inconclusive"
    if result.passed:
        return "differs" if result.diff_pixels or result.waived else "same"
    message = result.findings[0].message if result.findings else ""
    return "new" if message.startswith(NEW) else "missing" if message.startswith(MISSING) else "changed"


def digest(signature: object) -> str:
    import hashlib  # slow to load, and a pass needs none

    return hashlib.sha256(msgspec.json.encode(signature)).hexdigest()[:_ID_CHARS]


def cause_id(finding: Finding) -> str:
    """A finding that was not made from pixels, such as that of a new screen, is known by its words."""
    return finding.cause_id or digest(finding.message)


def cause_ids(result: Comparison) -> set[str]:
    return set(map(cause_id, result.findings))


def causes_of(results: Sequence[Comparison]) -> tuple[Cause, ...]:
    """The rarest first: what a change meant to do shows on many screens, and a mistake mostly on one."""
    seen: defaultdict[str, dict[str, Finding]] = defaultdict(dict)
    for result in results:
        for finding in sorted(result.findings, key=lambda f: (_is_led(f, result), _rank(f))):
            seen[cause_id(finding)].setdefault(result.name, finding)
    ranked = sorted(seen.items(), key=lambda item: (len(item[1]), _rank(next(iter(item[1].values())))))
    return tuple(_cause(*item) for item in ranked)


def folded(results: Sequence[Comparison], causes: Sequence[Cause]) -> dict[str, list[Comparison]]:
    """By a cause's id, the screens that are listed under it. Each screen is under the rarest of its causes."""
    waiting = {result.name: result for result in results}
    return {c.id: [waiting.pop(name) for name in c.screens if name in waiting] for c in causes}


def _is_led(finding: Finding, result: Comparison) -> bool:
    """Whether another finding of the screen tells its cause."""
    return not finding.change and any(f.change and f.cause_id == finding.cause_id for f in result.findings)


def _rank(finding: Finding) -> int:
    """What a screen says matters more than where it says it, and a move is often what a change led to."""
    if finding.message.startswith((NEW, MISSING)) or finding.axis == "size":
        return 4
    has_other_words = finding.before_text and finding.after_text not in (None, finding.before_text)
    if finding.cause == "text" or has_other_words:
        return 0
    if finding.is_of_content and not finding.change:
        return 1
    return 2 if finding.cause or finding.after_hex else 3


def _cause(id: str, screens: dict[str, Finding]) -> Cause:
    name, first = next(iter(screens.items()))
    is_verbatim = all(finding.message == first.message for finding in screens.values())
    if is_verbatim and AND not in (first.change or ""):
        message = first.message
    elif first.change and not first.exceeds:
        message = first.change
    else:
        message = f"{first.message} in {name}, and likewise in the rest"
    return Cause(first.axis, message, tuple(screens), id)
