"""A pair that is plainly two screens gets one finding, and no other change does."""

import functools
import random

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.verify.drawing import Screen
from uicaliper.model.findings import Criteria, Sample, Waiver
from uicaliper.model.settings import Rules
from uicaliper.verify import analysis
from uicaliper.verify.check import check

SIZE = 420, 260


class Matched(Exception):
    pass


@pytest.fixture
def unmatched(monkeypatch):
    """Ends a comparison that goes on to match the images, which also keeps these tests quick."""

    def refuse(*_):
        raise Matched

    monkeypatch.setattr(analysis, "match_layouts", refuse)


@functools.cache
def page(seed, *, size=13, width=400, top=10, ink="black", ground="white", letters="abdeghiklmnorstu", dx=0):
    chance, font = random.Random(seed), ImageFont.load_default(size)
    image = Image.new("RGBA", SIZE, ground)
    pen, x, y = ImageDraw.Draw(image), 10, top
    for _ in range(120):
        word = "".join(chance.choices(letters, k=chance.randint(3, 7)))
        if x + font.getlength(word) > width:
            x, y = 10, y + 22
        pen.text((x + dx, y), word, ink, font)
        x += font.getlength(f"{word}  ")
    return image


def table(cell):
    image, font = Image.new("RGB", SIZE, "white"), ImageFont.load_default(13)
    for x in range(10, 400, 80):
        for y in range(10, 240, 22):
            ImageDraw.Draw(image).text((x, y), cell(), "black", font)
    return image


def amounts(seed):
    chance = random.Random(seed)
    return table(lambda: f"{chance.randrange(100_000, 1_000_000) / 100:,.2f}")


def words_that_recur(seed):
    chance = random.Random(seed)
    words = ["Account", "Backup", "Display", "History", "Privacy", "Storage"]
    return table(
        lambda: (
            chance.choice(words) if chance.random() < 0.3 else "".join(chance.choices("abdeghkmosty", k=7))
        )
    )


def under_a_dialog(image):
    dimmed = Image.blend(image, Image.new("RGBA", SIZE, "black"), 0.5)
    dimmed.paste(page(9).crop((0, 0, 200, 120)), (110, 70))
    return dimmed


def judged(before, after, *waivers, mode="migration", **criteria):
    return check(
        before, after, Rules(Criteria(mode, **criteria), waivers=waivers), name="page.png", quotes=False
    )


@pytest.mark.parametrize(
    ("draw", "mode"), [(page, "migration"), (amounts, "migration"), (words_that_recur, "refactor")]
)
def test_other_text_all_over_is_one_finding(unmatched, draw, mode):
    result = judged(draw(1), draw(2), mode=mode)
    (finding,) = result.findings
    assert finding.message.startswith("Nearly all the text differs")
    assert (result.verdict, finding.axis, finding.box) == ("fail", "content", result.diff_box)
    assert result.account.unexplained == result.diff_pixels
    assert (finding.boxes, finding.waiver) == ((), None)


def test_a_small_screen_of_another_layout_is_one_finding(unmatched):
    assert len(judged(Screen().draw().crop((0, 0, *SIZE)), page(1)).findings) == 1


@pytest.mark.parametrize(
    "after",
    [
        pytest.param(lambda: page(1, ink="#EEEEEE", ground="#202020"), id="another theme"),
        pytest.param(lambda: page(1, top=-100, ink="navy"), id="scrolled, in another colour"),
        pytest.param(lambda: page(1, size=15), id="a larger font"),
        pytest.param(lambda: page(1, width=300), id="wrapped"),
        pytest.param(lambda: page(1, dx=0.5), id="drawn anew"),
        pytest.param(lambda: under_a_dialog(page(1)), id="under a dialog"),
        pytest.param(lambda: Image.new("RGB", SIZE, "white"), id="emptied"),
    ],
)
def test_the_same_text_shown_otherwise_is_explained(unmatched, after):
    with pytest.raises(Matched):
        judged(page(1), after())


@pytest.mark.parametrize(("ink", "ground"), [("black", (0, 0, 0, 0)), ((255, 0, 0), (0, 130, 0))])
def test_text_is_found_again_that_is_as_bright_as_its_ground(unmatched, ink, ground):
    with pytest.raises(Matched):
        judged(page(1, ink=ink, ground=ground), page(1, ink=ink, ground=ground, dx=0.5))


def test_a_few_labels_that_changed_in_their_places_are_explained(unmatched):
    before, after = (amounts(seed).crop((0, 0, 250, 140)) for seed in (1, 2))
    with pytest.raises(Matched):
        judged(before, after)


def test_ignored_text_does_not_count(unmatched):
    before, after = page(1), page(2).copy()
    after.paste(before.crop((0, 0, SIZE[0], 28)), (8, 0))
    assert len(judged(before, after).findings) == 1
    with pytest.raises(Matched):
        judged(before, after, ignore=((0, 28, *SIZE),))


def test_the_size_and_a_sample_keep_their_findings(unmatched):
    after = page(2, ground="ivory").crop((0, 0, SIZE[0], 240))
    result = judged(page(1), after, samples=(Sample("ground", (1, 1, 1, 1)),))
    assert [finding.axis for finding in result.findings] == ["size", "content", "color"]


def ruled(seed, button="#1166AA", width=90, dy=0):
    image = Image.new("RGB", (SIZE[0], SIZE[1] + 50), "white")
    image.paste(amounts(seed), (0, dy))
    pen = ImageDraw.Draw(image)
    for y in range(29 + dy, 250, 22):
        pen.line((0, y, SIZE[0], y), "#CCCCCC")
    pen.rectangle((20, 270, 19 + width, 297), button)
    pen.text((30, 276), "Drop", "white", ImageFont.load_default(13))
    return image


@pytest.mark.parametrize("now", ["#FFFFFF", "#AA2222"], ids=["lost", "recoloured"])
@pytest.mark.parametrize("width", [50, 90])
def test_other_data_does_not_hide_a_changed_button(unmatched, now, width):
    (data,) = judged(ruled(1, width=width), ruled(2, width=width)).findings
    text, button = judged(ruled(1, width=width), ruled(2, now, width)).findings
    assert (
        button.message
        == f"Area at 20,270 ({width}x28) changed besides the text, mainly from #1166AA to {now}"
    )
    assert len({data.cause_id, text.cause_id, button.cause_id}) == 3


def test_another_layout_has_no_findings_besides_its_text(unmatched):
    assert len(judged(ruled(1), ruled(2, "#AA2222", dy=7)).findings) == 1


def test_other_screens_do_not_share_a_cause(unmatched):
    first, second = (judged(page(1), page(seed)).findings[0] for seed in (2, 3))
    assert first.cause_id != second.cause_id


def test_a_screen_with_a_waiver_is_explained(unmatched):
    with pytest.raises(Matched):
        judged(
            page(1),
            page(2),
            Waiver(screen="*", reason="New data", axis="content", box=(0, 0, *SIZE), look="0"),
        )
