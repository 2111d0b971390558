"""A viewer of compound files, run by Microsoft's .NET. Changed: a number in one of its streams."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.apps import wine
from tests.apps.scenario import Await, Click, Drag, Scenario, Scroll, Type, put

PROGRAM = "app/StucturedStorageExplorer"  # so spelt
RUNTIME = {"runtimeOptions": {"framework": {"name": "Microsoft.WindowsDesktop.App", "version": "6.0.0"}}}


def prepare(home: Path, changed: bool) -> list[str | Path]:
    for folder in ("/usr/lib/OpenMCDF", "/usr/lib/cli/Be.Windows.Forms.HexBox"):
        shutil.copytree(folder, home / "app", dirs_exist_ok=True)
    put(home / f"{PROGRAM}.runtimeconfig.json", json.dumps(RUNTIME))
    put(home / "Ledger", "".join(f"Entry {n:03} = {3 * n + (changed and n == 5):03};" for n in range(90)))
    put(home / "Notes", "Paid in full")
    for stream in ("Ledger", "Notes"):
        os.utime(home / stream, (1_700_000_000, 1_700_000_000))
    subprocess.run(
        ["gsf", "createole", "books.doc", "Ledger", "Notes"], cwd=home, capture_output=True, check=True
    )
    # Its hex view asks for this font.
    wine.run(
        "reg", "add", r"HKCU\Software\Wine\Fonts\Replacements", "/v", "Courier New", "/d", "Liberation Mono"
    )
    return [r"C:\dotnet\dotnet.exe", f"{PROGRAM}.exe"]


SCENARIO = Scenario(
    app="OpenMCDF's Storage Explorer",
    toolkit="WinForms",
    packages=["openmcdf", "libgsf-bin"],
    title="Structured Storage",
    prepare=prepare,
    wine=True,
    actions=[
        Click(26, 35, "File"),
        Click(62, 57, "Open"),
        Await("^Open"),
        Type("books.doc"),
        Click(564, 495, "Open"),
        Click(56, 57, "Root", count=2),
        Click(100, 90, "Ledger"),
        Scroll(450, 300, 4),
        Drag((249, 400), (320, 400)),
        Click(56, 57, "Root", button=3),
        Click(128, 135, "Add stream"),
        Await("Add stream"),
        Type("Receipts"),
        Click(658, 440, "OK"),
    ],
)
