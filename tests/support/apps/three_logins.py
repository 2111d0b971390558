"""A form in three toolkits that gives its password away. It takes the arguments of `three_toolkits.py`.

Show turns the field's dots into text and back. Sign in repeats the password in a label and in the title.
"""

import sys
from pathlib import Path

toolkit, report, title = sys.argv[1], Path(sys.argv[2]), sys.argv[4]
BOXES = {
    "field": (20, 60, 300, 34), "show": (20, 110, 100, 34), "sign": (140, 110, 100, 34), "echo": (20, 170, 300, 24)
}  # fmt: skip


def tell(line):
    with report.open("a") as file:
        print(line, file=file)


def in_qt():
    from PyQt6 import QtWidgets as Qt

    app, window, modes = Qt.QApplication(["logins"]), Qt.QWidget(), Qt.QLineEdit.EchoMode
    field, show, sign, echo = parts = (
        Qt.QLineEdit(), Qt.QPushButton("Show"), Qt.QPushButton("Sign in"), Qt.QLabel("Welcome")
    )  # fmt: skip
    for part, box in zip(parts, BOXES.values(), strict=True):
        part.setParent(window)
        part.setGeometry(*box)
    field.setAccessibleName("Password")
    field.setEchoMode(modes.Password)
    field.textChanged.connect(tell)
    show.clicked.connect(
        lambda: field.setEchoMode(modes.Password if field.echoMode() == modes.Normal else modes.Normal)
    )
    sign.clicked.connect(
        lambda: (echo.setText(field.text()), window.setWindowTitle(f"{title} {field.text()}"))
    )
    window.setWindowTitle(title)
    window.resize(400, 220)
    window.show()
    app.exec()


def in_gtk(is_4):
    import gi

    gi.require_version("Gtk", "4.0" if is_4 else "3.0")
    from gi.repository import GLib, Gtk

    GLib.set_prgname("logins")
    window, fixed = Gtk.Window(title=title, default_width=400, default_height=260), Gtk.Fixed()
    field, show, sign, echo = parts = (
        Gtk.Entry(visibility=False), Gtk.Button(label="Show"), Gtk.Button(label="Sign in"), Gtk.Label(label="Welcome")
    )  # fmt: skip
    for part, box in zip(parts, BOXES.values(), strict=True):
        part.set_size_request(*box[2:])
        fixed.put(part, *box[:2])
    for button in (show, sign):
        button.set_can_focus(False)  # a focus ring fades by itself
    field.connect("changed", lambda _: tell(field.get_text()))
    show.connect("clicked", lambda _: field.set_visibility(not field.get_visibility()))
    sign.connect(
        "clicked",
        lambda _: (echo.set_text(field.get_text()), window.set_title(f"{title} {field.get_text()}")),
    )
    if is_4:
        field.update_property([Gtk.AccessibleProperty.LABEL], ["Password"])
        window.set_child(fixed)
        window.present()
    else:
        field.get_accessible().set_name("Password")
        window.add(fixed)
        window.show_all()
    GLib.MainLoop().run()


report.touch()
in_qt() if toolkit == "qt" else in_gtk(toolkit == "gtk4")
