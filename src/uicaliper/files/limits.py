"""How large and how deep an input may be. The checks raise `ValueError` with a clause that names the limit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from uicaliper.model.node import Node

T = TypeVar("T")

# 16,384 squared: a pair of these takes several gigabytes to compare.
MAX_PIXELS = 1 << 28
# The largest image, stored without compression at 16 bits a channel.
MAX_IMAGE_BYTES = 8 * MAX_PIXELS
# More than a window across two 8K monitors, and less than Pillow warns about.
MAX_SHOT_PIXELS = 80_000_000
# The largest shot, stored without compression and with alpha.
MAX_SHOT_BYTES = 4 * MAX_SHOT_PIXELS
# Several times the largest real tree. Without a limit, a file with no line ends would be held in memory whole.
MAX_LINE_CHARS = 32_000_000
# An empty object takes 25 times its text in memory, so a line's length alone does not bound the memory that it
# needs. A control opens up to four brackets.
_MAX_BRACKETS = 1_000_000
# Each control in a tree adds two levels. Code that recurses over this many stays within Python's stack.
MAX_NESTING = 300
# Five times what the largest read of a live window gives.
MAX_CONTROLS = 100_000
# `accepted/steps.json` holds a tree for each step. This allows a thousand steps of a thousand controls each.
MAX_ACCEPTED_BYTES = 256 << 20
# A tree file beside a screenshot. uiautomator writes 400 bytes for a control, and a screen has a few hundred.
MAX_TREE_BYTES = 16 << 20
# About 10,000 waivers.
MAX_SETTINGS_BYTES = 2 << 20
# Our settings go six levels deep. The TOML parser's time and memory grow with the square of a key's depth.
MAX_SETTINGS_NESTING = 32

TOO_LONG = f"it is longer than the limit of {MAX_LINE_CHARS:,} characters"
TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
TOO_MANY_CONTROLS = f"it has more than the limit of {MAX_CONTROLS:,} controls"
TREE_TOO_LARGE = f"it is larger than the limit of {MAX_TREE_BYTES >> 20} MiB"

_LEVELS_A_CONTROL = 2  # its object, and the list of its children


class Refused(ValueError):
    """Its message is a clause of our own, which quotes nothing of the input."""


def check_line(line: str) -> None:
    """Call this before parsing the line, which is what would take the memory."""
    if len(line) > MAX_LINE_CHARS:
        raise Refused(TOO_LONG)
    if len(line) > _MAX_BRACKETS and brackets(line) > _MAX_BRACKETS:
        raise Refused(f"it opens more than the limit of {_MAX_BRACKETS:,} brackets")


def check_tree(root: Node | None) -> None:
    check_levels([root] if root else [], lambda node: node.children)


def check_levels(level: Sequence[T], children: Callable[[T], Iterable[T]]) -> None:
    """For a tree in any form. `level` is its top."""
    levels = controls = 0
    while level:
        levels, controls = levels + _LEVELS_A_CONTROL, controls + len(level)
        if levels > MAX_NESTING:
            raise Refused(TOO_DEEP)
        if controls > MAX_CONTROLS:
            raise Refused(TOO_MANY_CONTROLS)
        level = [child for node in level for child in children(node)]


def brackets(text: str) -> int:
    """An upper bound for the number of objects and lists in JSON text. Brackets inside strings count too."""
    return text.count("{") + text.count("[")


def nesting(fields: dict[str, Any]) -> int:
    """How many levels of objects and lists a parsed document has."""
    depth = 0
    level: list[dict[str, Any] | list[object]] = [fields]
    while level:
        depth += 1
        contents = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        level = [value for values in contents for value in values if isinstance(value, (dict, list))]
    return depth
