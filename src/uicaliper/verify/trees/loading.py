"""Load XML, JSON and YAML within the limits. No error quotes the text, which may hold a password."""

import contextlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from uicaliper.files import limits

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

XML_ROOT = re.compile(r"<(hierarchy|AppiumAUT|XCUIElementTypeApplication)[\s/>]")
_MOST_YAML_EVENTS = 8 * limits.MAX_CONTROLS  # A control with children is five, and a property of it four.
_MOST_YAML_ENTRIES = 2 * limits.MAX_CONTROLS  # A control is an entry of a list, and so is a link's address.


@contextlib.contextmanager
def unreadable_as_value_error() -> Iterator[None]:
    """The converters expect each format's own shape. This turns what any other shape raises into one clause."""
    try:
        yield
    except limits.Refused:
        raise
    except RecursionError:
        raise limits.Refused(limits.TOO_DEEP) from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise limits.Refused("a control in it lacks a field, or has one of the wrong kind") from None


def load_xml(text: str, root: re.Match[str]) -> "Element":
    """Only the root element is parsed. That leaves out what a shell printed around it, and any entity's definition."""
    from xml.etree import ElementTree

    if text.count("<") > 2 * limits.MAX_CONTROLS:
        raise limits.Refused(limits.TOO_MANY_CONTROLS)
    end = text.rfind(closing := f"</{root[1]}>")
    try:
        return ElementTree.fromstring(text[root.start() : end + len(closing) if end > 0 else None])
    except ElementTree.ParseError as error:
        line = text.count("\n", 0, root.start()) + error.position[0]
        raise limits.Refused(f"its XML is damaged or cut short at line {line}") from None


def load_json(text: str) -> Any:
    limits.check_line(text)
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        at = re.search(r"\(byte (\d+)\)$", str(error))
        line = text.encode()[: int(at[1]) if at else None].count(b"\n") + 1
        raise limits.Refused(f"its JSON is damaged or cut short at line {line}") from None


def load_yaml(text: str) -> Any:
    """Every scalar stays text."""
    import yaml

    try:
        # The loader recurses in C, and would crash on deep nesting. Its parser does not recurse.
        are_lists, entries = [False], 0  # for each collection that is open
        for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
            entries += are_lists[-1] and isinstance(event, yaml.NodeEvent)
            if isinstance(event, yaml.CollectionStartEvent):
                are_lists.append(isinstance(event, yaml.SequenceStartEvent))
            elif isinstance(event, yaml.CollectionEndEvent):
                are_lists.pop()
            elif isinstance(event, yaml.AliasEvent):
                raise limits.Refused("it has a YAML alias, which Playwright never writes")
            if len(are_lists) - 1 > limits.MAX_NESTING:
                raise limits.Refused(limits.TOO_DEEP)
            if entries > _MOST_YAML_ENTRIES or count > _MOST_YAML_EVENTS:
                raise limits.Refused(limits.TOO_MANY_CONTROLS)
        return yaml.load(text, yaml.CBaseLoader) or []
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise limits.Refused("its YAML is damaged" + (f" at line {mark.line + 1}" if mark else "")) from None


def as_json(document: object) -> bytes:
    """A line for each control, so that a change to the page is a small change in git."""
    return msgspec.json.encode(document).replace(b'{"role":', b'\n{"role":') + b"\n"


def as_xml(root: "Element") -> bytes:
    from xml.etree import ElementTree

    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content
