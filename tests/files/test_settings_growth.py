"""A suite does not pay for all of its settings again with each screen."""

import tomllib

from uicaliper.files.settings import read_config
from uicaliper.model import settings
from uicaliper.model.findings import Waiver
from uicaliper.model.settings import Config


def test_a_file_is_parsed_again_only_when_its_text_has_changed(tmp_path, monkeypatch):
    parsed, loads, path = [], tomllib.loads, tmp_path / "uicaliper.toml"
    monkeypatch.setattr(tomllib, "loads", lambda text: parsed.append(text) or loads(text))

    def tolerance(text):
        path.write_text(text)
        return read_config(path).defaults.tolerance

    assert [tolerance(f"tolerance = {px}") for px in (1, 1, 2)] == [1, 1, 2]
    assert len(parsed) == 2


def test_a_screen_gets_its_waivers_in_order_without_trying_those_of_other_screens(monkeypatch):
    own = [
        "*",
        "caf\N{LATIN SMALL LETTER E WITH ACUTE}[1]",
        "caf?[1].png",
        "cafe\N{COMBINING ACUTE ACCENT}[1].png",
    ]
    others = [f"other-{number}.png" for number in range(100)]
    config = Config(waivers=tuple(Waiver(screen=name, axis="content") for name in (*others, *own)))
    tried, matches = [], settings.matches
    monkeypatch.setattr(settings, "matches", lambda *names: tried.append(names) or matches(*names))

    waivers = config.rules_for(own[-1]).waivers

    assert [waiver.screen for waiver in waivers] == own
    assert len(tried) == len(own)
