"""Convert the XML of `uiautomator dump`, and that of Appium, which has the class as its tag. Both count in pixels."""

import functools
import re
from typing import TYPE_CHECKING

from uicaliper.model.node import Node
from uicaliper.verify.trees.converting import Format, SavedTree, between, clickable_type, control, convert

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# By the end of the class's name, so that MaterialButton is a Button. The first that fits counts.
_TYPES = {
    "EditText": "Edit", "AutoCompleteTextView": "Edit", "RadioButton": "RadioButton", "ToggleButton": "CheckBox",
    "CheckBox": "CheckBox", "Switch": "CheckBox", "SwitchCompat": "CheckBox", "Button": "Button", "Chip": "Button",
    "TextView": "Text", "ImageView": "Image", "Image": "Image", "Spinner": "ComboBox", "SeekBar": "Slider",
    "RatingBar": "Slider", "ProgressBar": "ProgressBar", "RecyclerView": "List", "ListView": "List",
    "GridView": "List", "Toolbar": "ToolBar", "WebView": "Pane", "Tab": "TabItem",
}  # fmt: skip
_BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")


def android_tree(hierarchy: "Element") -> SavedTree:
    return convert(list(hierarchy), Format(_node, list, lambda e: e.attrib, ("text", "content-desc")))


@functools.lru_cache
def type_of_class(name: str) -> str | None:
    return next((kind for end, kind in _TYPES.items() if name.endswith(end)), None)


def _node(element: "Element", children: tuple[Node, ...]) -> Node:
    def has(flag: str) -> bool:
        return element.get(flag) == "true"

    text, description, hint = (element.get(key, "") for key in ("text", "content-desc", "hint"))
    kind = "Edit" if has("password") else type_of_class(element.get("class", element.tag))
    if has("checkable") and kind in (None, "Text"):
        kind = "CheckBox"
    elif has("clickable") and kind in (None, "Image"):
        kind = clickable_type(children)
    bounds, id = _BOUNDS.fullmatch(element.get("bounds", "")), element.get("resource-id", "")
    is_field = kind == "Edit"
    if is_field and not (description or hint):  # Compose has a field's label as its child.
        hint = next((child.name for child in children if child.name), "")
    return control(
        kind or ("Text" if text else "Group"),
        description or hint if is_field else text or description,
        between(*bounds.groups()) if bounds else None,
        children,
        id="" if kind is None and id.startswith("android:") else id,  # The system's frames around every app.
        value=text if is_field and text != hint else None,  # An empty field has its hint as its text.
        is_password=has("password"),
        checked=has("checked"),
        offscreen=element.get("displayed") == "false",
    )
