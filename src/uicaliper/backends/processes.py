"""The name of a Linux process."""

from pathlib import PurePath

import psutil

_KERNEL_NAME_LENGTH = 15  # Linux cuts a process name here


def process_name(pid: int) -> str:
    """Empty if it is unknown."""
    try:
        process = psutil.Process(pid) if pid else None
        name = process.name() if process else ""
        if process and len(name) == _KERNEL_NAME_LENGTH:
            name = next(
                (n for word in process.cmdline() if (n := PurePath(word).name).startswith(name)), name
            )
    except psutil.Error:
        return ""
    return name.removesuffix(".exe").encode(errors="replace").decode()
