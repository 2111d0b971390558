"""One form in three toolkits, for the system's Python: `three_toolkits.py qt|gtk3|gtk4 REPORT [SHIFT [TITLE]]`.

SHIFT moves the red Save button to the right. Each thing that the user does is a line in REPORT.
"""

import sys
from pathlib import Path

toolkit, report = sys.argv[1], Path(sys.argv[2])
shift = int(sys.argv[3]) if sys.argv[3:] else 0
title = sys.argv[4] if sys.argv[4:] else "Orders"
BOXES = {
    "save": (60 + shift, 60, 120, 40), "more": (260, 60, 100, 40), "name": (20, 130, 200, 34),
    "total": (20, 200, 120, 24), "delete": (260, 130, 100, 40), "city": (260, 200, 120, 34),
}  # fmt: skip
CITIES = ("Kobe", "Osaka", "Sendai")


def tell(line):
    with report.open("a") as file:
        print(line, file=file)


def in_qt():
    from PyQt6 import QtWidgets as Qt

    app, window = Qt.QApplication(["orders"]), Qt.QWidget()
    window.setWindowTitle(title)
    window.resize(400, 300)
    parts = {
        "save": Qt.QPushButton("Save"), "more": Qt.QPushButton("More"), "name": Qt.QLineEdit(),
        "total": Qt.QLabel("Total 42"), "delete": Qt.QPushButton("Delete"), "city": Qt.QComboBox(),
    }  # fmt: skip
    for name, part in parts.items():
        part.setParent(window)
        part.setGeometry(*BOXES[name])
    parts["save"].setStyleSheet("background: #ff0000; border: 0")
    parts["save"].clicked.connect(lambda: (tell("saved"), parts["total"].setText("Total 43")))
    parts["name"].setAccessibleName("Customer")
    parts["name"].textChanged.connect(lambda text: tell(f"name={text}"))
    parts["city"].addItems(CITIES)
    parts["city"].currentTextChanged.connect(lambda text: tell(f"city={text}"))
    menu = Qt.QMenu(window)
    menu.addAction("Export", lambda: tell("exported"))
    parts["more"].setMenu(menu)
    question = Qt.QMessageBox(window)
    question.setWindowTitle("Confirm")
    question.setText("Delete it?")
    question.addButton("Remove", Qt.QMessageBox.ButtonRole.AcceptRole).clicked.connect(
        lambda: tell("removed")
    )
    parts["delete"].clicked.connect(question.open)
    window.show()
    app.exec()


def in_gtk(is_4):
    import gi

    gi.require_version("Gtk", "4.0" if is_4 else "3.0")
    from gi.repository import Gio, GLib, Gtk

    GLib.set_prgname("orders")
    window, fixed = Gtk.Window(title=title, default_width=400, default_height=300), Gtk.Fixed()
    menu, actions, export = Gio.Menu(), Gio.SimpleActionGroup(), Gio.SimpleAction(name="export")
    menu.append("Export", "form.export")
    export.connect("activate", lambda *_: tell("exported"))
    actions.add_action(export)
    window.insert_action_group("form", actions)
    parts = {
        "save": Gtk.Button(label="Save"), "more": Gtk.MenuButton(label="More", menu_model=menu),
        "name": Gtk.Entry(), "total": Gtk.Label(label="Total 42"), "delete": Gtk.Button(label="Delete"),
        "city": Gtk.DropDown.new_from_strings(CITIES) if is_4 else Gtk.ComboBoxText(),
    }  # fmt: skip
    for name, part in parts.items():
        part.set_size_request(*BOXES[name][2:])
        fixed.put(part, *BOXES[name][:2])
    red, style = (
        Gtk.CssProvider(),
        "button {background: #ff0000; border: 0; border-radius: 0; box-shadow: none;}",
    )
    parts["save"].get_style_context().add_provider(red, Gtk.STYLE_PROVIDER_PRIORITY_USER)
    parts["save"].connect("clicked", lambda _: (tell("saved"), parts["total"].set_text("Total 43")))
    parts["name"].connect("changed", lambda entry: tell(f"name={entry.get_text()}"))

    def ask(_):
        question = Gtk.MessageDialog(transient_for=window, modal=True, title="Confirm", text="Delete it?")
        question.add_button("Remove", 1)
        question.connect("response", lambda _, answer: (answer == 1 and tell("removed"), question.destroy()))
        question.present()

    parts["delete"].connect("clicked", ask)
    if is_4:
        red.load_from_string(style)
        parts["name"].update_property([Gtk.AccessibleProperty.LABEL], ["Customer"])
        parts["city"].connect("notify::selected", lambda box, _: tell(f"city={CITIES[box.get_selected()]}"))
        window.set_child(fixed)
        window.present()
    else:
        red.load_from_data(style.encode())
        parts["name"].get_accessible().set_name("Customer")
        parts["more"].set_use_popover(False)
        for city in CITIES:
            parts["city"].append_text(city)
        parts["city"].set_active(0)
        parts["city"].connect("changed", lambda box: tell(f"city={box.get_active_text()}"))
        window.add(fixed)
        window.show_all()
    GLib.MainLoop().run()


report.touch()
in_qt() if toolkit == "qt" else in_gtk(toolkit == "gtk4")
