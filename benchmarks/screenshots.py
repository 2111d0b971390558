"""Pairs of real screenshots for the benchmarks: GTK apps, and Chromium on the manuals that Debian installs.

They are taken once, on a private desktop, and kept in build/screenshots. Delete that folder to take them anew.
Each pair is a folder with `before.png` and `after.png`, at 1920x1080 unless it says otherwise.
"""

import io
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build" / "screenshots"
FULL_HD, TALL = (1920, 1080), (1440, 20_000)

_DOCS = Path("/usr/share/doc")
_PAGES = {
    "node-path": "nodejs/api/path.html",
    "node-stream": "nodejs/api/stream.html#api-for-stream-consumers",
    "node-os": "nodejs/api/os.html#os-constants",
    "valgrind-core": "valgrind/html/manual-core.html",
    "valgrind-massif": "valgrind/html/ms-manual.html#ms-manual.running-ms_print",
    "libffi-basics": "libffi8/html/The-Basics.html",
}
_LONG_PAGE = "valgrind/html/manual-core.html"


def _style(css: str) -> str:
    return f"document.head.append(Object.assign(document.createElement('style'), {{textContent: {css!r}}}))"


_LAID_OUT = _style(
    "* { overflow-anchor: none; content-visibility: visible !important; scroll-behavior: auto }"
)
# The first paragraph or cell of some length that is in view.
_IN_VIEW = """[...document.querySelectorAll('p, li')].find(element => {
    const box = element.getBoundingClientRect();
    return box.top > 150 && box.top < 900 && box.left + box.width > 400 && element.textContent.length > 25 })"""
_EACH_TEXT = """for (const walk = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); walk.nextNode();)
    walk.currentNode.data = walk.currentNode.data"""
_ROWS_MOVED = f"{_IN_VIEW}.style.paddingTop = '8px'"
_ALL_TEXT_DIFFERS = (
    _EACH_TEXT + ".replace(/[a-z]/g, c => String.fromCharCode((c.charCodeAt() - 84) % 26 + 97))"
)
_PAGE_CHANGES = {
    "word": _EACH_TEXT + ".replace(/\\bfor\\b/, 'with')",
    "rows": _ROWS_MOVED,
    "color": _style("a, a code, h2, h3, h4 { color: #b4232c !important }"),
    "inserted": f"{_IN_VIEW}.insertAdjacentHTML('afterbegin', '<div>Note: this changes in the next release.</div>')",
    "nudged": _style("body { position: relative; left: 2px }"),
    "spacing": _style("p, li, td { line-height: 1.7 !important }"),
    "font": _style("h1, h2, h3, h4, code, pre { font-size: 105% !important }"),
    "removed": f"{_IN_VIEW}.remove()",
}
_CHANGES_A_PAGE = 4

_APPS = {
    "widgets": ["gtk3-widget-factory"],
    "demo": ["gtk3-demo"],
    "mousepad": ["mousepad", "--disable-server", "/usr/share/common-licenses/GPL-3"],
    "gnumeric": ["gnumeric", "--no-splash", "orders.csv"],
}
_APP_CHANGES = {
    "padding": "button, menubar > menuitem { padding-left: 12px; padding-right: 12px }",
    "color": "headerbar, menubar, toolbar { background: #dfe8f5 }",
    "corners": "button, entry { border-radius: 0 } menubar > menuitem { padding-top: 6px }",
    "bold": "button label, menubar label, tab label { font-weight: bold }",
}
_STILL = "[Settings]\ngtk-enable-animations=false\ngtk-cursor-blink=false\ngtk-font-name=Sans 10\n"


def screenshots() -> Path:
    """The folder, which holds `changed/*`, and `text/{rows,all}-{1080,20000}` for the worst case."""
    if not FOLDER.exists():
        print("Taking real screenshots, once.", file=sys.stderr, flush=True)
        desktop = [sys.executable, "-m", "uicaliper", "desktop", "--"]
        subprocess.run([*desktop, sys.executable, "-m", "benchmarks.screenshots"], cwd=ROOT, check=True)
    return FOLDER


def _save(folder: Path, before: bytes, after: bytes) -> None:
    if before == after:
        sys.exit(f"The change in {folder.name} does not show. Mend it in {__file__}.")
    folder.mkdir(parents=True)
    (folder / "before.png").write_bytes(before)
    (folder / "after.png").write_bytes(after)


def _take_pages(folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()

        def shoot(address: str, change: str = "", size: tuple[int, int] = FULL_HD) -> bytes:
            page.goto("about:blank")
            page.set_viewport_size({"width": size[0], "height": size[1]})
            file, _, anchor = address.partition("#")
            page.goto((_DOCS / file).as_uri())
            scroll = f"document.querySelector(`[id={anchor!r}], [name={anchor!r}]`)?.scrollIntoView()"
            page.evaluate(f"() => {{ {_LAID_OUT}; {scroll}; {change} }}")
            return page.screenshot(timeout=120_000)

        changes = itertools.cycle(_PAGE_CHANGES.items())
        for name, address in _PAGES.items():
            before = shoot(address)
            for kind, change in itertools.islice(changes, _CHANGES_A_PAGE):
                _save(folder / "changed" / f"{name}-{kind}", before, shoot(address, change))
        for size in (FULL_HD, TALL):
            before = shoot(_LONG_PAGE, size=size)
            for kind, change in (("rows", _ROWS_MOVED), ("all", _ALL_TEXT_DIFFERS)):
                _save(folder / "text" / f"{kind}-{size[1]}", before, shoot(_LONG_PAGE, change, size))


def _shoot_app(argv: list[str], css: str) -> bytes:
    from PIL import Image

    from uicaliper import capture, launch
    from uicaliper.desktop.wait import wait_until_stable

    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch, "gtk-3.0")
        settings.mkdir()
        (settings / "settings.ini").write_text(_STILL)
        (settings / "gtk.css").write_text(css)
        rows = (f"{1000 + n},Item {n * 37 % 91},{n * 7 % 13},{n * 53 % 997 / 4}" for n in range(80))
        Path(scratch, "orders.csv").write_text("\n".join(["Order,Article,Count,Price", *rows]))
        with launch(argv, cwd=scratch, env={"XDG_CONFIG_HOME": scratch}, timeout_s=120) as app:
            wait_until_stable(app.window, timeout_s=3)
            window = str(app.window.handle)
            subprocess.run(["xdotool", "windowmove", window, "0", "0"], check=True)
            subprocess.run(["xdotool", "windowsize", "--sync", window, "1918", "1055"], check=True)
            wait_until_stable(app.window, timeout_s=3)  # The widget factory never rests.
            picture = Image.new("RGB", FULL_HD)
            picture.paste(Image.fromarray(capture(app.window).rgb))
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _take_apps(folder: Path) -> None:
    subprocess.run(["xdotool", "mousemove", "1919", "1079"], check=True)
    for name, argv in _APPS.items():
        before = _shoot_app(argv, "")
        for kind, css in _APP_CHANGES.items():
            _save(folder / "changed" / f"{name}-{kind}", before, _shoot_app(argv, css))


def main() -> None:
    FOLDER.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER.parent) as scratch:
        _take_pages(taken := Path(scratch, "taken"))
        _take_apps(taken)
        taken.rename(FOLDER)


if __name__ == "__main__":
    main()
