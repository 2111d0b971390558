"""A strict stand-in for UI Automation, which the reader calls through real COM method tables.

Where the system has the type library (Windows, Wine 10), the objects implement its interfaces, so a
method that the product declares at the wrong place fails. On Wine 8 they implement the product's own.
"""

# ruff: noqa: N802, N815 (the names are COM's)
import array
import contextlib
import ctypes
import functools
import types
from unittest import mock

import comtypes
import comtypes.client
import comtypes.safearray

from tests.support.windows.controls import E_INVALIDARG, ELEMENT_NOT_AVAILABLE, PROPERTIES
from uicaliper.backends.uia import client

_CONTENT = ("value", "number", "legacy")
_APTTYPE_MTA = 1


@functools.cache
def type_library():
    """The module that comtypes makes of it, or None where there is none."""
    make = comtypes.safearray._make_safearray_type

    def make_for_wine(item):  # its library has arrays of interfaces, where Microsoft's has pointers to them
        is_interface = isinstance(item, type) and issubclass(item, comtypes.IUnknown)
        return make(ctypes.POINTER(item) if is_interface and not issubclass(item, ctypes.c_void_p) else item)

    with (
        contextlib.suppress(OSError),
        mock.patch.object(comtypes.safearray, "_make_safearray_type", make_for_wine),
    ):
        return comtypes.client.GetModule(("{944DE083-8FB8-45CF-BCB7-C477ACB2F897}", 1, 0))
    return None


def _variant(control, number):
    found = control.get(number)
    return (
        array.array("d" if PROPERTIES[number][0] == "box" else "i", found)
        if isinstance(found, tuple)
        else found
    )


def _fail(code):
    raise comtypes.ReturnHRESULT(ctypes.c_long(code).value, "")


def _pointer(thing):
    return thing.QueryInterface(thing._com_interfaces_[0])


class App:
    """What the stand-in serves, by window handle, and what it has seen the reader do."""

    def __init__(self):
        self.windows, self.focus, self.timeouts_ms = {}, None, {}
        self.calls = 0
        """The number of calls that would cross into the app's process."""
        self.faults = []
        self.on_call = lambda: None
        self._objects = {}
        self._classes = _classes(self, type_library() or client)

    def create(self, clsid, interface, context):
        """In place of `comtypes.CoCreateInstance`."""
        assert str(clsid) == "{E22AD333-B25F-460C-83D0-0581107395C9}"
        return self._classes.Automation().QueryInterface(interface)

    def call(self, control):
        self.calls += 1
        kind, qualifier = ctypes.c_int(), ctypes.c_int()
        ctypes.WinDLL("ole32").CoGetApartmentType(ctypes.byref(kind), ctypes.byref(qualifier))
        if (kind.value, qualifier.value) != (_APTTYPE_MTA, 0):
            self.faults.append("a call from outside the multithreaded apartment")
        self.on_call()
        if control and control.fails:
            _fail(control.fails)

    def read_content(self, control):
        if control.is_secret:
            self.faults.append("a password was asked for")

    def hand_out(self, thing):
        pointer = _pointer(thing)
        self._objects[ctypes.cast(pointer, ctypes.c_void_p).value] = thing
        return pointer

    def behind(self, pointer):
        return self._objects[ctypes.c_void_p.from_buffer_copy(pointer).value]


def _classes(app, library):
    class Request(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationCacheRequest,)

        def __init__(self):
            self.wanted = set()

        def AddProperty(self, number):
            self.wanted.add(number)

    class Range(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationTextRange,)

        def __init__(self, control):
            self.control = control

        def GetText(self, most):
            app.call(self.control)
            app.read_content(self.control)
            return self.control.facts["text"][: None if most == -1 else most]

    class Text(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationTextPattern,)

        def __init__(self, control):
            self.control = control

        def get_DocumentRange(self):
            return _pointer(Range(self.control))

        _get_DocumentRange = get_DocumentRange

    class UndrawnItem(comtypes.COMObject):
        """As WPF has it in a list that was never opened: it gives only its name."""

        _com_interfaces_ = (library.IUIAutomationElement,)

        def __init__(self, name):
            self.name = name

        def GetCurrentPropertyValue(self, number):
            return self.name if number == 30005 else _fail(ELEMENT_NOT_AVAILABLE)

    class Items(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationElementArray,)

        def __init__(self, names):
            self.names = names

        def get_Length(self):
            return len(self.names)

        def GetElement(self, place):
            return _pointer(UndrawnItem(self.names[place]))

        _get_Length = get_Length

    class Selection(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationSelectionPattern,)

        def __init__(self, control):
            self.control = control

        def GetCurrentSelection(self):
            app.call(self.control)
            app.read_content(self.control)
            return _pointer(Items(self.control.facts["selection"]))

    class TableItem(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationTableItemPattern,)

        def __init__(self, control):
            self.control = control

        def GetCurrentColumnHeaderItems(self):
            app.call(self.control)
            return _pointer(Items([self.control.facts["title"]]))

    class Element(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationElement,)

        def __init__(self, control, request, siblings=(), place=0):
            self.control, self.siblings, self.place = control, siblings, place
            self.cache = {number: _variant(control, number) for number in app.behind(request).wanted}
            if any(PROPERTIES.get(number, [None])[0] in _CONTENT for number in self.cache):
                app.read_content(control)

        def BuildUpdatedCache(self, request):
            app.call(self.control)
            return app.hand_out(Element(self.control, request, self.siblings, self.place))

        def GetCachedPropertyValue(self, number):
            return self.cache[number] if number in self.cache else _fail(E_INVALIDARG)

        def GetCachedPropertyValueEx(self, number, ignore_default):
            if ignore_default and PROPERTIES[number][0] in self.control.facts.get("unsupported", ()):
                return Request().QueryInterface(comtypes.IUnknown)  # for the reserved "not supported" object
            return self.cache[number] if number in self.cache else _fail(E_INVALIDARG)

        def GetCurrentPropertyValue(self, number):
            app.call(self.control)
            app.read_content(self.control)
            return self.control.get(number)

        def GetCurrentPattern(self, number):
            app.call(self.control)
            if number == 10001 and "selection" in self.control.facts:
                return Selection(self.control).QueryInterface(comtypes.IUnknown)
            if number == 10013 and "title" in self.control.facts:
                return TableItem(self.control).QueryInterface(comtypes.IUnknown)
            has_it = number == 10014 and "text" in self.control.facts
            return Text(self.control).QueryInterface(comtypes.IUnknown) if has_it else None

    def element_at(siblings, place, request):
        return (
            app.hand_out(Element(siblings[place], request, siblings, place))
            if place < len(siblings)
            else None
        )

    class Walker(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomationTreeWalker,)

        def GetFirstChildElementBuildCache(self, element, request):
            control = app.behind(element).control
            app.call(control)
            return element_at(control.children, 0, request)

        def GetNextSiblingElementBuildCache(self, element, request):
            before = app.behind(element)
            app.call(None)
            return element_at(before.siblings, before.place + 1, request)

    class Automation(comtypes.COMObject):
        _com_interfaces_ = (library.IUIAutomation2,)

        def ElementFromHandleBuildCache(self, handle, request):
            app.call(None)
            return element_at([app.windows.get(handle) or _fail(ELEMENT_NOT_AVAILABLE)], 0, request)

        def GetFocusedElementBuildCache(self, request):
            app.call(None)
            return element_at([app.focus], 0, request)

        def CreateCacheRequest(self):
            return app.hand_out(Request())

        def get_ControlViewWalker(self):
            return _pointer(Walker())

        def put_ConnectionTimeout(self, ms):
            app.timeouts_ms["connection"] = ms

        def put_TransactionTimeout(self, ms):
            app.timeouts_ms["transaction"] = ms

        # The type library calls these properties.
        _get_ControlViewWalker = get_ControlViewWalker
        _set_ConnectionTimeout, _set_TransactionTimeout = put_ConnectionTimeout, put_TransactionTimeout

    return types.SimpleNamespace(Automation=Automation)
