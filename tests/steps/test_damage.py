"""Recordings that are too large, too deep or damaged at random cost a line or a clear error, never a crash."""

import functools
import json
import random
from itertools import chain, repeat

import pytest

from tests.steps.builders import as_json, click, form, ndjson, node, steps_in, ts
from tests.support.commands import parse_lines, run
from uicaliper import BadInput, load_recording, write_report
from uicaliper.model.actions import Timeouts
from uicaliper.model.ports import DEEPEST
from uicaliper.model.steps import Correlation
from uicaliper.ocr import read
from uicaliper.steps.filters import aggregate_stream, correlate_stream

ROUNDS = 30
FORMATS = {0: "html", 10: "md", 20: "xlsx"}  # by round: reports are too slow to write in each
JUNK = [
    None,
    True,
    -1,
    0,
    2**70,
    1e308,
    0.5,
    "",
    "x",
    "\0",
    "\ud800",
    "9998-12-31T23:59:59Z",
    [],
    [0],
    {},
    {"x": 1},
]


def test_an_over_long_line_is_refused_before_its_end_and_the_rest_is_kept(caplog):
    def rest():
        assert "line 1 of test: it is longer than the limit of 32,000,000 characters" in caplog.text
        yield b"x\n" + ndjson(click(0)).encode() + b"torn"

    batches = aggregate_stream(chain(repeat(b"x" * 10**6, 40), rest()), name="test", timeouts=Timeouts())

    assert sum(map(len, batches)) == 1
    assert [message.split(" of ")[0] for message in caplog.messages] == ["Skipped line 1", "Skipped line 4"]


@pytest.mark.parametrize("levels", [300, 100_000])
def test_deep_nesting_is_refused_with_the_limit(caplog, levels):
    line = f'{{"type":"window","ts":"{ts(0)}","a":{"[" * levels}{"]" * levels}}}'

    with pytest.raises(BadInput, match="none of its 1 line"):
        list(aggregate_stream([line.encode()], name="test", timeouts=Timeouts()))
    assert "nested deeper than the limit of 300 levels" in caplog.text


def test_the_deepest_tree_that_is_ever_read_is_within_the_limit(tmp_path):
    control = node("Button", "Deep", (400, 60, 20, 20))
    for _ in range(DEEPEST):
        control = node("Pane", "", None, control)
    (tmp_path / "record.ndjson").write_text(ndjson(click(1000, 410, 70)))
    (tmp_path / "uia.ndjson").write_text(ndjson(form(0, control)))

    assert load_recording(tmp_path).steps[0].description == "Click the Deep button"


@pytest.fixture
def _lines_found_once(monkeypatch):
    """Every round searches the same shots for text, and they are more than the product remembers."""
    monkeypatch.setattr(read, "_cores_once", functools.cache(read._cores_once))


def slots(value):
    for name in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, name
        yield from slots(value[name])


def damaged(data, dice):
    lines = data.splitlines()
    for index in dice.sample(range(len(lines)), 4):
        if dice.random() < 0.2:
            at = dice.randrange(len(lines[index]))
            lines[index] = lines[index][:at] + dice.randbytes(2) + lines[index][at + dice.randrange(3) :]
        else:
            fields = json.loads(lines[index])
            holder, name = dice.choice(list(slots(fields)))
            holder[name] = dice.choice(JUNK)
            lines[index] = json.dumps(fields).encode()
    return b"\n".join(lines)


@pytest.mark.usefixtures("_lines_found_once")
@pytest.mark.parametrize(
    "name", ["record", pytest.param("uia", marks=[pytest.mark.slow, pytest.mark.long]), "session"]
)
def test_random_damage_to_a_file_leaves_a_report_or_names_the_step_to_mend(sample, name):
    path, dice = sample / f"{name}.ndjson", random.Random(6)
    whole = path.read_bytes()
    for round_ in range(ROUNDS):
        (sample / "session.ndjson").unlink(missing_ok=True)
        path.write_bytes(damaged(whole, dice))
        try:
            assert len(load_recording(sample).steps) >= 8
        except BadInput as error:
            if name != "session" or "Mend the line" not in str(error):
                raise
            continue
        if round_ in FORMATS:
            write_report(sample, format=FORMATS[round_])


@pytest.mark.usefixtures("_lines_found_once")
def test_random_damage_to_actions_and_the_app_log_leaves_steps(sample):
    dice, log = random.Random(6), sample / "log.ndjson"
    actions = run("wfth-aggregate", input=(sample / "record.ndjson").read_text(encoding="utf-8")).stdout
    entry = {"type": "prop", "control": "name", "old": "", "new": "a", "masked": False}
    entries = ndjson([entry | {"ts": line["ts"]} for line in parse_lines(actions)])
    for _ in range(ROUNDS):
        log.write_bytes(damaged(entries.encode(), dice))
        lines = correlate_stream(
            [damaged(actions.encode(), dice)], name="test", uia=sample / "uia.ndjson", app_log=log,
            screenshots=sample / "screenshots", options=Correlation(explain=True),
        )  # fmt: skip
        assert len(steps_in([as_json(line) for line in lines])) >= 8
