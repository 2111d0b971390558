"""Folder against folder: outcomes, shards, approval, and the reports that are not HTML."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tests.support.commands import ROOT, installed, run
from tests.support.screens import Form
from tests.support.waiting import wait_until
from uicaliper.verify.workers import in_order

SAMPLES = ROOT / "tests" / "samples"
WAIVERS = """
[[waivers]]
screen = "moved"
reason = "The new grid"
axis = "horizontal_x"
dx = 12

[[waivers]]
screen = "*"
reason = "Long gone"
axis = "icon_size"
dw = 2
"""


def verdicts(done):
    return {line["name"]: line["verdict"] for line in done.lines[:-1]}


def test_every_screen_gets_its_verdict_on_all_cores(folders, cli, monkeypatch):
    for name in (
        "OPENBLAS_NUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ):  # which scripts/test sets, and a user does not
        monkeypatch.delenv(name, raising=False)
    done = run("uicaliper", "verify", "old", "new", "--json", "--jobs", 3)
    alone = cli("verify", "old", "new", "--json")

    assert (done.returncode, done.stdout, done.stderr) == (4, alone.out, "")
    assert verdicts(alone) == {
        "added.png": "fail",
        "broken.png": "inconclusive",
        "gone.png": "fail",
        "moved.png": "fail",
        "same.png": "pass",
        "theme/a.png": "fail",
        "theme/注文.png": "fail",
    }
    assert alone.lines[-1].items() >= {"type": "summary", "passed": 1, "failed": 5, "inconclusive": 1}.items()


def test_a_cause_on_several_screens_is_told_once(folders, cli):
    out = cli("verify", "old", "new").out

    assert out.count("from #F0F0F0 to #F4F0F0") == 1
    assert "2 screens: theme/a.png, theme/注文.png" in out
    assert "truncated" in out


def test_exit_codes_short_of_a_failure(cli):
    for side in ("old", "new"):
        Path(side).mkdir()
    assert cli("verify", "old", "new").code == 1
    for side in ("old", "new"):
        Form().save(Path(side, "a.PNG"))
    assert cli("verify", "old", "new").code == 0
    assert [cli("verify", "old", other).code for other in ("nwe", "new/a.PNG", "")] == [1, 1, 1]
    assert [cli("verify", "old", "new", "--shard", shard).code for shard in ("0/2", "3/2", "1")] == [1, 1, 1]
    for side in ("old", "new"):
        Image.new("RGB", (40, 40)).save(f"{side}/blank.png")
    assert cli("verify", "old", "new").code == 3


def test_a_closed_pipe_does_not_turn_a_failure_into_a_pass(folders):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [installed("uicaliper"), "verify", "old", "new", "--json", "--junit", "junit.xml"]

    done = subprocess.run(argv, stdout=writer, stderr=subprocess.PIPE, check=False)

    os.close(writer)
    assert (done.returncode, done.stderr) == (4, b"")
    assert Path("junit.xml").exists()


def test_a_terminal_gets_a_progress_bar(folders):
    pty = pytest.importorskip("pty")
    master, terminal = pty.openpty()

    subprocess.run(
        [installed("uicaliper"), "verify", "old", "new"],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        check=False,
    )

    assert b"7/7, 6 not passed" in os.read(master, 1 << 16)
    os.close(master)
    os.close(terminal)


def test_a_piece_that_kills_its_worker_costs_only_itself():
    pieces = ["1", "__import__('os')._exit(9)", "3", "4"]

    assert list(in_order(eval, pieces, 2, lambda _: "crashed")) == [1, "crashed", 3, 4]


def note_and_wait(piece):
    """Adds a mark to its own file, and then waits for another."""
    own, awaited = piece
    with own.open("a") as file:
        file.write("x")
    wait_until(awaited.exists, awaited.name)
    if own.name == "fatal":
        os._exit(9)
    return own.name


@pytest.mark.parametrize("first", ["slow", "fatal"])
def test_other_workers_go_on_past_a_slow_piece_and_their_work_is_kept(first, tmp_path):
    quick = [tmp_path / str(number) for number in range(100)]
    pieces = [(tmp_path / first, quick[-1]), *((file, file) for file in quick)]

    answers = list(in_order(note_and_wait, pieces, 2, lambda _: "crashed"))

    assert answers == ["slow" if first == "slow" else "crashed", *(file.name for file in quick)]
    assert [file.read_text() for file in quick[:10]] == ["x"] * 10


def shards(cli, count, *flags):
    paths = [Path(f"{index}-of-{count}.ndjson") for index in range(1, count + 1)]
    for index, path in enumerate(paths, 1):
        path.write_text(
            cli("verify", "old", "new", "--json", "--shard", f"{index}/{count}", *flags).out, "utf-8"
        )
    return paths


@pytest.mark.parametrize("count", [1, 3, 9])
def test_shards_merged_equal_the_single_run(folders, cli, count):
    Path("uicaliper.toml").write_text(WAIVERS)

    def outputs(*words):
        done = cli(*words, "--json", "--junit", "r.xml", "--markdown", "r.md", "--html", "r.html")
        return (
            done.code,
            done.out,
            cli(*words).out,
            *(Path(f"r.{kind}").read_bytes() for kind in ("xml", "md", "html")),
        )

    merged, single = outputs("merge", *reversed(shards(cli, count))), outputs("verify", "old", "new")

    assert merged == single
    assert [waiver["reason"] for waiver in json.loads(merged[1].splitlines()[-1])["unusedWaivers"]] == [
        "Long gone"
    ]


def test_merge_refuses_anything_but_the_whole_run(folders, cli):
    first, second, third = shards(cli, 3)
    whole = third.read_text("utf-8")

    def refusal(*paths):
        done = cli("merge", *paths)
        assert not done.out
        return done.code, done.err

    assert refusal(first, third) == (3, refusal(third, first)[1])
    assert "Shard 2/3 is missing" in refusal(first, third)[1]
    assert refusal(first, second, second, third)[0] == 1
    for cut in ("", whole[:-30], whole.split("\n", 1)[1], whole.split("\n", 1)[0]):
        third.write_text(cut, "utf-8")
        assert refusal(first, second, third)[0] == 3
    third.write_text(
        cli("verify", "old", "new", "--json", "--shard", "3/3", "--mode", "migration").out, "utf-8"
    )
    assert "not parts of one run" in refusal(first, second, third)[1]
    third.write_text(whole, "utf-16", newline="\r\n")
    assert cli("merge", first, second, third).code == 4


def test_shards_of_version_1_still_merge(cli):
    done = cli("merge", *(SAMPLES / "shards-v1").iterdir())

    assert done.code == 4
    assert done.out.endswith("FAIL  2 screens: 1 failed, 1 passed\n")
    assert "(The new grid)" in done.out


def test_a_snapshot_of_version_1_still_names_controls(cli):
    stored = SAMPLES / "snapshot-v1"

    done = cli("verify", stored / "form.png", stored / "form-moved.png")

    assert done.out.startswith('FAIL  Button "Save" moved +12 px right; nothing else changed\n')


def test_a_single_pair_finds_its_waivers_by_name(folders, cli):
    Path("uicaliper.toml").write_text(WAIVERS)
    shutil.copy("new/moved.png", "after.png")

    assert cli("verify", "old/moved.png", "after.png").code == 4
    assert cli("verify", "old/moved.png", "after.png", "--name", "moved").code == 0


def test_a_snapshot_of_a_later_version_is_refused(cli):
    info = PngInfo()
    info.add_itxt("uicaliper", '{"schemaVersion": 2}')
    Form().image.save("later.png", pnginfo=info)

    done = cli("verify", "later.png", SAMPLES / "snapshot-v1" / "form.png")

    assert done.code == 1
    assert "Upgrade" in done.err


def test_junit_counts_what_was_not_checked_as_an_error(folders, cli):
    Form().save(Path("new/<b>&\x07.png"))

    cli("verify", "old", "new", "--junit", "out/junit.xml")

    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["8", "6", "1"]
    assert "+12 px right" in suite.find("testcase[@name='moved.png']/failure").get("message")
    assert "truncated" in suite.find("testcase[@name='broken.png']/error").get("message")
    assert not len(suite.find("testcase[@name='same.png']"))


def test_names_stay_text_in_markdown(folders, cli):
    name = "``` <img src=x> [a](b) *c* `.png"
    Form().save(Path("old", name))
    Form(total="Sum").save(Path("new", name))

    cli("verify", "old", "new", "--markdown", "summary.md")

    html = MarkdownIt().render(Path("summary.md").read_text("utf-8"))
    assert f"<code>{name.replace('<', '&lt;').replace('>', '&gt;')}</code>" in html
    assert not any(tag in html for tag in ("<img", "<a ", "<em"))
    assert (
        html.index("moved.png") < html.index("#F4F0F0") < html.index("broken.png") < html.index("[[waivers]]")
    )


def test_approve_takes_only_the_chosen_screens(folders, cli):
    assert (
        cli("approve", "old", "new", "moved", "--dry-run").out
        == f"Would be replaced: {Path('old/moved.png')}\n"
    )
    assert cli("approve", "old", "new", "theme/*", "added.png", "gone.png").code == 0

    failing = {
        name for name, verdict in verdicts(cli("verify", "old", "new", "--json")).items() if verdict != "pass"
    }
    assert failing == {"moved.png", "gone.png", "broken.png"}
    assert cli("approve", "old", "new", "gone.png", "--delete").out == f"Deleted {Path('old/gone.png')}\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((), "--all"),
        (("moved.png", "mvoed"), "'moved.png'?"),
        (("--all",), "truncated"),
        (("moved", "same"), "blank"),
    ],
)
def test_approve_writes_nothing_if_anything_is_wrong(folders, cli, words, said):
    Image.new("RGB", (400, 240)).save("new/same.png")
    before = {path: path.read_bytes() for path in Path("old").rglob("*.png")}

    done = cli("approve", "old", "new", *words)

    assert done.code == 1
    assert said in done.err
    assert {path: path.read_bytes() for path in Path("old").rglob("*.png")} == before


@pytest.mark.parametrize(("before", "said"), [("old", "two files"), ("git:main:a.png", "working tree")])
def test_approve_refuses_a_place_that_is_no_baseline(folders, cli, before, said):
    done = cli("approve", before, "new/moved.png")

    assert (done.code, said in done.err) == (1, True)


def test_approve_does_not_let_tolerated_moves_add_up(cli):
    Form().save(Path("new/a.png"))
    assert cli("approve", "old", "new", "--all").out == f"Added {Path('old/a.png')}\n"
    shutil.copy("old/a.png", "first.png")
    Form(save_dx=3).save(Path("new/a.png"))

    assert cli("approve", "old", "new", "--all", "--mode", "migration").code == 0
    assert Path("old/a.png").read_bytes() == Path("first.png").read_bytes()


def test_the_skill_installs_where_agents_look(cli):
    cli("skill", "--install", "skills")

    (path,) = Path("skills").glob("*/SKILL.md")
    assert path.read_text("utf-8") == cli("skill").out
    assert path.read_text("utf-8").startswith(f"---\nname: {path.parent.name}\n")


def test_a_shard_of_other_images_is_refused(cli):
    for name in ("old/a.png", "old/b.png", "new/a.png", "new/b.png"):
        Form().save(Path(name))
    stale = shards(cli, 2)[1].rename("stale.ndjson")
    Form(save_dx=12).save(Path("new/b.png"))
    first, _ = shards(cli, 2)

    done = cli("merge", first, stale)

    assert done.code == 1
    assert "not parts of one run" in done.err


def test_shards_with_other_references_are_refused(folders, cli):
    other = shards(cli, 2, "--reference", "new/theme/a.png")[1].rename("other.ndjson")

    assert cli("merge", shards(cli, 2)[0], other).code == 1


def test_settings_that_match_no_screen_are_flagged(folders, cli):
    Path("uicaliper.toml").write_text('[screens."thme/*"]\n[screens."theme/*"]')

    assert re.findall("No screen matches (.*),", cli("verify", "old", "new").err) == ["'thme/*'"]


@pytest.mark.parametrize("screen", ["broken", "gone.png"])
def test_the_waiver_of_a_screen_that_was_not_compared_is_not_called_unused(folders, cli, screen):
    Path("uicaliper.toml").write_text(WAIVERS.replace("*", screen))

    assert "Unused" not in cli("verify", "old", "new").out


def test_names_and_reasons_stay_text_in_a_log(folders, cli):
    Form().save(Path("new/a\n::error::\x1b[2J.png"))
    Path("uicaliper.toml").write_text(WAIVERS.replace('reason = "', 'reason = "\\n::error::'))

    out = cli("verify", "old", "new").out

    assert out.count("::error::") == 3
    assert not re.search(r"^\s*::|\x1b", out, re.MULTILINE)


def test_a_refactor_states_no_tolerance_whether_or_not_the_files_are_the_same(cli, folders):
    runs = [cli("verify", f"old/{name}", f"new/{name}", "--json") for name in ("same.png", "moved.png")]

    assert [run.lines[0]["tolerancePx"] for run in runs] == [0, 0]
