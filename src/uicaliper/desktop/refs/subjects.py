"""The texts by which a form says which record it shows, where no heading does.

No toolkit tells such a label from a status line, so this goes by where it stands and by how it reads.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from uicaliper.desktop.refs.context import uncounted
from uicaliper.desktop.tree.controls import BACKGROUNDS, caption_of, is_drawn
from uicaliper.model.node import Node

MOST_SUBJECTS = 24
"""Of each kind, the nearest to a button. A page may have thousands."""

_BUTTONS = ("Button", "SplitButton")
_HOLDERS = (*BACKGROUNDS, "Document", "Tab", "TabItem", "ToolBar", "Custom")
_APART = ("Window", "Document")  # a dialog and a page each have their own
_LONGEST_SUBJECT = 120  # characters; more is prose

# These leave the record alone, whichever it is.
_HARMLESS = re.compile(
    r"next|previous|prev|back|forward|first|last|new|add|open|close|cancel|quit|exit|help|search|refresh|reload"
)
# As the first or the last word of a text, these tell of the app or count something.
_STATUS = re.compile(
    r"status|error|warning|success|ready|idle|busy|done|ok"
    r"|on|off|online|offline|not|nothing|none|please|could|cannot|unable|invalid|valid|required|complete|empty"
    r"|(un)?(sav|chang|select|check|lock|modifi|connect)ed|disconnected|deleted|removed|added|created|updated|copied"
    r"|loaded|opened|closed|started|stopped|paused|finished|completed|failed|cancell?ed|clicked|pressed|applied"
    r"|cleared|submitted|imported|exported|enabled|disabled|synced|sent|found"
    r"|loading|saving|sending|running|working|waiting|searching|connecting|processing|syncing"
    r"|count|counter|total|sum|score|tick|time|elapsed|remaining|left|ago|now|progress"
    r"|page|step|line|ln|col|zoom|level|frame"
)
# These may also name a record, as in "Note 2" and "No. 7".
_STATUS_START = re.compile(r"(state|result|output|display|message|info|note|hint|tip|value)(:| is )|no ")
_CLOCK = re.compile(r"\d:\d\d")
_SENTENCE_END = re.compile(r"(…|\.\.\.|[!。！]|(?<!\S)[a-z]+\.)$")  # "Acme Inc." is none
# "A-1009", "#7" and "Order 7" say which. The numbers in "Clicks: 1024" and "Took 1.5 s" do not.
_NUMBERED = re.compile(r"[^\W\d_][-_/]?\d|#\d|(?<![\w.])[^\W\d_]+(?<!s)[.:]? \d+(?![.,]?\d| (?!of )[a-z%])")


class Subjects(NamedTuple):
    labels: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    """What the fields hold."""


def subjects_in(root: Node) -> dict[int, Subjects]:
    """By the `id` of each button: the texts before it, back to the last heading, or else those that follow it."""
    found: dict[int, Subjects] = {}
    for part in (root, *(node for node in root.walk() if node is not root and _is_apart(node))):
        section: list[Node] = []
        for node in _things_in(part):
            if node.heading_level:
                found |= _of_section(section)
                section = []
            else:
                section.append(node)
        found |= _of_section(section)
    return found


def _of_section(things: list[Node]) -> dict[int, Subjects]:
    while things and things[-1].control_type == "Text":  # under the last control is where a status line is
        things.pop()
    labels: list[str] = []
    fields: list[str] = []
    before: dict[int, tuple[int, int]] = {}
    caption = ""
    for node in things:
        if node.control_type == "Text":
            labels += filter(None, [_as_subject(node.name, caption)])
        elif node.control_type == "Edit" and not node.is_password:
            fields += filter(None, [_as_subject(node.value or "", "")])
        elif node.control_type in _BUTTONS and _may_act_on_record(node):
            before[id(node)] = len(labels), len(fields)
        caption = node.name if node.control_type == "Text" and node.name.rstrip().endswith(":") else ""

    def nearest(texts: list[str], count: int) -> tuple[str, ...]:
        return tuple(texts[max(count - MOST_SUBJECTS, 0) : count or MOST_SUBJECTS])

    return {key: Subjects(nearest(labels, n), nearest(fields, m)) for key, (n, m) in before.items()}


def _things_in(holder: Node) -> Iterator[Node]:
    """Texts and controls in reading order, but not what lists, bars and controls hold."""
    for node in holder.children:
        if _is_apart(node) or is_drawn(node):
            continue
        if node.control_type in _HOLDERS and node.class_name != "nav":
            yield from _things_in(node)
        elif node.control_type not in ("StatusBar", "ScrollBar", "ProgressBar", "Separator", "Image"):
            yield node


def _is_apart(node: Node) -> bool:
    return node.control_type in _APART or node.is_window


def _may_act_on_record(button: Node) -> bool:
    """A key of a keypad does not. An icon with no caption may."""
    caption = (caption_of(button) or button.description).casefold()
    words = re.findall(r"[^\W\d_]+", caption)
    is_key = caption.isascii() and bool(caption) and len("".join(words)) < 2
    return not (is_key or (words and _HARMLESS.fullmatch(words[0])))


def _as_subject(text: str, caption: str) -> str:
    """Without the numbers that only count. Empty for a status, a clock or a counter. `caption` is its own label."""
    text = text.strip()
    if not text or text.endswith(":") or len(text) > _LONGEST_SUBJECT:
        return ""
    if _CLOCK.search(text) or _SENTENCE_END.search(text):
        return ""
    whole = f"{caption.strip()} {text}".strip()
    words = re.findall(r"[^\W\d_]+", whole.casefold())
    if not words or _STATUS_START.match(whole.casefold()):
        return ""
    if any(_STATUS.fullmatch(word) for word in (words[0], words[-1])):
        return ""
    bare = uncounted(whole)
    bare = bare if _NUMBERED.search(bare) else re.sub(r"[-+]?\d[\d.,]*", "", bare)
    return bare.strip() if any(map(str.isalpha, bare)) else ""
