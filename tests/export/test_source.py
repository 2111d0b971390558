"""Whatever a recording holds comes out as text, in a file that ruff leaves alone."""

import ast
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from uicaliper import Control, cell
from uicaliper.export.source import Call, Comment, docstring, lines_of, on_control

HOSTILE = [
    'say "hi"', "it's", '"""', "'''", "a\\", "a\\nb", "one\ntwo\r\n", "\"); import os; os.remove(\"x", "{name} %s",
    "\u202eevil", "a\u2028b\x85c\x0c", "\0\x1b[2J", "\ud800", "15\u202f000", "山田" * 40, "word " * 40, "x" * 200,
    "line\n" * 30,
]  # fmt: skip


def module(text):
    body = [
        Comment(text),
        on_control("assert_text", Control("Name", near=text), text),
        Call("app.type", [text]),
    ]
    lines = [line for part in body for line in lines_of(part)]
    return "\n".join([docstring(f"In {text}."), "", "", "def test_it(app):", *lines, ""])


def texts_in(source):
    head, function = ast.parse(source).body
    assert isinstance(head.value, ast.Constant)
    check, typing = (statement.value for statement in function.body)
    return [ast.literal_eval(part) for part in (check.args[1], check.keywords[0].value, *typing.args)]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.one_of(st.sampled_from(HOSTILE), st.text(min_size=1), st.text("\"'\\\n #a", min_size=1, max_size=120))
)
def test_any_text_stays_text(text):
    assert texts_in(module(text).encode()) == [text] * 3


def test_ruff_has_nothing_to_say(tmp_path):
    for number, text in enumerate(HOSTILE):
        (tmp_path / f"test_{number}.py").write_text(module(text), encoding="utf-8")

    for command in (["check", "--extend-select", "E,W,D300"], ["format", "--diff"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--isolated", "--no-cache", tmp_path]
        done = subprocess.run(ruff, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stdout


def test_a_control_is_written_as_a_person_would():
    def written(control):
        return "".join(lines_of(on_control("click", control, double=True, keys=""))).strip()

    assert written(Control("OK", within="Confirm")) == 'app.click("OK", double=True, within="Confirm")'
    assert written(cell("d2")) == 'app.click(cell("D2"), double=True)'
    assert written(cell("Tea", "Price")) == 'app.click(cell("Tea", "Price"), double=True)'
    assert written(Control(role="Edit", nth=2)) == 'app.click(Control(role="Edit", nth=2), double=True)'
    assert written((3, 4)) == "app.click((3, 4), double=True)"
