"""The actions of `App` that check their result, with the WinForms sample."""

import uicaliper


def test_a_form_is_filled_in_and_saved_through_its_menu(desk):
    form = desk.open_form()
    with uicaliper.App(uicaliper.find_window(hwnd=form.hwnd)) as app:
        app.fill("Customer name", "Acme")
        app.select("City", "Sapporo")
        app.menu("File", "Save")
        with app.dialog("Confirm"):
            app.click("OK")
        app.assert_text(uicaliper.cell("Acme", "City"), "Sapporo")
