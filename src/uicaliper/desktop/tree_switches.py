"""What an app must be started with to publish its tree. It all holds for that one process and its children."""

import logging
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from uicaliper.desktop import java_bridge

log = logging.getLogger(__name__)

_LIBREOFFICE = {"SAL_ACCESSIBILITY_ENABLED": "1"}
_ON_LINUX = {
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "QT_ACCESSIBILITY": "1",  # Qt 4
    "ACCESSIBILITY_ENABLED": "1",  # Chromium and Electron
    "GNOME_ACCESSIBILITY": "1",  # Firefox
}
_GTK_2_MODULES = ("gail", "atk-bridge")  # later versions ignore them
_CHROMIUM_FLAG = "--force-renderer-accessibility"
# The start scripts of these lie far from the browser's own files.
_BROWSERS = re.compile(
    r"(chromium|(google-)?chrome|microsoft-edge|msedge|brave|electron)(-[a-z]+)*(\.exe)?", re.I
)
_CHROMIUM_FILE = "chrome_100_percent.pak"  # beside the program of every browser and Electron app
# A sandbox passes our variables on but hides our files, and Java ends an app whose bridge is missing.
_SANDBOX = re.compile(r"\b(flatpak|snap|bwrap|firejail)\b")
# Java announces JAVA_TOOL_OPTIONS in a line before its version, which a script may take for the version.
_TAKES_VERSION_BY_PLACE = re.compile(
    r"^(?!\s*#|.*(grep|/ ?version|>\s*/dev/null)).*java.* -version.*2>&1", re.I | re.M
)
_SCRIPT_BYTES = 200_000  # more than any start script


def with_tree_on(argv: Sequence[str], environ: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The command and its environment."""
    words, env = [str(word) for word in argv], {**environ, **_LIBREOFFICE}
    program = Path(shutil.which(words[0], path=env.get("PATH")) or words[0])
    if _is_chromium(program) and not any(word.startswith(_CHROMIUM_FLAG) for word in words):
        # It goes last, since an Electron app finds its own arguments by their place.
        words.insert(words.index("--") if "--" in words else len(words), _CHROMIUM_FLAG)
    if sys.platform == "linux":
        env |= _ON_LINUX
        env.pop("NO_AT_BRIDGE", None)
        env.pop("GTK_A11Y", None)
        modules = [*env.get("GTK_MODULES", "").split(":"), *_GTK_2_MODULES]
        env["GTK_MODULES"] = ":".join(dict.fromkeys(filter(None, modules)))
        own = env.get("JAVA_TOOL_OPTIONS", "")
        if java_bridge.PROPERTY not in own and (options := _java_options(program, words[1:])):
            env["JAVA_TOOL_OPTIONS"] = f"{options} {own}".rstrip()
    return words, env


def _is_chromium(program: Path) -> bool:
    if _BROWSERS.fullmatch(program.name):
        return True
    # An app's start script may lie in a `bin` beside its files.
    folder = program.resolve().parent
    return (
        program.is_file() and ((folder.parent if folder.name == "bin" else folder) / _CHROMIUM_FILE).is_file()
    )


def _java_options(program: Path, arguments: Sequence[str]) -> str | None:
    if (wrapper := java_bridge.find_wrapper()) is None:
        return None
    script = _script_text(program)
    if program.name in ("sh", "bash") and arguments:
        script = arguments[-1] if "-c" in arguments else _script_text(Path(arguments[0]), needs_mark=False)
    if _SANDBOX.search(str(program)) or re.search(r"\b(flatpak|snap) run\b", script):
        return None
    if _TAKES_VERSION_BY_PLACE.search(script):
        log.warning(
            "The start script reads the output of `java -version`, which Java's bridge would change, so a Java "
            "app will have no tree. Launch java itself, or have the script pick its line with `grep version`."
        )
        return None
    return java_bridge.bridge_options(wrapper)


def _script_text(path: Path, *, needs_mark: bool = True) -> str:
    """Empty if it is no script."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            start = file.read(_SCRIPT_BYTES)
    except OSError:
        return ""
    return start.decode(errors="replace") if start.startswith(b"#!") or not needs_mark else ""
