"""Read a control that is a window of its own, through its style and by sending it messages."""

import ctypes
import re
import struct
from collections.abc import Callable, Iterator

from uicaliper.backends.win32_api import (
    SMTO_ABORTIFHUNG,
    WS_CHILD,
    WS_VISIBLE,
    ScrollInfo,
    TextBoxKind,
    api,
    bounds_of,
    class_of,
    opened_process,
    send_message,
    style_of,
    thread_and_pid,
    well_formed,
)
from uicaliper.model.geometry import Rect

_ES_PASSWORD, _SBS_VERT = 0x0020, 0x0001
_GW_HWNDNEXT, _GW_CHILD = 2, 5
_WM_GETTEXT, _WM_GETTEXTLENGTH, _WM_GETDLGCODE = 0x000D, 0x000E, 0x0087
_EM_GETLINECOUNT, _EM_GETPASSWORDCHAR, _BM_GETCHECK = 0x00BA, 0x00D2, 0x00F0
_DLGC_HASSETSEL = 0x0008
_SB_VERT, _SB_CTL, _SIF_RANGE_AND_POS = 1, 2, 0x5
_ANSWER_MS = 5000  # the caller has given up long before; this only frees our thread
_MOST_CHILDREN = 10_000  # Windows' own limit for a process; reordering could make the walk loop
_LONGEST_NAME = 256
_DEEPEST_IN_A_WRAPPER = 3  # a grid has its editing box in a panel, and a third-party box adds a frame
_LVM_GETHEADER, _HDM_GETITEMW, _HDI_TEXT = 0x101F, 0x120B, 0x2
_PROCESS_VM_OPERATION_AND_READ, _PROCESS_VM_WRITE = 0x0018, 0x0020
_MEM_COMMIT_AND_RESERVE, _MEM_RELEASE, _PAGE_READWRITE = 0x3000, 0x8000, 0x04
_WINFORMS_CLASS = re.compile(r"WindowsForms\d+\.([^.]+)\..*")


def child_windows(handle: int) -> list[int]:
    """The visible child windows."""
    found, child = [], api.GetWindow(handle, _GW_CHILD)
    for _ in range(_MOST_CHILDREN):
        if not child:
            break
        found.append(child)
        child = api.GetWindow(child, _GW_HWNDNEXT)
    return [child for child in found if style_of(child) & WS_VISIBLE]


def base_class(class_name: str) -> str:
    """The class name in lower case. For a WinForms control, the standard class that it wraps."""
    wrapped = _WINFORMS_CLASS.fullmatch(class_name)
    return (wrapped[1] if wrapped else class_name).lower()


def rect_of(handle: int) -> Rect | None:
    rect = bounds_of(handle)
    return rect if rect.w > 0 and rect.h > 0 else None


def text_box_kind(handle: int) -> TextBoxKind | None:
    """None for a window that takes no text and has no password box in it."""
    if is_edit(handle):
        return "password" if hides_its_text(handle) else "plain"
    if any(password_boxes_in(handle)):
        return "wrapper"
    return "unknown" if _takes_text(handle) else None


def _takes_text(handle: int) -> bool:
    return bool(_send(handle, _WM_GETDLGCODE) & _DLGC_HASSETSEL) and "combo" not in class_of(handle).lower()


def is_edit(handle: int) -> bool:
    """Whether it is an edit control. Delphi, Visual Basic and others give theirs class names of their own.

    Those are known by their answer to EM_GETLINECOUNT, which for an edit control is at least 1.
    """
    base = base_class(class_of(handle))
    if base == "edit" or base.startswith("richedit"):
        return True
    return _takes_text(handle) and bool(_send(handle, _EM_GETLINECOUNT))


def password_boxes_in(handle: int, levels: int = _DEEPEST_IN_A_WRAPPER) -> Iterator[int]:
    for child in child_windows(handle) if levels else ():
        if not is_edit(child):
            yield from password_boxes_in(child, levels - 1)
        elif hides_its_text(child):
            yield child


def hides_its_text(edit: int) -> bool:
    """Whether it is a password box. Ask this first, since WinForms gives the password to anyone's WM_GETTEXT."""
    return bool(style_of(edit) & _ES_PASSWORD or _send(edit, _EM_GETPASSWORDCHAR))


def text_of(handle: int, max_chars: int) -> tuple[str, int]:
    """The start of the text, and its whole length. In the part that is not read, a line end counts as two."""
    length = _send(handle, _WM_GETTEXTLENGTH)
    units = (ctypes.c_uint16 * (min(length, 2 * max_chars) + 1))()
    count = min(_send(handle, _WM_GETTEXT, len(units), units), len(units) - 1) if length else 0
    text = clean(bytes(units)[: 2 * count].decode("utf-16-le", "replace"))
    return text[:max_chars], len(text) + (length - count if length > 2 * max_chars else 0)


def check_of(button: int) -> int:
    """0 for unchecked, 1 for checked, 2 for mixed."""
    return _send(button, _BM_GETCHECK)


def scrolled_share(handle: int) -> float:
    """How much of its content lies above what it shows, by its own scroll bar or a child that is one."""
    bars = [(handle, _SB_VERT)] + [
        (child, _SB_CTL)
        for child in child_windows(handle)
        if base_class(class_of(child)) == "scrollbar" and style_of(child) & _SBS_VERT
    ]
    for window, bar in reversed(bars):
        info = ScrollInfo(ctypes.sizeof(ScrollInfo), _SIF_RANGE_AND_POS)
        if api.GetScrollInfo(window, bar, info) and info.most > info.least:
            return float((info.position - info.least) / (info.most - info.least + 1))
    return 0.0


def automation_id_of(handle: int, class_name: str) -> str:
    """As UI Automation has it: a WinForms control's `Name`, or else the id of a dialog's control."""
    if _WINFORMS_CLASS.fullmatch(class_name):
        return _control_name(handle)
    number = api.GetDlgCtrlID(handle) if style_of(handle) & WS_CHILD else 0
    return str(number) if 0 < number < 0xFFFF else ""


def _control_name(handle: int) -> str:
    """A WinForms control's `Name`."""
    return _text_in_app(handle, api.RegisterWindowMessageW("WM_GETCONTROLNAME"), _LONGEST_NAME)


def first_title_of(list_view: int) -> str:
    """That of the column which names its items. MSAA lacks it under Wine, and wherever the titles are hidden."""

    def item(text_at: int) -> bytes:
        # An HDITEM has the text's length at byte 16 in a 32-bit app, and at 24 in a 64-bit one. The other is unused.
        return struct.pack("<IiQqq40x", _HDI_TEXT, 0, text_at, _LONGEST_NAME, _LONGEST_NAME)

    header = _send(list_view, _LVM_GETHEADER)
    return _text_in_app(header, _HDM_GETITEMW, 0, item) if header else ""


def _text_in_app(
    handle: int, message: int, number: int, request: Callable[[int], bytes] | None = None
) -> str:
    """Windows copies buffers between processes only for its own messages, so this one gets a buffer inside the app.

    `request` makes the structure that the message takes, from the buffer's address.
    """
    text = ctypes.create_unicode_buffer(_LONGEST_NAME)
    size = ctypes.sizeof(text)
    rights = _PROCESS_VM_OPERATION_AND_READ | (_PROCESS_VM_WRITE if request else 0)
    with opened_process(thread_and_pid(handle)[1], rights) as process:
        if process and (
            there := api.VirtualAllocEx(process, None, 2 * size, _MEM_COMMIT_AND_RESERVE, _PAGE_READWRITE)
        ):
            if request:
                api.WriteProcessMemory(process, there + size, asked := request(there), len(asked), None)
            # After a time-out the buffer is not freed, because the app may still write to it.
            _send(handle, message, number, there + size if request else there)
            api.ReadProcessMemory(process, there, text, size, None)
            api.VirtualFreeEx(process, there, 0, _MEM_RELEASE)
    return clean(text.value)


def clean(text: str) -> str:
    """Text from an app, with Unix line ends and safe to encode."""
    return well_formed(text).replace("\r\n", "\n")


def _send(handle: int, message: int, number: int = 0, address: object = None) -> int:
    """0 if the window has closed. No answer raises `TimeoutError`, or it could be taken for "not a password"."""
    answer = send_message(handle, message, number, address, flags=SMTO_ABORTIFHUNG, timeout_ms=_ANSWER_MS)
    if answer is None and api.IsWindow(handle):
        raise TimeoutError
    return (answer or 0) & 0xFFFFFFFF
