"""The manual's links lead somewhere, its lists are true, and none of its examples goes untried."""

import json
import re
import tomllib
from pathlib import Path

import pytest

import uicaliper
from tests.manual.pages import PAGES, TUTORIAL, blocks, examples, page_named
from tests.support.commands import ROOT
from uicaliper.cli.main import main

JAPANESE = page_named("quickstart.ja.md")
COMMON_FLAGS = {"--help", "--debug", "--quiet", "--version"}


def text_of(name):
    return page_named(name).read_text(encoding="utf-8")


def test_every_page_with_examples_has_a_test_that_runs_them():
    tests = "".join(
        path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*_examples.py")
    )
    with_examples = {page.name for page in PAGES if examples(page) or blocks(page, "python")}

    assert with_examples - {JAPANESE.name} == set(re.findall(r'mark.page\("(.*)"\)', tests))


def test_the_japanese_quickstart_has_the_commands_and_pictures_of_the_tutorial():
    def contents(page):
        return blocks(page, "console", "sh", "python", "toml"), re.findall(
            r"images/[\w.-]+", text_of(page.name)
        )

    assert contents(JAPANESE) == contents(TUTORIAL)


def test_the_workflow_file_installs_what_the_tutorial_does():
    def installed(text):
        return [line.split() for line in re.findall(r"(?:apt-get|pip) install (.*)", text)]

    workflow = (ROOT / "examples/ui-tests.yml").read_text(encoding="utf-8")

    # Xephyr only shows a desktop.
    assert installed(workflow) == installed(blocks(TUTORIAL, "sh")[0].replace(" xserver-xephyr", ""))


def flags_in_help(capsys, *command):
    """(command, flag) for this command and for each one under it."""
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    text = capsys.readouterr().out
    usage = text.partition("\n\n")[0]
    found = {(" ".join(command), flag) for flag in set(re.findall(r"--[\w-]+", usage)) - COMMON_FLAGS}
    if usage.endswith(("COMMAND ...", "VIEW ...")):
        for name in re.findall(r"^    ([a-z]+)\b", text, re.MULTILINE):
            found |= flags_in_help(capsys, *command, name)
    return found


def test_the_commands_page_lists_exactly_the_flags_that_each_command_takes(capsys):
    listed, commands = set(), []
    for flags, named in re.findall(r"^\| (`--.*?) \|(.*?)\| ", text_of("commands.md"), re.MULTILINE):
        commands = re.findall(r"`(.*?)`", named) or commands
        listed |= {(command, flag) for command in commands for flag in re.findall(r"--[\w-]+", flags)}

    assert listed == flags_in_help(capsys)


def test_every_client_is_told_to_start_the_same_server():
    [as_json], [as_toml] = (
        blocks(page_named("give-an-agent-eyes.md"), "json"),
        blocks(page_named("mcp.md"), "toml"),
    )
    servers = json.loads(as_json)["mcpServers"]

    assert servers == tomllib.loads(as_toml)["mcp_servers"]
    assert (servers["uicaliper"]["command"], servers["uicaliper"]["args"]) == ("uicaliper", ["mcp"])


@pytest.mark.parametrize("page", [*PAGES, PAGES[0].with_name("CHANGELOG.md")], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for link in re.findall(r'\]\((?!https?:)([^)]+)\)|src="([^"]+)"', prose):
        file, _, anchor = "".join(link).partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                link
            )


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    paths = [page.relative_to(readme.parent).as_posix() for page in others]

    assert [path for path in paths if f"({path})" not in text_of(readme.name)] == []


def test_the_library_page_names_all_that_is_public():
    assert [name for name in uicaliper.__all__ if f"`{name}`" not in text_of("library.md")] == []
