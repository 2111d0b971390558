"""A recording as a whole pytest file, with the picture that its screen check expects."""

import collections
import itertools
import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from uicaliper.app.screen_file import last_pictured
from uicaliper.export.picture import picture_after
from uicaliper.export.source import Call, Code, Comment, Line, as_call, docstring, lines_of, names_used
from uicaliper.export.steps import Steps
from uicaliper.export.values import UNCHECKED
from uicaliper.files.whole_file import is_stream, write_whole
from uicaliper.model.errors import BadInput
from uicaliper.model.events import to_ms
from uicaliper.replay.control import Control
from uicaliper.replay.plan import Plan, read_plan
from uicaliper.replay.varying_file import Calibration

log = logging.getLogger(__name__)

_VARIABLES = {
    "Edit": "field",
    "Document": "document",
    "ComboBox": "drop_down",
    "DataGrid": "table",
    "Table": "table",
    "Tree": "tree",
    "List": "items",
}
_LONGEST_NAME = 50  # of the test, so that its line fits


def export(
    folder: Path, out: Path | None, command: Sequence[str], window: Mapping[str, object], *, overwrite: bool
) -> str:
    """The test's source, which is also written to `out`. `command` and `window` are what `launch_app` is given."""
    plan = read_plan(folder)
    plan = Calibration(plan).applied_to(plan)
    picture = out.with_suffix(".png") if out and not is_stream(out) else None
    if picture == out and out:
        raise BadInput(f"{out} is where the test's picture goes. Give a name that ends in .py.")
    steps, last = Steps(plan), last_pictured(plan)
    check: Line = Comment("The recording has no picture of a result, so there is no screen check.")
    if last and picture:
        check = Call("app.assert_screen", [Code('Path(__file__).with_suffix(".png")')])
    elif last:  # where the file will be saved is not known
        check = Call("app.assert_screen", [_from_here(folder)])
    body = [*steps.lines(check if last else None), *[check] * (not last)]
    if not any(isinstance(line, Call) and line.function.startswith("app.assert") for line in body):
        log.warning("The recording shows no result to check, so the test has no assertion. Add one.")
    source = _source(plan, picture.stem if picture else plan.name, _launch(plan, command, window), body)
    if out:
        files = {out: source.encode()}
        if last and picture:
            files[picture] = picture_after(plan, last, steps.secrets)
        for path, content in files.items():
            if (
                not (overwrite or is_stream(path))
                and path.is_file()
                and path.read_bytes() not in (b"", content)
            ):
                raise BadInput(
                    f"{path} is already there, and may have been edited. Choose another name with --out, "
                    "or replace it with --overwrite."
                )
        for path, content in reversed(files.items()):
            write_whole(path, content)
    return source


def _from_here(folder: Path) -> str:
    """Relative if it is in the current folder, which is where pytest is run too."""
    whole = folder.resolve()
    return (whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole).as_posix()


def _launch(plan: Plan, command: Sequence[str], window: Mapping[str, object]) -> Call:
    """The screen decides where an app puts its dialogs, and often how large it opens."""
    keywords, screens = dict(window), plan.recording.screens
    if len(screens) == 1:
        keywords["screen"] = f"{screens[0].w}x{screens[0].h}"
    # The test may start the app with its tree on, which would have other texts than were read from the pixels.
    if not any(planned.line.tree_before or planned.line.tree_after for planned in plan.steps):
        keywords["tree"] = False
    return Call("launch_app", [list(command)] * bool(command), keywords)


def _source(plan: Plan, name: str, launch: Call, body: Sequence[Line]) -> str:
    recording, used = plan.recording, {word for line in body for word in names_used(line)}
    parts = [docstring(_origin(plan))]
    if any(isinstance(line, Call) and any(isinstance(arg, Code) for arg in line.args) for line in body):
        parts.append("from pathlib import Path")
    if names := [word for word in ("Control", "cell", "secret") if word in used]:
        parts.append(f"from uicaliper import {', '.join(names)}")
    notes = [recording.note, recording.expected and f"Expected: {recording.expected}"]
    lines = [
        f"def test_{_identifier(name)}(launch_app):",
        *(text for note in filter(None, notes) for text in lines_of(Comment(note))),
        *lines_of(launch, "app = "),
    ]
    body, variables = _with_variables(body)
    lines += [
        text for control, word in variables.items() for text in lines_of(as_call(control), f"{word} = ")
    ]
    is_checked = True
    for line in body:
        is_check = (
            line.function.startswith("app.assert")
            if isinstance(line, Call)
            else line.text.endswith(UNCHECKED)
        )
        # A blank line after the assertions sets each step off with its results.
        lines += [""] * (is_checked and not is_check) + lines_of(line)
        is_checked = is_check
    return "\n\n".join(parts) + "\n\n\n" + "\n".join(lines) + "\n"


def _with_variables(body: Sequence[Line]) -> tuple[list[Line], dict[Control, str]]:
    """A control that has no name and is used again gets a variable, which a person can then name well."""
    firsts = (line.args[0] for line in body if isinstance(line, Call) and line.args)
    uses = collections.Counter(
        arg for arg in firsts if isinstance(arg, Control) and arg.role and not arg.name
    )
    names: dict[Control, str] = {}
    for control in (control for control, count in uses.items() if count > 1):
        word = _VARIABLES.get(control.role or "", "control")
        choices = (f"{word}{f'_{n}' * (n > 1)}" for n in itertools.count(1))
        names[control] = next(name for name in choices if name not in names.values())
    return [
        line._replace(args=[Code(names[line.args[0]]), *line.args[1:]])
        if isinstance(line, Call)
        and line.args
        and isinstance(line.args[0], Control)
        and line.args[0] in names
        else line
        for line in body
    ], names


def _origin(plan: Plan) -> str:
    recording, started = plan.recording, plan.recording.started_ts
    words = f"{recording.test_id}: recorded" if recording.test_id else "Recorded"
    words += f" in {recording.title}" if recording.title else ""
    if started:
        local = datetime.fromtimestamp(to_ms(started) / 1000, UTC) + timedelta(
            minutes=recording.utc_offset or 0
        )
        words += f" on {local:%Y-%m-%d}"
    return f"{words}."


def _identifier(name: str) -> str:
    signs = (
        sign if f"_{sign}".isidentifier() else " " for sign in unicodedata.normalize("NFKC", name).lower()
    )
    words = re.sub(r"^test[ _]+", "", "".join(signs)).replace("_", " ").split()
    return "_".join(words)[:_LONGEST_NAME].rstrip("_") or "recording"
