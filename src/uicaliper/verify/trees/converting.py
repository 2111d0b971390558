"""Turn the items of a tree file into `Node`s, and take the secrets out of both."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import TEXT_FIELDS
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.files import limits
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node, is_dots

# Points are fractional and a `Rect` is not, so until a tree is laid over its picture it counts in hundredths.
FINE = 100
# No page is this long. Tools write infinity, or the largest number, for a control that has no place.
_FURTHEST = 10_000_000
# A shorter value occurs by chance in the names of controls that have nothing to do with its field.
_TELLING_CHARS = 4
# Each name is searched for each secret, so with more than this every name that could hold one is dropped.
_MOST_SECRETS = 500
# These are known by their caption, if they have no name of their own.
_CAPTIONED = ("Button", "CheckBox", "RadioButton", "Hyperlink", "TabItem", "MenuItem")


class Format(NamedTuple):
    """How to read the items of one format, which are XML elements or JSON objects."""

    node: Callable[[Any, tuple[Node, ...]], Node]
    """From an item and its converted children. A field's text goes into `value`, and no other's does."""
    children: Callable[[Any], Iterable[Any]]
    fields: Callable[[Any], dict[str, Any]]
    """The item's own dictionary, from which secrets are deleted."""
    text_keys: tuple[str, ...]
    """Those of its fields that may hold or repeat what was typed."""
    marks_passwords: bool = True
    """If not, any field may hold one."""


class SavedTree(NamedTuple):
    """A tree without any field's value, in hundredths of its own units."""

    controls: tuple[Node, ...]
    private: tuple[Rect, ...]
    """The fields whose pixels may show a secret."""
    had_secrets: bool
    units: Literal["pixels", "points", "css"] = "pixels"
    picture: tuple[int, int] | None = None
    """The size of its picture, if it states that. `scale` and `origin` then say where it lies."""
    scale: float = 1
    origin: tuple[float, float] = (0, 0)


def convert(items: Sequence[Any], form: Format) -> SavedTree:
    """The secrets are deleted from `items` too, which can then be saved as a copy. Raises `ValueError` past a limit."""
    limits.check_levels(items, form.children)
    secrets: set[str] = set()
    private: list[Rect] = []
    leaves: dict[int, Node] = {}  # by the item's id; most controls are leaves

    def collect(item: Any) -> tuple[Node, set[str]]:
        """Also gives the secrets inside the item: a row or a label may be named after its field's text."""
        below = [collect(child) for child in form.children(item)]
        node = form.node(item, tuple(child for child, _ in below))
        inside = set().union(*(found for _, found in below))
        if holds_secret(node) or (node.control_type in TEXT_FIELDS and not form.marks_passwords):
            private.extend([node.rect] if node.rect and (node.value or node.control_type == "Edit") else [])
            if node.value and not is_dots(node.value):
                inside.add(node.value)
                secrets.add(node.value)
                _delete(form.children(item), form, {node.value})
        _delete([item], form, inside, deep=False)
        if not below:
            leaves[id(item)] = node
        return node, inside

    def build(item: Any) -> Node:
        known = (
            None if secrets else leaves.get(id(item))
        )  # With a secret, any text may have been deleted since.
        node = _captioned(known or form.node(item, tuple(map(build, form.children(item)))))
        return replace(node, value=None, children=() if node.control_type in TEXT_FIELDS else node.children)

    for item in items:
        collect(item)
    if not form.marks_passwords:  # On a page, any control can take its label from any other.
        _delete(items, form, {secret for secret in secrets if len(secret) >= _TELLING_CHARS})
    return SavedTree(tuple(map(build, items)), tuple(private), bool(secrets))


def control(
    control_type: str,
    name: object,
    rect: Rect | None,
    children: tuple[Node, ...],
    *,
    id: object = None,
    value: object = None,
    is_password: bool = False,
    **states: bool,
) -> Node:
    """A tool may write null, or a number, in place of any text."""
    return Node(
        automation_id=text_of(id),
        name=text_of(name).strip(),
        control_type=control_type,
        class_name="",
        rect=rect,
        value=text_of(value) or None,
        is_password=is_password,
        states=tuple(sorted(state for state, holds in states.items() if holds)),
        children=children,
    )


def text_of(value: object) -> str:
    return str(value) if type(value) in (str, int, float) else ""


def between(left: Any, top: Any, right: Any, bottom: Any) -> Rect | None:
    left, top, right, bottom = float(left), float(top), float(right), float(bottom)
    if not (-_FURTHEST < left < right < _FURTHEST and -_FURTHEST < top < bottom < _FURTHEST):
        return None
    x, y, far_x, far_y = round(left * FINE), round(top * FINE), round(right * FINE), round(bottom * FINE)
    return Rect(x, y, far_x - x, far_y - y) if far_x > x and far_y > y else None


def sized(box: dict[str, Any] | None) -> Rect | None:
    """From `x`, `y`, `width` and `height`."""
    numbers = [(box or {}).get(key) for key in ("x", "y", "width", "height")]
    if None in numbers:
        return None
    x, y, w, h = (float(text_of(number)) for number in numbers)
    return between(x, y, x + w, y + h)


def labels_in(nodes: Iterable[Node]) -> list[str]:
    """The texts in these controls or, if they have none, the descriptions of their icons."""
    named = [part for node in nodes for part in node.walk() if part.name]
    texts = [part for part in named if part.control_type == "Text"]
    return list(dict.fromkeys(part.name for part in texts or named))


def clickable_type(children: tuple[Node, ...]) -> str:
    """For a plain view that takes clicks, as every button of Compose and React Native is."""
    has_controls = any(
        part.control_type in TEXT_FIELDS or (part.control_type in _CAPTIONED and part.name)
        for child in children
        for part in child.walk()
    )
    return "Group" if has_controls or len(labels_in(children)) > 1 else "Button"


def _captioned(node: Node) -> Node:
    """A caption is no control of its own. Nor is the unnamed child by which Compose gives a button its role."""
    if node.control_type not in _CAPTIONED or clickable_type(node.children) == "Group":
        return node
    return replace(node, name=node.name or " ".join(labels_in(node.children)), children=())


def _delete(items: Iterable[Any], form: Format, secrets: set[str], *, deep: bool = True) -> None:
    """Empty each text that holds one of the secrets."""
    for item in items if secrets else ():
        fields = form.fields(item)
        for key in form.text_keys:
            text = text_of(fields.get(key))
            if text and (len(secrets) > _MOST_SECRETS or any(secret in text for secret in secrets)):
                fields[key] = ""
        if deep:
            _delete(form.children(item), form, secrets)
