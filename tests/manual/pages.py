"""Find the examples on a page of the manual, and type them into a shell as a reader would."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.commands import ROOT
from tests.support.waiting import DEADLINE_S

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"

_OUR_COMMAND = re.compile(r"(?:\$ )?(uicaliper .*)")
_ANY_COMMAND = re.compile(r"\$ (.*)")
_PAGE_DEADLINE_S = 150  # the longest takes about 25 s, and pytest's own limit is 180 s
# The recording that the guide to replay starts from.
RECORD_NEW_CUSTOMER = (
    "examples/tutorial.py add-customer new-customer &",
    "uicaliper session --launch examples/customer_form.py --session-dir new-customer",
)
_EXITED = "=== exit code "


class Example(NamedTuple):
    command: str
    shown: list
    """The lines of output that the page shows under it."""


class Outcome(NamedTuple):
    code: int
    output: str


def page_named(name):
    [page] = [page for page in PAGES if page.name == name]
    return page


def _fenced(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    return [text for language, text in _fenced(page) if language in languages]


def examples(page):
    """Each line that starts one of our commands."""
    return [
        one for block in blocks(page, "sh", "bash", "console") for one in _examples_in(block, _OUR_COMMAND)
    ]


def _examples_in(block, pattern):
    found, shown = [], []
    for line in block.replace("\\\n", " ").splitlines():
        if command := pattern.fullmatch(line):
            found.append(Example(command[1], shown := []))
        elif line.startswith("$ "):
            shown = []
        elif block.startswith("$ ") and line:
            shown.append(line)
    return found


def assert_printed(example, output):
    """Every line that the page shows was printed, in that order. Three dots stand for any text."""
    printed = iter(output.splitlines())
    for line in example.shown:
        pattern = re.compile(re.escape(line).replace(re.escape("..."), ".*"))
        assert line == "..." or any(map(pattern.fullmatch, printed)), (
            f"`{example.command}` did not print {line!r}, but:\n{output}"
        )


def link_clone(folder):
    """Let the paths that the manual names work in `folder`, so that no output lands in the real clone."""
    for name in ("examples", "tools"):
        (folder / name).symlink_to(ROOT / name)
    (folder / ".venv").symlink_to(sys.prefix)


def steps_of(page):
    """Each command after a `$`, and for each block whose first line names a file, a command that saves it."""
    steps = []
    for language, text in _fenced(page):
        if language in ("python", "toml") and (file := re.match(r"# (\S+\.\w+)\n", text)):
            steps.append(Example(f"cat > {file[1]} <<'END'\n{text}END", []))
        elif language == "console":
            steps += _examples_in(text, _ANY_COMMAND)
    return steps


def follow(page, folder, first=()):
    """Type `first` and then the page's steps into one shell. Returns each example with its outcome."""
    commands = [*(Example(command, []) for command in first), *steps_of(page)]
    script = "".join(f"{example.command}\necho {_EXITED}$?\n" for example in commands)
    with subprocess.Popen(
        ["bash"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        cwd=folder,
        env=_environment(),
        start_new_session=True,
    ) as shell:
        try:
            transcript, _ = shell.communicate(script, _PAGE_DEADLINE_S)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
    parts = re.findall(rf"(.*?){_EXITED}(\d+)\n", transcript, re.DOTALL)
    assert len(parts) == len(commands), transcript
    return list(zip(commands, (Outcome(int(code), output) for output, code in parts), strict=True))


def assert_works_as_typed(page, folder, first=()):
    for example, (code, output) in follow(page, folder, first):
        assert_printed(example, output)
        assert code == (4 if any(line.startswith("FAIL") for line in example.shown) else 0), output


def follow_tutorial(folder):
    """From its second step, in a project beside the clone. Returns the project's folder."""
    (folder / "uicaliper").symlink_to(ROOT)
    (project := folder / "editor-tests").mkdir()
    assert_works_as_typed(TUTORIAL, project)
    return project


def follow_guide(name, folder, first=()):
    if not (folder / "examples").exists():
        link_clone(folder)
    assert_works_as_typed(page_named(name), folder, first)


def _environment():
    """As in an activated Python environment."""
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


class Reader:
    """Works through one page's commands in order, in `folder`."""

    def __init__(self, name, folder, spawn):
        self.page = page_named(name)
        self.left, self._folder, self._spawn = examples(self.page), folder, spawn
        self._env = _environment()
        link_clone(folder)

    def runs(self, start, code=0):
        """The next command, which begins with `start`. Returns what it printed."""
        return self.starts(start)(code)

    def starts(self, start):
        """The same, left running. Returns the function that ends it, with Ctrl+C if asked."""
        example = self.left.pop(0)
        assert example.command.startswith(start), example.command
        is_pipeline = " | " in example.command
        script = example.command if is_pipeline else "exec " + example.command.removesuffix("&")
        with (log := self._folder / f".{len(self.left)}.out").open("wb") as out:
            options = {"stdout": out, "stderr": out, "stdin": subprocess.DEVNULL, "env": self._env}
            process = self._spawn("bash", "-o", "pipefail", "-c", script, cwd=self._folder, **options)

        def end(code=0, ctrl_c=False):
            if ctrl_c:
                process.send_signal(signal.SIGINT)
            process.wait(2 * DEADLINE_S)
            output = end.printed()
            assert process.returncode == code, f"{example.command}\n{output}"
            assert_printed(example, output)
            return output

        end.printed = lambda: log.read_text(encoding="utf-8")
        return end

    def runs_python(self):
        """All of the page's Python blocks, as one script."""
        script = "".join(blocks(self.page, "python"))
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=self._folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout
