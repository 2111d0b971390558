"""Past each limit, the installed commands say so, in less memory than the input would take."""

import io
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tests.support.commands import ROOT, having, parse_lines, run

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cap is Linux's")

CAP_BYTES = 640 << 20
FORM = ROOT / "tests/samples/snapshot-v1/form.png"
CONTROL = '{"automationId":"","name":"","controlType":"Pane","className":""'
TOO_LONG = "longer than the limit of 32,000,000 characters"


@pytest.fixture(autouse=True)
def recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/samples/recording-v1", "rec")
    Path("rec/session.ndjson").unlink()


def capped(*argv, **options):
    # Each thread reserves address space, which would make the cap depend on the number of cores.
    env = os.environ | {
        "MALLOC_ARENA_MAX": "1",
        "UICALIPER_SECRET_PASSWORD": "x",
    }
    cap = lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))  # noqa: E731
    return run(*argv, env=env, preexec_fn=cap, **options)


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content)


def fill_with_zeros(name, head=b""):
    """To the size of the cap, taking no room on the disk."""
    Path(name).write_bytes(head)
    os.truncate(name, CAP_BYTES)


def endless_line(spawn, then):
    return spawn("sh", "-c", f"head -c {CAP_BYTES} /dev/zero; echo; {then}", stdout=subprocess.PIPE).stdout


def wide(children):
    return f'{CONTROL},"children":[{",".join([CONTROL + "}"] * children)}]}}'


def deep(levels):
    return f'{CONTROL},"children":[' * levels + "]}" * levels


def bitmap(name, side):
    Image.new("RGB", (1, 1)).save(file := io.BytesIO(), "BMP")
    struct.pack_into("<ii", file.getbuffer(), 18, side, side)
    fill_with_zeros(name, file.getvalue())


def snapshot(tree):
    (info := PngInfo()).add_itxt("uicaliper", f'{{"schemaVersion":1,"scene":{{"tree":{tree}}}}}')
    Image.new("RGB", (9, 9)).save("a.png", pnginfo=info)


def accept_bitmap(side):
    shutil.copytree(ROOT / "tests/samples/accepted-v1", "rec/accepted")
    bitmap("rec/accepted/step-002.png", side)


VERIFY, REPLAY = ("verify", FORM, "a.png"), ("replay", "rec", "--title", "never looked for")
REFUSED = {
    "image": (VERIFY, lambda: bitmap("a.png", 20_000), "limit of 268 megapixels"),
    "no image": (VERIFY, lambda: fill_with_zeros("a.png"), "not an image"),
    "large tree": (VERIFY, lambda: snapshot(wide(100_000)), "limit of 100,000 controls"),
    "deep tree": (VERIFY, lambda: snapshot(deep(151)), "limit of 300 levels"),
    "long tree": (VERIFY, lambda: snapshot(" " * 32_000_000 + "null"), TOO_LONG),
    "large settings": (VERIFY, lambda: fill_with_zeros("uicaliper.toml"), "limit of 2 MiB"),
    "deep list": (VERIFY, lambda: write("uicaliper.toml", "ignore=" + "[" * 9999), "limit of 32 levels"),
    "deep key": (VERIFY, lambda: write("uicaliper.toml", "a." * 99_999 + "a=1"), "limit of 32 levels"),
    "shard": (("merge", "shard"), lambda: fill_with_zeros("shard"), TOO_LONG),
    "shot": (REPLAY, lambda: bitmap("rec/screenshots/0001_after.png", 9000), "limit of 80 megapixels"),
    "shot's file": (
        REPLAY,
        lambda: os.truncate("rec/screenshots/0001_after.png", CAP_BYTES),
        "limit of 320 MB",
    ),
    "accepted picture": (REPLAY, lambda: accept_bitmap(9000), "limit of 80 megapixels"),
    "deep look": (REPLAY, lambda: write("rec/accepted/steps.json", deep(9999)), "limit of 300 levels"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_past_a_limit_is_refused(case):
    argv, prepare, limit = REFUSED[case]
    prepare()

    done = capped("uicaliper", *argv)

    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert limit in done.stderr


def test_an_image_within_the_limit_but_beyond_the_memory_could_not_be_checked():
    bitmap("a.png", 14_000)

    done = capped("uicaliper", *VERIFY)

    assert (done.returncode, "not enough memory" in done.stderr) == (3, True)


def test_a_report_leaves_out_only_what_is_past_a_limit():
    trees = Path("rec/uia.ndjson").read_text(encoding="utf-8")
    too_large = [wide(100_000), json.dumps({"children": [{}] * 1_000_000}), deep(151)]
    Path("rec/uia.ndjson").write_text("\n".join([*too_large, trees]), encoding="utf-8")
    bitmap("rec/screenshots/0001_after.png", 9000)

    done = capped("uicaliper", "report", "rec", "--format", "md")

    limits = ["100,000 controls", "1,000,000 brackets", "300 levels", "80 megapixels"]
    assert [line.split("limit of ")[-1].rstrip(".") for line in done.stderr.splitlines()] == limits
    assert "into Password" in Path("rec/report.md").read_text(encoding="utf-8")


def test_a_filter_reads_on_after_a_line_larger_than_its_memory(spawn):
    with endless_line(spawn, then="cat rec/record.ndjson") as pipe:
        done = capped("wfth-aggregate", stdin=pipe)

    assert (done.returncode, TOO_LONG in done.stderr) == (0, True)
    assert having(parse_lines(done.stdout), type="Click")


def test_a_capture_goes_on_after_a_line_larger_than_its_memory(desk, spawn):
    with endless_line(spawn, then="echo now") as pipe:
        done = capped("wfth-capture", *desk.open_swatch().target, "--watch-stdin", stdin=pipe)

    assert (done.returncode, TOO_LONG in done.stderr) == (0, True)
    assert len(having(parse_lines(done.stdout), timing="after")) == 1
