"""The `[app]` table of the settings."""

import pytest

from uicaliper.files.settings import find_app, read_config
from uicaliper.model.errors import BadInput
from uicaliper.model.settings import AppSettings, Config


@pytest.mark.parametrize(
    ("name", "table"), [("uicaliper.toml", "app"), ("pyproject.toml", "tool.uicaliper.app")]
)
def test_the_table_is_read_and_changes_no_check(tmp_path, name, table):
    keys = 'launch = ["./a", "b c"]\ntitle = "A"\nscreen = "800x600"\nenv = { X = "1" }\ntimeout = 2.5'
    (path := tmp_path / name).write_text(f"[{table}]\n{keys}")

    assert find_app(tmp_path / "tests") == AppSettings(
        folder=str(tmp_path),
        launch=("./a", "b c"),
        title="A",
        screen="800x600",
        env={"X": "1"},
        timeout_s=2.5,
    )
    assert read_config(path) == Config()


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('launch = "app --password hunter2"', "must be a list of words"),
        ("launch = []", "must be a list of words"),
        ('launch = ["app", "hunter2", 1]', "must be a list of words"),
        ('lanch = ["app"]', "Did you mean 'launch'"),
        ('title = " "', "title in .app. is empty"),
        ("process = 3", "Give text in quotes"),
        ('screen = "big"', "1280x900"),
        ('env = { A = "hunter2", B = 1 }', "table of texts"),
        ("timeout = true", "seconds above 0"),
        ("timeout = nan", "seconds above 0"),
    ],
)
def test_a_mistake_is_told_without_what_may_be_a_password(tmp_path, line, told):
    (tmp_path / "uicaliper.toml").write_text(f"[app]\n{line}")

    with pytest.raises(BadInput, match=told) as raised:
        find_app(tmp_path)

    assert "hunter2" not in str(raised.value)


def test_the_app_table_of_another_tool_is_not_ours(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[app]\nlaunch = ["other"]\n[tool.uicaliper]\ntolerance = 1')

    assert find_app(tmp_path) is None
