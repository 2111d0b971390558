"""Files that version 0.1.0 wrote still open, with all that they hold.

That release made `samples/release-0.1.0` from `examples/customer_form.py` and its variant `moved-12`, with `session`,
`replay --update`, `snapshot` and `verify --json --shard`. The waiver is the one that it printed. Never change them.
"""

import json
import shutil
import tomllib

import msgspec
import pytest
from PIL import Image

import uicaliper
from tests.support.commands import ROOT, lines_of, run
from uicaliper.files.image_source import fetch
from uicaliper.model.settings import Settings
from uicaliper.replay.files import ReplayFiles
from uicaliper.replay.plan import plan_replay
from uicaliper.verify.check import load_config
from uicaliper.verify.shards import read_run
from uicaliper.verify.snapshot_files import scene_of

RELEASE = ROOT / "tests" / "samples" / "release-0.1.0"
MOVED = 'Button "Save" moved +12 px right'


def cut_to(stored, value):
    """`value` as JSON, without the fields that were added after `stored` was written."""

    def cut(stored, value):
        if isinstance(stored, dict):
            return {name: cut(stored[name], value[name]) for name in stored}
        return [cut(*pair) for pair in zip(stored, value, strict=True)] if isinstance(stored, list) else value

    return cut(stored, json.loads(msgspec.json.encode(value)))


@pytest.fixture
def recording(tmp_path):
    return shutil.copytree(RELEASE / "recording", tmp_path / "recording")


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_recording(recording, caplog, rebuilt):
    start, *steps, stop, _, _ = lines_of(recording / "session.ndjson")
    if rebuilt:
        (recording / "session.ndjson").unlink()

    found = uicaliper.load_recording(recording, include_noise=True)
    report = uicaliper.write_report(recording).read_text(encoding="utf-8")

    assert cut_to(steps, found.steps) == steps
    assert found == uicaliper.StepList(
        steps=found.steps, title="Customers", process="python", started_ts=start["ts"], stopped_ts=stop["ts"],
        stop_reason="user_interrupt", screens=(uicaliper.Rect(0, 0, 1920, 1080),), environment={"scale": "100%"},
        tool_version="0.1.0",
    )  # fmt: skip
    assert ("Type 山田 into Customer name" in report, report.count("data:image/png")) == (True, 3)
    assert not caplog.records


def test_a_recordings_trees(recording):
    stored = lines_of(recording / "uia.ndjson")
    for line in stored:
        del line["ts"]

    assert cut_to(stored, [root for _, root in ReplayFiles(recording).trees()]) == stored


def test_accepted_steps(recording):
    stored = json.loads((recording / "accepted" / "steps.json").read_bytes())["steps"]

    assert cut_to(stored, [entry for entry, _ in ReplayFiles(recording).accepted().values()]) == stored
    assert [step.after[0].path for step in plan_replay(recording).steps] == sorted(
        recording.glob("accepted/*.png")
    )


def test_a_snapshot():
    old, new = RELEASE / "old" / "form.png", RELEASE / "new" / "form.png"
    with Image.open(old) as image:
        stored = json.loads(image.text["uicaliper"])["scene"]

    assert cut_to(stored, scene_of(fetch(old, "before"))) == stored
    assert MOVED in run("uicaliper", "verify", old, new).stdout


def test_shards():
    shards = sorted(RELEASE.glob("shard-*.ndjson"))
    for shard in shards:
        results, summary = read_run(shard)
        assert cut_to(lines_of(shard), [*results, summary]) == lines_of(shard)

    done = run("uicaliper", "merge", *shards)

    assert (done.returncode, MOVED in done.stdout) == (4, True)


def test_settings_and_their_waiver(tmp_path):
    waivers = tomllib.loads((RELEASE / "uicaliper.toml").read_text(encoding="utf-8"))["waivers"]

    config = load_config(RELEASE / "uicaliper.toml")
    done = run("uicaliper", "verify", "old", "new", cwd=shutil.copytree(RELEASE, tmp_path / "project"))

    assert config.defaults == Settings(tolerance=2, ignore=((0, 0, 40, 16),), ignore_controls=("clock",))
    assert config.screens == (("print/*", Settings(mode="migration")),)
    assert cut_to(waivers, config.waivers) == waivers
    assert (done.returncode, f"Waived: {MOVED} (The new grid)" in done.stdout) == (0, True)
