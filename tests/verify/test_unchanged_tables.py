"""An unchanged screen is measured without being matched, and gets the tables that matching would give."""

import pytest
from PIL import ImageDraw

from tests.verify.drawing import Screen
from uicaliper import verify
from uicaliper.verify import analysis


@pytest.mark.parametrize("ignore", [[], [(0, 0, 120, 90)]], ids=["whole", "with an ignored change"])
def test_the_result_is_that_of_a_full_comparison(monkeypatch, ignore):
    before, after = Screen().draw(), Screen().draw()
    if ignore:
        ImageDraw.Draw(after).rectangle((20, 20, 70, 60), "red")

    def measured():
        return verify(
            before, after, mode="migration", ignore=ignore, samples={"a": (1, 1)}, tables=True, config=False
        )

    with monkeypatch.context() as patch:
        patch.setattr(analysis, "_is_one_picture", lambda _: False)
        full = measured()
    monkeypatch.delattr(analysis, "match_layouts")
    assert measured() == full
    assert full.measurements.text_bands
    assert full.measurements.separators
