"""Folders that are read from git, and their evidence."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.screens import Form
from uicaliper import BadInput
from uicaliper.files.git import read_file, read_if_there
from uicaliper.files.git_batch import sharing_one_git


@pytest.fixture
def repository(folders, git):
    """`old` is committed as `screens`, which now holds `new`."""
    Path("old/linked.png").symlink_to("theme/a.png")
    Path("old/dark").symlink_to("theme")
    shutil.copy("old/same.png", "old/no-extension")
    shutil.copy("old/same.png", "old/.hidden.png")
    shutil.copytree("old", "screens", symlinks=True)
    git("symbolic-ref", "HEAD", "refs/heads/main")
    git("add", "screens")
    git("commit", "--quiet", "--message", "Add the screens")
    shutil.rmtree("screens")
    shutil.copytree("new", "screens")


def outcomes(done):
    return [(line["name"], line["verdict"], line["findings"]) for line in done.lines[:-1]]


def test_a_folder_in_git_is_checked_as_it_would_be_on_the_disk(repository, cli, monkeypatch):
    on_disk = cli("verify", "old", "new", "--json")

    from_git = cli("verify", "git:main:screens", "screens", "--json", "--markdown", "summary.md")

    assert (from_git.code, outcomes(from_git)) == (4, outcomes(on_disk))
    assert "approve" not in Path("summary.md").read_text(encoding="utf-8")
    assert cli("verify", "old", "git:HEAD:screens/").code == 0
    monkeypatch.chdir("screens")
    assert outcomes(cli("verify", "git:main:.", ".", "--json")) == outcomes(on_disk)


@pytest.mark.parametrize("jobs", [1, 2])
def test_git_is_not_started_for_each_screen(cli, git, monkeypatch, tmp_path, jobs):
    for number in range(20):
        Form().save(Path(f"screens/{number}.png"))
    git("add", "screens")
    git("commit", "--quiet", "--message", "Add the screens")
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))

    assert cli("verify", "git:HEAD:screens", "screens", "--jobs", str(jobs)).code == 0
    assert trace.read_text().count("built-in: git") <= 2 + jobs


def test_a_shared_git_answers_as_one_for_each_file_does(cli, git):
    files = {
        "a b": b"one\n",
        "empty": b"",
        "large": bytes(1 << 20),
        "in/注文": b"\n\n",
        "a b missing": b"two",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)
    git("add", ".")
    git("commit", "--quiet", "--message", "Add the files")

    def answers():
        for name in (*files, "gone", "in", "a b", "../outside", "a b\nHEAD:empty", "a b\r", "in/注文"):
            for read in (read_file, lambda address: read_if_there(address, 100)):
                try:
                    yield read(f"git:HEAD:{name}")
                except BadInput as error:
                    yield str(error)

    with sharing_one_git():
        shared = list(answers())

    assert shared == list(answers())
    assert shared[:10:2] == list(files.values())


def test_shards_from_git_merge_with_their_pictures(repository, cli):
    for number in (1, 2):
        done = cli("verify", "git:main:screens", "screens", "--json", "--shard", f"{number}/2")
        Path(f"{number}.ndjson").write_text(done.out, encoding="utf-8")

    done = cli("merge", "1.ndjson", "2.ndjson", "--html", "report.html")

    assert (done.code, "lacks its pictures" in done.err) == (4, False)


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("git:trunk:screens", "screens", "fetch it"),
        ("git:main:shots", "screens", "'shots' does not exist"),
        ("git:main:screens", "git:main:screens", "one folder"),
        ("git:main:screens/same.png", "screens", "it is a folder"),
        ("git:main:screens", "screens/same.png", "it is a folder"),
    ],
)
def test_a_wrong_address_is_named(repository, cli, before, after, said):
    done = cli("verify", before, after)

    assert (done.code, said in done.err) == (1, True), done.err


def test_the_evidence_of_a_folder_is_one_commit(repository, git, cli, monkeypatch):
    Form(save_dx=30).save(Path("screens/theme-a.png"))  # Its files would have the names of theme/a.png.
    git("add", "new/notes.txt")

    first = cli("verify", "git:main:screens", "screens", "--json", "--evidence", "proof", "--commit")

    committed = git("show", "--name-only", "--format=").splitlines()
    assert (first.code, git("rev-list", "--count", "HEAD")) == (4, "2\n")
    assert sorted(committed) == sorted(path.as_posix() for path in Path("proof").iterdir())
    assert sum(name.endswith("-comparison.md") for name in committed) == first.lines[-1]["screens"]
    monkeypatch.chdir("proof")
    page = next(Path().glob("*-moved-comparison.md")).read_text(encoding="utf-8")
    assert "+12 px" in cli(*shlex.split(page.splitlines()[-1])[1:]).out


def test_evidence_cannot_lie_among_the_screens(repository, cli):
    assert "would count as screens" in cli("verify", "old", "new", "--evidence", "new/proof").err
