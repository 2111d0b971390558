"""Convert Playwright's ARIA snapshots with boxes, and write the form in which the pytest plugin keeps one.

A snapshot counts in CSS pixels from the viewport. It has the text of every field, and does not say which is a password.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from uicaliper.desktop.tree.controls import TEXT_FIELDS
from uicaliper.files import limits
from uicaliper.model.errors import BadInput
from uicaliper.model.node import GridSummary, Node
from uicaliper.verify.trees.converting import Format, SavedTree, control, convert, sized, text_of
from uicaliper.verify.trees.loading import as_json, load_yaml, unreadable_as_value_error

PAGE_TREE_SUFFIX = ".tree.json"
SCHEMA_VERSION = 1

Item = dict[str, Any]

_TYPES = {
    "button": "Button", "link": "Hyperlink", "textbox": "Edit", "searchbox": "Edit", "combobox": "ComboBox",
    "spinbutton": "Spinner", "checkbox": "CheckBox", "switch": "CheckBox", "radio": "RadioButton",
    "slider": "Slider", "progressbar": "ProgressBar", "meter": "ProgressBar", "img": "Image", "image": "Image",
    "heading": "Text", "paragraph": "Text", "list": "List", "listbox": "List", "listitem": "ListItem",
    "option": "ListItem", "table": "Table", "grid": "DataGrid", "row": "DataItem", "cell": "DataItem",
    "gridcell": "DataItem", "columnheader": "HeaderItem", "rowheader": "HeaderItem", "tablist": "Tab",
    "tab": "TabItem", "menu": "Menu", "menuitem": "MenuItem", "menuitemcheckbox": "MenuItem",
    "menuitemradio": "MenuItem", "tree": "Tree", "treeitem": "TreeItem", "toolbar": "ToolBar", "dialog": "Window",
    "alertdialog": "Window", "iframe": "Pane", "document": "Pane",
}  # fmt: skip
_RUNS_OF_TEXT = ("Text", "ListItem", "DataItem")
_INLINE = ("Text", "Hyperlink")
# A line of the YAML form, as in `button "Save" [disabled] [box=8,8,60,21]`. A name in slashes has no quotes.
_LINE = re.compile(r'([\w-]+)(?: ("(?:[^"\\]|\\.)*+"|/(?:.*/)?))?((?: \[[^\]]*\])*+)')
_BOX = re.compile(r"\[box=([^,]+),([^,]+),([^,]+),([^\]]+)\]")


def page_tree(
    snapshot: str | Sequence[Any],
    *,
    size: tuple[int, int],
    scale: float,
    origin: tuple[float, float] = (0, 0),
) -> bytes:
    """The content of a tree file, without any field's value or link's address. Raises `BadInput` past a limit.

    `snapshot` is in either of Playwright's forms. The picture has `size`, and `scale` pixels to a CSS pixel.
    `origin` is its top left corner, in the coordinates of the snapshot's boxes.
    """
    try:
        with unreadable_as_value_error():
            items = from_yaml(load_yaml(snapshot)) if isinstance(snapshot, str) else from_json(snapshot)
            snapshot_tree(items)  # which deletes the values
            picture = {"width": size[0], "height": size[1], "scale": scale, "x": origin[0], "y": origin[1]}
            content = as_json({"schemaVersion": SCHEMA_VERSION, "picture": picture, "page": items})
            if len(content) > limits.MAX_TREE_BYTES:
                raise limits.Refused(limits.TREE_TOO_LARGE)
    except ValueError as error:
        raise BadInput(f"Cannot keep the page's tree: {error}. Check a part of the page.") from None
    return content


def kept_tree(document: Item) -> SavedTree:
    """From what `page_tree` wrote."""
    if float(document["schemaVersion"]) != SCHEMA_VERSION:
        raise limits.Refused("it was written by a later version of uicaliper")
    picture = document["picture"]
    document["page"] = from_json(document["page"])
    return snapshot_tree(document["page"])._replace(
        picture=(int(picture["width"]), int(picture["height"])),
        scale=float(picture["scale"]),
        origin=(float(picture["x"]), float(picture["y"])),
    )


def snapshot_tree(items: list[Item]) -> SavedTree:
    form = Format(
        _node, lambda i: i.get("children", ()), lambda i: i, ("name", "text"), marks_passwords=False
    )
    return convert(items, form)._replace(units="css")


def from_json(items: Sequence[Any]) -> list[Item]:
    """With only the fields that are used."""
    # Counted first, since the copy takes many times the memory of the file.
    limits.check_levels(items, lambda item: () if isinstance(item, str) else item.get("children") or ())
    return _items(items)


def _items(items: Sequence[Any]) -> list[Item]:
    return [_item({"role": "text", "text": item} if isinstance(item, str) else item) for item in items]


def from_yaml(entries: Sequence[Any]) -> list[Item]:
    """As `from_json`. An entry is a line, or maps a line to its text or its children."""
    return from_json(_yaml_items(entries))


def _yaml_items(entries: Sequence[Any]) -> list[Item]:
    items = []
    for entry in entries:
        ((line, inside),) = entry.items() if isinstance(entry, dict) else [(entry, "")]
        if line.startswith("/"):  # A property of the parent, such as /url.
            continue
        if not (parts := _LINE.fullmatch(line)):
            raise limits.Refused("it has a line that is no control of Playwright's")
        role, name, marks = parts.groups("")
        item = {
            "role": role,
            "name": msgspec.json.decode(name) if name.startswith('"') else name,
            "checked": "mixed" if "[checked=mixed]" in marks else "[checked]" in marks,
        }
        if box := _BOX.search(marks):
            item["box"] = dict(zip(("x", "y", "width", "height"), map(float, box.groups()), strict=True))
        items.append(
            item | ({"text": inside} if isinstance(inside, str) else {"children": _yaml_items(inside)})
        )
    return items


def _item(given: Item) -> Item:
    item = {key: given[key] for key in ("role", "name", "text", "checked", "box") if given.get(key)}
    children = _items(given.get("children") or ())
    if _TYPES.get(item["role"]) in TEXT_FIELDS:  # An editor's text is in its children.
        typed = [text_of(part.get("text")) for part in (item, *_all_of(children))]
        return item | {"text": " ".join(filter(None, typed))} if any(typed) else item
    if item["role"] == "iframe" and "box" in item:  # The boxes inside it count from its own corner.
        item["role"], corner = "document", item["box"]
        for part in _all_of(children):
            if box := part.get("box"):
                part["box"] = box | {axis: box[axis] + corner[axis] for axis in "xy"}
    return item | {"children": children} if children else item


def _all_of(items: Sequence[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        yield from _all_of(item.get("children", ()))


def _node(item: Item, children: tuple[Node, ...]) -> Node:
    role, name, text = item["role"], text_of(item.get("name")), text_of(item.get("text"))
    kind = _TYPES.get(role, "Text" if text and not name else "Group")
    if kind in _RUNS_OF_TEXT and any(child.rect is None for child in children):
        text = " ".join(child.name for child in children if child.control_type in _INLINE)
    is_field = kind in TEXT_FIELDS
    node = control(
        kind,
        name if is_field or kind == "Slider" else name or text,
        sized(item.get("box")),
        children,
        value=text if is_field else None,
        checked=item.get("checked") is True,
        mixed=item.get("checked") == "mixed",
    )
    if role in ("table", "grid"):  # In the shape in which the columns that hold secrets are known.
        rows = tuple(row for c in children for row in (c.children if c.control_type == "Group" else (c,)))
        columns = max((len(row.children) for row in rows), default=0)
        return replace(node, children=rows, summary=GridSummary(len(rows), columns))
    return node
