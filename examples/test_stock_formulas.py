"""An exported recording of Gnumeric, after a few edits. Run it with `pytest examples/test_stock_formulas.py`.

The recording typed one formula, and then clicked another cell. Here that click is deleted, an Undo is inserted,
and the steps run over three rows of data. The screen check is deleted too, since it holds one system's fonts.
"""

import pytest

from uicaliper import Control, cell

ADDRESS = Control(role="Edit", nth=2)
FORMULA_BAR = Control(role="Edit", near=ADDRESS)


@pytest.mark.parametrize(
    ("formula", "result"),
    [("=SUM(B2:B61)", "1830"), ("=MAX(B2:B61)", "60"), ("=AVERAGE(B2:B61)", "30.5")],
    ids=["sum", "max", "average"],
)
def test_stock_formulas(launch_app, tmp_path, formula, result):
    stock = tmp_path / "stock.csv"
    stock.write_text("Item,Qty\n" + "".join(f"Part {n},{n}\n" for n in range(1, 61)))
    app = launch_app(["gnumeric", "--no-splash", stock], process="gnumeric", screen="1280x900")

    app.click(cell("D2"))
    app.assert_text(ADDRESS, "D2")

    app.type(formula)
    app.assert_text(FORMULA_BAR, formula)

    app.press("Enter")
    app.assert_title("*stock.csv - Gnumeric")
    app.assert_text(ADDRESS, "D3")
    app.assert_text(cell("D2"), result)

    app.press("Ctrl+Z")
    app.assert_text(cell("D2"), "")
