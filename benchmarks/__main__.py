"""Run every benchmark beside its peer, one after another: `python -m benchmarks [NAME...]`.

`scripts/bench` installs the peers first.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ON_A_DESKTOP = (sys.executable, "-m", "uicaliper", "desktop", "--", sys.executable)
RUNNERS = {
    "verify": (sys.executable,),
    "folders": (sys.executable,),
    "review": (sys.executable,),
    "steps": (sys.executable,),
    "reports": (sys.executable,),
    "capture": ON_A_DESKTOP,
    "tree": ON_A_DESKTOP,
    "reading": ON_A_DESKTOP,
    "monitor": ON_A_DESKTOP,
    "replay": ON_A_DESKTOP,
    "agent": ON_A_DESKTOP,
    "windows": (ROOT / "tools" / "wine" / "with-wine",),
}


def main(names):
    if unknown := set(names) - RUNNERS.keys():
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from {', '.join(RUNNERS)}.")
    failed = []
    for name in names or RUNNERS:
        print(f"\n== {name}", flush=True)
        if subprocess.run([*RUNNERS[name], "-m", f"benchmarks.{name}"], cwd=ROOT, check=False).returncode:
            failed.append(name)
    sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
