"""The Win32 functions and structures that the win32, uia and msaa back ends use, and thin wrappers for them.

Handles are plain integers, and 0 where C has NULL.
"""

import contextlib
import ctypes
import functools
import sys
import types
from collections.abc import Iterator
from ctypes import POINTER, c_int, c_size_t, c_ssize_t, c_void_p
from ctypes.wintypes import BOOL, DWORD, LONG, LPCWSTR, LPWSTR, MSG, POINT, RECT, SHORT, UINT, WORD
from typing import Any, Literal, NamedTuple

from uicaliper.model.geometry import Rect

HANDLE = WPARAM = c_size_t
LPARAM = LRESULT = c_ssize_t

# WinDLL and WINFUNCTYPE exist only on Windows. The fallbacks let the portable tests import this elsewhere.
_Library: Any = getattr(ctypes, "WinDLL", ctypes.CDLL)
_callback: Any = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)

EnumWindowsProc = _callback(BOOL, HANDLE, LPARAM)
EnumMonitorsProc = _callback(BOOL, HANDLE, HANDLE, c_void_p, LPARAM)
HookProc = _callback(LRESULT, c_int, WPARAM, LPARAM)
WinEventProc = _callback(None, HANDLE, DWORD, HANDLE, LONG, LONG, DWORD, DWORD)

TextBoxKind = Literal["plain", "password", "wrapper", "unknown"]
"""What kind of text box a Win32 window is, going by its style and its answers to messages.

A `wrapper` has a password box inside it, and may report that box's text as its own. An `unknown` one takes
text but is no edit control, so it cannot be asked whether it holds a password.
"""

WS_CAPTION, WS_MAXIMIZE, WS_DISABLED = 0x00C00000, 0x01000000, 0x08000000
WS_VISIBLE, WS_MINIMIZE, WS_CHILD = 0x10000000, 0x20000000, 0x40000000
SMTO_ABORTIFHUNG, SMTO_ERRORONEXIT = 0x02, 0x20
OBJID_WINDOW, OBJID_MENU, OBJID_CLIENT = 0, -3, -4
_GWL_STYLE, _ES_MULTILINE = -16, 0x0004
_LONGEST_CLASS_NAME = 256
_PER_MONITOR_AWARE, _PER_MONITOR_AWARE_V2 = -3, -4


class MonitorInfo(ctypes.Structure):
    _fields_ = (("size", DWORD), ("monitor", RECT), ("work", RECT), ("flags", DWORD))


class WindowPlacement(ctypes.Structure):
    _fields_ = (
        ("size", UINT), ("flags", UINT), ("show", UINT), ("minimised_at", POINT), ("maximised_at", POINT),
        ("normal", RECT),
    )  # fmt: skip


class GuiThreadInfo(ctypes.Structure):
    _fields_ = (
        ("size", DWORD), ("flags", DWORD), ("active", HANDLE), ("focus", HANDLE), ("capture", HANDLE),
        ("menu_owner", HANDLE), ("move_size", HANDLE), ("caret", HANDLE), ("caret_rect", RECT),
    )  # fmt: skip


class LastInputInfo(ctypes.Structure):
    _fields_ = (("size", UINT), ("time", DWORD))


class ScrollInfo(ctypes.Structure):
    _fields_ = (
        ("size", UINT), ("mask", UINT), ("least", c_int), ("most", c_int), ("page", UINT), ("position", c_int),
        ("dragged_to", c_int),
    )  # fmt: skip


class BitmapInfoHeader(ctypes.Structure):
    _fields_ = (
        ("size", DWORD), ("width", LONG), ("height", LONG), ("planes", WORD), ("bit_count", WORD),
        ("compression", DWORD), ("image_size", DWORD), ("x_per_metre", LONG), ("y_per_metre", LONG),
        ("colours_used", DWORD), ("colours_important", DWORD),
    )  # fmt: skip


class MouseHookData(ctypes.Structure):
    """MSLLHOOKSTRUCT."""

    _fields_ = (("point", POINT), ("data", DWORD), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class KeyboardHookData(ctypes.Structure):
    """KBDLLHOOKSTRUCT."""

    _fields_ = (("vk", DWORD), ("scan", DWORD), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class MOUSEINPUT(ctypes.Structure):
    _fields_ = (
        ("x", LONG), ("y", LONG), ("data", DWORD), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t)
    )  # fmt: skip


class KEYBDINPUT(ctypes.Structure):
    _fields_ = (("vk", WORD), ("scan", WORD), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class DeviceUnion(ctypes.Union):
    _fields_ = (("mouse", MOUSEINPUT), ("key", KEYBDINPUT))


class INPUT(ctypes.Structure):
    _fields_ = (("type", DWORD), ("device", DeviceUnion))


class CursorInfo(ctypes.Structure):
    _fields_ = (("size", DWORD), ("flags", DWORD), ("cursor", HANDLE), ("place", POINT))


_Signatures = dict[str, dict[str, tuple[Any, ...]]]
"""By library and name: the result, then the arguments."""

# These return at once, so they are called without releasing the interpreter lock. Beside a busy thread,
# getting the lock back takes 5 ms a call, and the user's pointer is frozen for as long as a hook runs.
_NON_BLOCKING: _Signatures = {
    "user32": {
        "ClientToScreen": (BOOL, HANDLE, POINTER(POINT)),
        "FindWindowExW": (HANDLE, HANDLE, HANDLE, LPCWSTR, LPCWSTR),
        "GetAncestor": (HANDLE, HANDLE, UINT),
        "GetAsyncKeyState": (SHORT, c_int),
        "GetClassNameW": (c_int, HANDLE, LPWSTR, c_int),
        "GetClientRect": (BOOL, HANDLE, POINTER(RECT)),
        "GetCursorPos": (BOOL, POINTER(POINT)),
        "GetDpiForWindow": (UINT, HANDLE),
        "GetForegroundWindow": (HANDLE,),
        "GetGUIThreadInfo": (BOOL, DWORD, POINTER(GuiThreadInfo)),
        "GetKeyState": (SHORT, c_int),
        "GetKeyboardLayout": (HANDLE, DWORD),
        "GetLayeredWindowAttributes": (BOOL, HANDLE, c_void_p, POINTER(ctypes.c_ubyte), POINTER(DWORD)),
        "GetLastInputInfo": (BOOL, POINTER(LastInputInfo)),
        "GetMonitorInfoW": (BOOL, HANDLE, POINTER(MonitorInfo)),
        "GetWindow": (HANDLE, HANDLE, UINT),
        "GetWindowLongW": (DWORD, HANDLE, c_int),
        "GetWindowPlacement": (BOOL, HANDLE, POINTER(WindowPlacement)),
        "GetWindowRect": (BOOL, HANDLE, POINTER(RECT)),
        "GetWindowThreadProcessId": (DWORD, HANDLE, POINTER(DWORD)),
        "InternalGetWindowText": (c_int, HANDLE, LPWSTR, c_int),
        "IsChild": (BOOL, HANDLE, HANDLE),
        "IsHungAppWindow": (BOOL, HANDLE),
        "MapVirtualKeyExW": (UINT, UINT, UINT, HANDLE),
        "MonitorFromWindow": (HANDLE, HANDLE, DWORD),
        "PostThreadMessageW": (BOOL, DWORD, UINT, WPARAM, LPARAM),
        "SetProcessDpiAwarenessContext": (BOOL, c_ssize_t),
        "SetThreadDpiAwarenessContext": (c_ssize_t, c_ssize_t),
        "ToUnicodeEx": (c_int, UINT, UINT, c_void_p, c_void_p, c_int, UINT, HANDLE),
        "WindowFromPoint": (HANDLE, POINT),
    },
    "kernel32": {"GetTickCount": (DWORD,)},
}
_BLOCKING: _Signatures = {
    "user32": {
        "CallNextHookEx": (LRESULT, HANDLE, c_int, WPARAM, LPARAM),
        "EnumDisplayMonitors": (BOOL, HANDLE, c_void_p, EnumMonitorsProc, LPARAM),
        "EnumWindows": (BOOL, EnumWindowsProc, LPARAM),
        "GetCursorInfo": (BOOL, POINTER(CursorInfo)),
        "GetDC": (HANDLE, HANDLE),
        "GetDlgCtrlID": (c_int, HANDLE),
        "GetLastActivePopup": (HANDLE, HANDLE),
        "GetMenu": (HANDLE, HANDLE),
        "GetMessageW": (BOOL, POINTER(MSG), HANDLE, UINT, UINT),
        "GetScrollInfo": (BOOL, HANDLE, c_int, POINTER(ScrollInfo)),
        "GetSystemMetrics": (c_int, c_int),
        "IsWindow": (BOOL, HANDLE),
        "KillTimer": (BOOL, HANDLE, c_size_t),
        "LoadCursorW": (HANDLE, HANDLE, c_size_t),
        "PeekMessageW": (BOOL, POINTER(MSG), HANDLE, UINT, UINT, UINT),
        "PrintWindow": (BOOL, HANDLE, HANDLE, UINT),
        "RegisterWindowMessageW": (UINT, LPCWSTR),
        "ReleaseDC": (c_int, HANDLE, HANDLE),
        "SendInput": (UINT, UINT, POINTER(INPUT), c_int),
        "SendMessageTimeoutW": (LRESULT, HANDLE, UINT, WPARAM, c_void_p, UINT, UINT, POINTER(c_size_t)),
        "SetCursorPos": (BOOL, c_int, c_int),
        "SetForegroundWindow": (BOOL, HANDLE),
        "SetTimer": (c_size_t, HANDLE, c_size_t, UINT, c_void_p),
        "SetWinEventHook": (HANDLE, DWORD, DWORD, HANDLE, WinEventProc, DWORD, DWORD, DWORD),
        "SetWindowsHookExW": (HANDLE, c_int, HookProc, HANDLE, DWORD),
        "ShowWindowAsync": (BOOL, HANDLE, c_int),
        "UnhookWinEvent": (BOOL, HANDLE),
        "UnhookWindowsHookEx": (BOOL, HANDLE),
    },
    "gdi32": {
        "BitBlt": (BOOL, HANDLE, c_int, c_int, c_int, c_int, HANDLE, c_int, c_int, DWORD),
        "CreateCompatibleDC": (HANDLE, HANDLE),
        "CreateDIBSection": (HANDLE, HANDLE, c_void_p, UINT, POINTER(c_void_p), HANDLE, DWORD),
        "DeleteDC": (BOOL, HANDLE),
        "DeleteObject": (BOOL, HANDLE),
        "GdiFlush": (BOOL,),
        "SelectObject": (HANDLE, HANDLE, HANDLE),
    },
    "kernel32": {
        "CloseHandle": (BOOL, HANDLE),
        "GetModuleHandleW": (HANDLE, LPCWSTR),
        "OpenProcess": (HANDLE, DWORD, BOOL, DWORD),
        "ProcessIdToSessionId": (BOOL, DWORD, POINTER(DWORD)),
        "QueryFullProcessImageNameW": (BOOL, HANDLE, DWORD, LPWSTR, POINTER(DWORD)),
        "ReadProcessMemory": (BOOL, HANDLE, c_void_p, c_void_p, c_size_t, c_void_p),
        "VirtualAllocEx": (c_void_p, HANDLE, c_void_p, c_size_t, DWORD, DWORD),
        "VirtualFreeEx": (BOOL, HANDLE, c_void_p, c_size_t, DWORD),
        "WriteProcessMemory": (BOOL, HANDLE, c_void_p, c_void_p, c_size_t, c_void_p),
    },
    "advapi32": {
        "GetTokenInformation": (BOOL, HANDLE, c_int, c_void_p, DWORD, POINTER(DWORD)),
        "OpenProcessToken": (BOOL, HANDLE, DWORD, POINTER(HANDLE)),
    },
    "dwmapi": {"DwmGetWindowAttribute": (LONG, HANDLE, DWORD, c_void_p, DWORD)},
    "imm32": {"ImmGetDefaultIMEWnd": (HANDLE, HANDLE)},
    "ole32": {
        "CoIncrementMTAUsage": (LONG, POINTER(c_void_p)),
        "CoInitializeEx": (LONG, c_void_p, DWORD),
        "CoUninitialize": (None,),
    },
    "shcore": {"GetDpiForMonitor": (LONG, HANDLE, c_int, POINTER(UINT), POINTER(UINT))},
}


class _LockKeepingLibrary(_Library):  # type: ignore[misc]
    _func_flags_ = 4  # FUNCFLAG_PYTHONAPI, as in ctypes.PyDLL, but with Windows' calling convention


def load(signatures: _Signatures, kind: Any = _Library) -> dict[str, Any]:
    """The functions by name, with their signatures set."""
    functions = {}
    for file, table in signatures.items():
        # Our own instance of the library, so that the signatures do not affect other packages.
        library = kind(file)
        for name, (result, *arguments) in table.items():
            function = functions[name] = getattr(library, name)
            function.restype, function.argtypes = result, arguments
    return functions


api: Any = types.SimpleNamespace()
if sys.platform == "win32":
    vars(api).update(load(_NON_BLOCKING, _LockKeepingLibrary) | load(_BLOCKING))


def sized(kind: Any) -> Any:
    """A structure whose first field holds its own size, as many calls demand."""
    return kind(ctypes.sizeof(kind))


@contextlib.contextmanager
def physical_pixels() -> Iterator[None]:
    """Stop Windows from scaling this thread's coordinates, whatever the host program has chosen."""
    _make_process_aware()
    set_awareness = api.SetThreadDpiAwarenessContext
    previous = set_awareness(_PER_MONITOR_AWARE_V2) or set_awareness(_PER_MONITOR_AWARE)
    try:
        yield
    finally:
        set_awareness(previous)


@functools.cache
def _make_process_aware() -> None:
    """UI Automation's own threads use the process's setting. This fails, harmlessly, if the host has set one."""
    api.SetProcessDpiAwarenessContext(_PER_MONITOR_AWARE_V2)


def as_rect(box: RECT) -> Rect:
    return Rect(box.left, box.top, box.right - box.left, box.bottom - box.top)


def is_multiline(edit: int) -> bool:
    return bool(style_of(edit) & _ES_MULTILINE)


def style_of(handle: int) -> int:
    """0 if the window has closed."""
    return int(api.GetWindowLongW(handle, _GWL_STYLE))


def class_of(handle: int) -> str:
    text = ctypes.create_unicode_buffer(_LONGEST_CLASS_NAME)
    api.GetClassNameW(handle, text, len(text))
    return text.value


def bounds_of(handle: int) -> Rect:
    """The window's bounds, including the invisible border that it is resized by."""
    box = RECT()
    api.GetWindowRect(handle, box)
    return as_rect(box)


def thread_and_pid(handle: int) -> tuple[int, int]:
    """Zeros if the window has closed."""
    pid = DWORD()
    return api.GetWindowThreadProcessId(handle, pid), pid.value


@contextlib.contextmanager
def opened_process(pid: int, rights: int) -> Iterator[int]:
    """A handle to the process, or 0 if we may not have these rights."""
    process = api.OpenProcess(rights, False, pid)
    try:
        yield process
    finally:
        if process:
            api.CloseHandle(process)


def send_message(
    handle: int, message: int, number: int = 0, address: object = None, *, flags: int, timeout_ms: int
) -> int | None:
    """The window's answer. None if it has closed, or did not answer in time."""
    answer = c_size_t()
    answered = api.SendMessageTimeoutW(handle, message, number, address, flags, timeout_ms, answer)
    return answer.value if answered else None


def well_formed(text: str) -> str:
    """Replace unpaired UTF-16 surrogates, which Windows allows in a string but UTF-8 cannot encode."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


class LastInput(NamedTuple):
    tick: int
    """When it was, on the clock of `GetTickCount`."""
    pointer: tuple[int, int]


def last_input() -> LastInput:
    """When the last input of any kind was made in this session, and where the pointer is now."""
    info, pointer = sized(LastInputInfo), POINT()
    api.GetLastInputInfo(info)
    api.GetCursorPos(pointer)
    return LastInput(info.time, (pointer.x, pointer.y))
