"""Made-up controls for the UI Automation reader. `read_controls` reads them on any system, provider.py through COM."""

import itertools

from uicaliper.backends.uia.element import Cached
from uicaliper.backends.uia.walk import read_element
from uicaliper.backends.win32.tree import tidy
from uicaliper.model.ports import Budget

# From UIAutomationClient.idl, written out again so that a slip in the product's table shows.
PROPERTIES = {
    30000: ("runtime_id", None), 30001: ("box", (0, 0, 0, 0)), 30003: ("kind", 50025), 30005: ("name", ""),
    30008: ("focused", False), 30010: ("enabled", True), 30011: ("id", ""), 30012: ("class_name", ""),
    30019: ("password", False), 30020: ("handle", 0), 30022: ("offscreen", False), 30024: ("framework", ""),
    30045: ("value", ""), 30046: ("readonly", True), 30047: ("number", 0.0), 30062: ("rows", 0),
    30063: ("columns", 0), 30064: ("row", 0), 30070: ("expansion", 3), 30079: ("selected", False),
    30086: ("toggle", 2), 30093: ("legacy", ""), 30173: ("heading", 80050), 30065: ("column", 0),
    30025: ("required", False), 30102: ("aria", ""),
    30067: ("span", 1), 30096: ("state", 0), 30101: ("role", ""), 30013: ("help", ""),
}  # fmt: skip
"""By id: our keyword for it, and the default that Microsoft documents for an element without it."""
PATTERNS = {
    30028: "expansion", 30029: "row", 30030: "rows", 30033: "number", 30040: "text", 30041: "toggle",
    30037: "selection", 30043: "value", 30090: "legacy",
}  # fmt: skip
"""By the id of `Is...PatternAvailable`: the keyword that gives an element that pattern."""
KINDS = {
    "Button": 50000, "CheckBox": 50002, "ComboBox": 50003, "Edit": 50004, "Hyperlink": 50005, "ListItem": 50007,
    "List": 50008, "RadioButton": 50013, "ScrollBar": 50014, "Slider": 50015, "Text": 50020, "Custom": 50025,
    "Group": 50026, "DataGrid": 50028, "DataItem": 50029, "Document": 50030, "Window": 50032, "Pane": 50033,
    "Header": 50034, "HeaderItem": 50035, "Table": 50036, "TitleBar": 50037, "Tree": 50023, "TreeItem": 50024,
    "TabItem": 50019, "Image": 50006, "Thumb": 50027, "Tab": 50018, "StatusBar": 50017, "ToolBar": 50021,
    "MenuItem": 50011,
}  # fmt: skip
E_INVALIDARG, E_NOTIMPL, ELEMENT_NOT_AVAILABLE, TIMEOUT = 0x80070057, 0x80004001, 0x80040201, 0x80131505


class Control:
    """One element of the app: `Control("Edit", name="City", value="Kobe")`. `fails` is an HRESULT.

    It does not answer the properties in `unsupported`. Asking for its content is a fault if it is `secret`.
    Its `selection` is a list of names, and a cell's `title` is that of its column.
    """

    _numbers = itertools.count()

    def __init__(self, kind, *children, fails=None, **facts):
        self.facts = {"kind": KINDS[kind], "runtime_id": (42, next(self._numbers)), **facts}
        self.children, self.fails = list(children), fails

    def get(self, number):
        if number in PATTERNS:
            return PATTERNS[number] in self.facts
        keyword, default = PROPERTIES[number]
        return self.facts.get(keyword, default)

    @property
    def is_secret(self):
        return bool(self.facts.get("password") or self.facts.get("secret"))


class PlainElement:
    """The reader's `Element`, straight from a `Control`."""

    def __init__(self, control):
        self._control = control
        self.identity = ".".join(map(str, self[Cached.RuntimeId]))
        self.kind = next(name for name, number in KINDS.items() if number == self[Cached.ControlType])

    def __getitem__(self, wanted):
        return self._control.get(wanted)

    def answers(self, wanted):
        return PROPERTIES[wanted][0] not in self._control.facts.get("unsupported", ())

    def text_box_kind(self):
        return self._control.facts.get("window")

    def is_multiline_box(self):
        return self._control.facts.get("multiline", False)

    def content(self, wanted):
        return self._content().get(wanted)

    def text(self, max_chars):
        return self._content().facts["text"][:max_chars]

    def selected_name(self):
        return next(iter(self._content().facts["selection"]), "")

    def column_title(self):
        return self._asked().facts.get("title", "")

    def children(self):
        yield from map(PlainElement, self._asked().children)

    def _content(self):
        assert not self._control.is_secret, "a password was asked for"
        return self._asked()

    def _asked(self):
        if self._control.fails:
            raise OSError(f"UI Automation failed with 0x{self._control.fails:08X}")
        return self._control


def read_controls(*controls, max_rows=100, **budget):
    """The tree of a window that holds them."""
    window = PlainElement(Control("Window", *controls, name="Order", box=(0, 0, 440, 330)))
    return tidy(read_element(window, Budget(max_rows=max_rows, timeout_s=120, **budget), ()))
