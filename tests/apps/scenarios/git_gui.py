"""Staging, a message and a new branch, with no accessibility tree. Changed: a number far down in a diff."""

import subprocess
from pathlib import Path

from tests.apps.scenario import Await, Click, Scenario, Scroll, Type, put

DATE = "2024-03-05T10:00:00Z"


def prepare(home: Path, changed: bool) -> list[str | Path]:
    put(home / ".gitconfig", "[user]\nname = Ada Byron\nemail = ada@example.org\n")
    shop = home / "shop"
    for name in ("hours.txt", "prices.txt"):
        put(shop / name, "Draft\n")
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        environment = {"HOME": str(home), "GIT_AUTHOR_DATE": DATE, "GIT_COMMITTER_DATE": DATE}
        subprocess.run(["git", *words], cwd=shop, env=environment, capture_output=True, check=True)
    put(shop / "hours.txt", "Open from nine to five\n")
    put(
        shop / "prices.txt",
        "".join(f"Part {n} costs {4 * n + (changed and n == 14)}\n" for n in range(1, 61)),
    )
    return ["git", "-C", "shop", "gui"]


SCENARIO = Scenario(
    app="git gui",
    toolkit="Tk",
    packages=["git-gui", "tk"],
    title="Git Gui",
    prepare=prepare,
    actions=[
        Click(226, 258, "prices.txt"),
        Scroll(700, 340, 3),
        Click(432, 501, "Stage Changed"),
        Click(780, 540, "Commit Message"),
        Type("Set the prices"),
        Click(432, 529, "Sign Off"),
        Click(319, 173, "Branch"),
        Click(325, 217, "Create"),
        Await("Create Branch"),
        Type("spring"),
        Click(270, 614, "Fetch Tracking Branch"),
        Click(700, 676, "Create"),
    ],
)
