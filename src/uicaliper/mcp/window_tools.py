"""Tools that list windows, take their pictures and read them as Markdown."""

from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from uicaliper.desktop.markdown.read import read_text
from uicaliper.files.images import decode
from uicaliper.files.png import header
from uicaliper.mcp.passwords import picture_of
from uicaliper.mcp.pictures import captioned, fit, frame_of
from uicaliper.mcp.tool import (
    Arguments,
    BoxArgument,
    Call,
    Reply,
    Tool,
    WindowArguments,
    about,
    as_json,
    on_thread,
)
from uicaliper.model.geometry import Rect
from uicaliper.model.settings import DEFAULT_MAX_CHARS, DEFAULT_MAX_DEPTH, Rules
from uicaliper.verify.snapshot_files import scene_of

# A picture is saved even if the window keeps changing, so it is not given long to come to rest.
_REST_S = 4


class ListWindows(Arguments, frozen=True):
    """The desktop's windows, front to back. Other tools take a window by its hwnd, or by part of its title
    or process name.
    """


async def _list_windows(_: ListWindows, call: Call) -> Reply:
    return as_json(
        [
            {"hwnd": w.handle, "title": w.title, "process": w.process, "pid": w.pid}
            | {"x": w.rect.x, "y": w.rect.y, "w": w.rect.w, "h": w.rect.h}
            | ({"minimised": True} if w.minimised else {})
            for w in await call.on_thread(call.windows)
        ]
    )


class CaptureWindow(WindowArguments, frozen=True, kw_only=True):
    """A picture of a window with its menus and dialogs, even if it is covered. States its scale."""

    region: Annotated[BoxArgument | None, about("[x, y, w, h] in the window's pixels")] = None
    max_width: Annotated[Annotated[int, msgspec.Meta(ge=1)] | None, about("Shrink to this width")] = None
    path: Annotated[str | None, about("Save it at full size as this .png in the project instead")] = None


def _capture_window(given: CaptureWindow, call: Call) -> Reply:
    from uicaliper.desktop.capture import cropped
    from uicaliper.desktop.password_covers import COVERED

    region = Rect(*given.region) if given.region else None
    if given.path is not None:
        return _save_capture(given, given.path, region, call)
    window = call.window(given)
    frame, is_covered = picture_of(window)
    frame = cropped(frame, region) if region else frame
    encoded, mime_type = fit(frame, given.max_width)
    caption = (
        f"{window.title!r}: {encoded.width}x{encoded.height} px at scale {encoded.scale:.3g} of the "
        f"{frame.rect.w}x{frame.rect.h} px at {frame.rect.x},{frame.rect.y} on the screen."
    )
    caption += " Another window may show in it." * frame.occluded + f" {COVERED}" * is_covered
    caption += " Its open menus and dialogs are left out, and drawn grey." * frame.lacks_pop_ups
    return captioned(caption, encoded, mime_type)


def _save_capture(given: CaptureWindow, name: str, region: Rect | None, call: Call) -> Reply:
    """The file is a snapshot, so it names controls and hides secrets as one does."""
    from uicaliper.verify.snapshots import save_snapshot, take_snapshot

    call.workspace.check_capture(name)
    window = call.window(given)
    image = take_snapshot(window, Rules(), timeout_s=_REST_S, stop=call.over, region=region, must_rest=False)
    with call.workspace.saving_capture(name) as path:
        save_snapshot(path, image)
    assert isinstance(image.content, bytes)
    width, height, *_ = header(image.content)
    lines = [f"Saved {image.label} as {path}: {width}x{height} px, at full size.", *scene_of(image).notes]
    if given.max_width is None:
        return "\n".join(lines)
    encoded, mime_type = fit(frame_of(decode(image).pixels), given.max_width)
    return captioned("\n".join([*lines, f"Here it is at scale {encoded.scale:.3g}."]), encoded, mime_type)


class ReadWindowText(WindowArguments, frozen=True, kw_only=True):
    """What a window says, as Markdown: text, fields with their values, checkboxes, links, tables and a
    browser's address. Never passwords. Says when it was cut, or read from pixels for want of a tree.
    """

    hwnd_str: Annotated[str | None, about("Same as hwnd")] = None
    include_buttons: bool = False
    refs: Annotated[bool, about("Buttons too, and a ref for act after each control")] = False
    find: Annotated[str | None, about("Only the lines that hold this, with their offsets")] = None
    max_chars: int = DEFAULT_MAX_CHARS
    offset: Annotated[int, about("Go on from here after a cut")] = 0
    max_depth: Annotated[int, about("Levels of nested sections and lists")] = DEFAULT_MAX_DEPTH


def _read_window_text(given: ReadWindowText, call: Call) -> Reply:
    arguments = replace(given, hwnd=given.hwnd_str if given.hwnd is None else given.hwnd)
    return read_text(
        call.window(arguments),
        include_buttons=arguments.include_buttons,
        refs=arguments.refs,
        find=arguments.find,
        max_chars=arguments.max_chars,
        offset=arguments.offset,
        max_depth=arguments.max_depth,
    )


TOOLS: list[Tool[Any]] = [
    Tool("list_windows", ListWindows, _list_windows),
    Tool("capture_window", CaptureWindow, on_thread(_capture_window), read_only=False, destructive=True),
    Tool("read_window_text", ReadWindowText, on_thread(_read_window_text)),
]
