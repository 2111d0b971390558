"""Every call to UI Automation, with the interfaces and numbers of UIAutomationClient.idl that they need.

A failure becomes an `OSError`, and a time-out a `TimeoutError`. The interfaces are declared here because
comtypes would otherwise generate a module from the type library on first use, which is slow and needs a
writable folder. A test compares them with the type library.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_int, c_void_p
from ctypes.wintypes import BOOL, DWORD
from typing import Any, ParamSpec, TypeVar

import comtypes
from comtypes import BSTR, COMMETHOD, GUID, HRESULT, IUnknown
from comtypes.automation import VARIANT

from uicaliper.backends.uia.element import Cached, Content
from uicaliper.backends.win32_api import TextBoxKind, is_multiline

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Our caller gives up sooner. These free the thread, which UI Automation would otherwise hold for 20 s.
_CONNECT_MS, _ANSWER_MS = 2000, 5000

CUIAUTOMATION8 = GUID("{e22ad333-b25f-460c-83d0-0581107395c9}")

SELECTION_PATTERN, TABLE_ITEM_PATTERN, TEXT_PATTERN = 10001, 10013, 10014
_UIA_E_TIMEOUT = 0x80131505

_FIRST_CONTROL_TYPE = 50000
CONTROL_TYPES = dict(
    enumerate(
        (
            "Button", "Calendar", "CheckBox", "ComboBox", "Edit", "Hyperlink", "Image", "ListItem", "List",
            "Menu", "MenuBar", "MenuItem", "ProgressBar", "RadioButton", "ScrollBar", "Slider", "Spinner",
            "StatusBar", "Tab", "TabItem", "Text", "ToolBar", "ToolTip", "Tree", "TreeItem", "Custom", "Group",
            "Thumb", "DataGrid", "DataItem", "Document", "SplitButton", "Window", "Pane", "Header", "HeaderItem",
            "Table", "TitleBar", "Separator", "SemanticZoom", "AppBar",
        ),
        _FIRST_CONTROL_TYPE,
    )
)  # fmt: skip


def _as_os_error(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Turn a `COMError` into an `OSError`.

    A context manager would leave the failed call's COM objects in a reference cycle. The garbage collector
    would then release them on any thread, and a release is a call to the app that can block.
    """

    @functools.wraps(call)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return call(*arguments, **options)
        except comtypes.COMError as failure:
            code = failure.hresult & 0xFFFFFFFF
        kind = TimeoutError if code == _UIA_E_TIMEOUT else OSError
        raise kind(f"UI Automation failed with 0x{code:08X}")

    return guarded


class AutomationElement:
    """An `Element` of a live app."""

    def __init__(self, client: UiaClient, pointer: Any) -> None:
        if not pointer:
            raise OSError("UI Automation found no element")
        self._client, self._pointer = client, pointer

    @property
    def identity(self) -> str:
        return ".".join(map(str, self[Cached.RuntimeId] or ()))

    @_as_os_error
    def __getitem__(self, wanted: Cached) -> Any:
        with contextlib.suppress(*([comtypes.COMError] if wanted is Cached.HeadingLevel else [])):
            return self._pointer.GetCachedPropertyValue(wanted)
        return None

    @_as_os_error
    def answers(self, wanted: Cached) -> bool:
        return isinstance(self._pointer.GetCachedPropertyValueEx(wanted, True), bool)

    def text_box_kind(self) -> TextBoxKind | None:
        handle = self[Cached.NativeWindowHandle]
        return self._client.text_box_kind(handle) if handle else None

    def is_multiline_box(self) -> bool:
        return is_multiline(self[Cached.NativeWindowHandle])

    @property
    def kind(self) -> str:
        return CONTROL_TYPES.get(self[Cached.ControlType], "Custom")

    @_as_os_error
    def refreshed(self) -> AutomationElement:
        return AutomationElement(self._client, self._pointer.BuildUpdatedCache(self._client.request))

    @_as_os_error
    def content(self, wanted: Content) -> Any:
        return self._pointer.GetCurrentPropertyValue(wanted)

    @_as_os_error
    def text(self, max_chars: int) -> str:
        pattern = self._pointer.GetCurrentPattern(TEXT_PATTERN)
        whole = pattern.QueryInterface(IUIAutomationTextPattern).get_DocumentRange() if pattern else None
        return (whole.GetText(max_chars) or "") if whole else ""

    @_as_os_error
    def selected_name(self) -> str:
        """Only the name is asked for. WPF fails on most other properties of an item that it has not drawn yet."""
        pattern = self._pointer.GetCurrentPattern(SELECTION_PATTERN)
        items = (
            pattern.QueryInterface(IUIAutomationSelectionPattern).GetCurrentSelection() if pattern else None
        )
        return _first_name(items)

    @_as_os_error
    def column_title(self) -> str:
        pattern = self._pointer.GetCurrentPattern(TABLE_ITEM_PATTERN)
        cell = pattern.QueryInterface(IUIAutomationTableItemPattern) if pattern else None
        return _first_name(cell.GetCurrentColumnHeaderItems()) if cell else ""

    def children(self) -> Iterator[AutomationElement]:
        """Fetched one call at a time, so that the reader can stop. Asking for all at once can block an app
        for minutes."""
        walker, request = self._client.walker, self._client.request
        child = _step(walker.GetFirstChildElementBuildCache, self._pointer, request)
        while child:
            yield AutomationElement(self._client, child)
            child = _step(walker.GetNextSiblingElementBuildCache, child, request)


class UiaClient:
    @_as_os_error
    def __init__(self, text_box_kind: Callable[[int], TextBoxKind | None]) -> None:
        self.text_box_kind = text_box_kind
        try:
            self._automation = comtypes.CoCreateInstance(
                CUIAUTOMATION8, IUIAutomation2, comtypes.CLSCTX_INPROC_SERVER
            )
        except OSError as failure:
            raise OSError(f"UI Automation is not available ({failure.strerror})") from None
        self._automation.put_ConnectionTimeout(_CONNECT_MS)
        self._automation.put_TransactionTimeout(_ANSWER_MS)
        self.walker = self._automation.get_ControlViewWalker()
        # By default a request covers the element alone, in the control view, and leaves it live.
        self.request = self._automation.CreateCacheRequest()
        for wanted in Cached:
            with contextlib.suppress(*([comtypes.COMError] if wanted is Cached.HeadingLevel else [])):
                self.request.AddProperty(wanted)  # heading levels came with Windows 10 1803

    @_as_os_error
    def of_window(self, handle: int) -> AutomationElement:
        return AutomationElement(self, self._automation.ElementFromHandleBuildCache(handle, self.request))

    @_as_os_error
    def focused(self) -> AutomationElement:
        return AutomationElement(self, self._automation.GetFocusedElementBuildCache(self.request))


def _first_name(items: Any) -> str:
    item = items.GetElement(0) if items and items.get_Length() else None
    return (item.GetCurrentPropertyValue(Cached.Name) or "") if item else ""


@_as_os_error
def _step(method: Callable[..., Any], start: Any, request: Any) -> Any:
    return method(start, request)


def _interface(name: str, iid: str) -> Any:
    return type(IUnknown)(name, (IUnknown,), {"_iid_": GUID(f"{{{iid}}}")})


def _declare(interface: Any, methods: dict[int, tuple[Any, ...]]) -> None:
    """`methods` maps a slot in the method table, counted after IUnknown's three, to the name, the arguments
    and the result or None."""
    table = []
    for place in range(max(methods) + 1):
        name, *arguments, result = methods.get(place, (f"Unused{place}", None))
        results = [(["out"], POINTER(result))] if result else []
        table.append(COMMETHOD([], HRESULT, name, *((["in"], kind) for kind in arguments), *results))
    interface._methods_ = table


IUIAutomation2 = _interface("IUIAutomation2", "34723aff-0c9d-49d0-9896-7ab52df8cd8a")
IUIAutomationCacheRequest = _interface("IUIAutomationCacheRequest", "b32a92b5-bc25-4078-9c08-d7ee95c48e03")
IUIAutomationElement = _interface("IUIAutomationElement", "d22108aa-8ac5-49a5-837b-37bbb3d7591e")
IUIAutomationElementArray = _interface("IUIAutomationElementArray", "14314595-b4bc-4055-95f2-58f2e42c9855")
IUIAutomationSelectionPattern = _interface(
    "IUIAutomationSelectionPattern", "5ed5202e-b2ac-47a6-b638-4b0bf140d78e"
)
IUIAutomationTableItemPattern = _interface(
    "IUIAutomationTableItemPattern", "0b964eb3-ef2e-4464-9c79-61d61737a27e"
)
IUIAutomationTextPattern = _interface("IUIAutomationTextPattern", "32eba289-3583-42c9-9c59-3b6d9a1e9b6a")
IUIAutomationTextRange = _interface("IUIAutomationTextRange", "a543cc6a-f4ae-494b-8239-c814481187a8")
IUIAutomationTreeWalker = _interface("IUIAutomationTreeWalker", "4042c624-389c-4afc-a630-9df854a541fc")

_Element: Any = POINTER(IUIAutomationElement)
_Request: Any = POINTER(IUIAutomationCacheRequest)

_declare(
    IUIAutomation2,
    {
        7: ("ElementFromHandleBuildCache", c_void_p, _Request, _Element),
        9: ("GetFocusedElementBuildCache", _Request, _Element),
        11: ("get_ControlViewWalker", POINTER(IUIAutomationTreeWalker)),
        17: ("CreateCacheRequest", _Request),
        58: ("put_ConnectionTimeout", DWORD, None),
        60: ("put_TransactionTimeout", DWORD, None),
    },
)
_declare(IUIAutomationCacheRequest, {0: ("AddProperty", c_int, None)})
_declare(
    IUIAutomationElement,
    {
        6: ("BuildUpdatedCache", _Request, _Element),
        7: ("GetCurrentPropertyValue", c_int, VARIANT),
        9: ("GetCachedPropertyValue", c_int, VARIANT),
        10: ("GetCachedPropertyValueEx", c_int, BOOL, VARIANT),
        13: ("GetCurrentPattern", c_int, POINTER(IUnknown)),
    },
)
_declare(IUIAutomationElementArray, {0: ("get_Length", c_int), 1: ("GetElement", c_int, _Element)})
_declare(IUIAutomationSelectionPattern, {0: ("GetCurrentSelection", POINTER(IUIAutomationElementArray))})
_declare(
    IUIAutomationTableItemPattern, {1: ("GetCurrentColumnHeaderItems", POINTER(IUIAutomationElementArray))}
)
_declare(IUIAutomationTextPattern, {4: ("get_DocumentRange", POINTER(IUIAutomationTextRange))})
_declare(IUIAutomationTextRange, {9: ("GetText", c_int, BSTR)})
_declare(
    IUIAutomationTreeWalker,
    {
        7: ("GetFirstChildElementBuildCache", _Element, _Request, _Element),
        9: ("GetNextSiblingElementBuildCache", _Element, _Request, _Element),
    },
)
