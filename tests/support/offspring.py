"""An app whose children are hard to end, and how to tell that they have.

    python offspring.py FILE [stubborn] [crash]

It writes its own id and theirs to FILE, as JSON.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

STUBBORN = (
    "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(600)"
)
# It leaves its child with no parent, no session of ours and none of our variables.
DAEMONISE = """import os, subprocess, sys
kept = {name: value for name, value in os.environ.items() if name.upper() == "SYSTEMROOT"}
quiet = subprocess.DEVNULL
idle = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
print(subprocess.Popen(idle, env=kept, start_new_session=True, stdin=quiet, stdout=quiet, stderr=quiet).pid)"""


def command(file, *words):
    return [sys.executable, "-S", __file__, str(file), *words]


def processes(file):
    """They, once they all run. One that has crashed by then is left out."""
    import psutil

    from tests.support.waiting import wait_until

    wait_until(lambda: file.exists() and file.read_text(), "the app's children")
    app, *children = json.loads(file.read_text())
    return [*(p for p in psutil.process_iter() if p.pid == app), *map(psutil.Process, children)]


def running(family):
    return [process for process in family if process.is_running()]


if __name__ == "__main__":
    pids = [os.getpid(), int(subprocess.check_output([sys.executable, "-S", "-c", DAEMONISE]))]
    if "stubborn" in sys.argv[2:]:
        child = subprocess.Popen([sys.executable, "-S", "-c", STUBBORN], stdout=subprocess.PIPE)
        child.stdout.readline()
        pids.append(child.pid)
    Path(sys.argv[1]).write_text(json.dumps(pids))
    if "crash" in sys.argv[2:]:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(600)
