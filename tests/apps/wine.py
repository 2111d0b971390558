"""Windows apps, and the Windows build of uicaliper, in a Wine prefix that no other sitting has used."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools" / "wine"
UICALIPER = [str(TOOLS / "winpy"), "-m", "uicaliper"]


def use_new_prefix(cache: Path, home: Path) -> None:
    """Point tools/wine at a prefix with its own registry and user folders. The large, fixed parts are links."""
    built = _wine_home()
    shutil.rmtree(cache, ignore_errors=True)
    os.environ["XDG_CACHE_HOME"] = str(cache)
    new = _wine_home()
    new.mkdir(parents=True)
    for part in ("python", "dotnet"):
        (new / part).symlink_to(built / part)
    linked = ("windows", "Program Files", "pycache")
    (built / "prefix/drive_c/pycache").mkdir(exist_ok=True)
    left_out = shutil.ignore_patterns(*linked, "users", "wineserver")
    shutil.copytree(built / "prefix", new / "prefix", symlinks=True, ignore=left_out)
    drive = new / "prefix/drive_c"
    (drive / "windows").mkdir()
    # Debian's Wine does not find its own fonts, which draw the frame's buttons and stand in for Microsoft's.
    (drive / "windows/Fonts").symlink_to("/usr/share/wine/fonts")
    system = (f"windows/{part.name}" for part in (built / "prefix/drive_c/windows").iterdir())
    for part in {*linked, *system} - {"windows", "windows/Fonts"}:
        (drive / part).symlink_to(built / "prefix/drive_c" / part)
    for user in (built / "prefix/drive_c/users").iterdir():
        for part in ("AppData/Local", "AppData/Roaming", "Documents", "Temp"):
            (drive / "users" / user.name / part).mkdir(parents=True)
        (drive / "users" / user.name / "Desktop").symlink_to(home)  # where file dialogs start


def app_command(command: Sequence[str | Path]) -> list[str | Path]:
    return _with_settings('exec wine "$@"', *command)


def run(*command: str | Path) -> None:
    subprocess.run(app_command(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def _wine_home() -> Path:
    return Path(subprocess.check_output(_with_settings('printf %s "$WINE_HOME"'), text=True))


def _with_settings(script: str, *arguments: str | Path) -> list[str | Path]:
    return ["bash", "-c", f'. "$0"; {script}', TOOLS / "env.sh", *arguments]
