"""Menus in three toolkits, for the system's Python. It takes the arguments of `three_toolkits.py`.

A menu bar, a context menu on the label, a drop-down and a password field. Enter there opens a pop-up in Qt and GTK 4.
Each choice is a line in REPORT.
"""

import sys
from pathlib import Path

toolkit, report, title = sys.argv[1], Path(sys.argv[2]), sys.argv[4]
COMMANDS, FORMATS = ("Open", "Save", "Print", "Archive", "Erase", "Quit"), ("Text", "Table", "Picture")
DESKS = [f"Desk {number}" for number in range(1, 9)]


def tell(line):
    with report.open("a") as file:
        print(line, file=file)


def in_qt():
    from PyQt6 import QtCore, sip
    from PyQt6 import QtWidgets as Qt

    def use_up_numbers():
        """As a dialog does that opens and closes."""
        for _ in range(500):
            (passing := Qt.QLabel(page)).show()
            sip.delete(passing)

    def fill(menu):
        for holder, names in ((menu.addMenu("Export"), FORMATS), (menu, COMMANDS)):
            for name in names:
                holder.addAction(name, lambda name=name: tell(name))
        return menu

    app, window, page = Qt.QApplication(["menus"]), Qt.QMainWindow(), Qt.QWidget()
    column, label, desk, pin = Qt.QVBoxLayout(page), Qt.QLabel("Order"), Qt.QComboBox(), Qt.QLineEdit()
    fill(window.menuBar().addMenu("File"))
    context = fill(Qt.QMenu(window))
    label.contextMenuEvent = lambda event: context.popup(event.globalPos())
    label.mouseDoubleClickEvent = lambda _: use_up_numbers()
    hint = Qt.QFrame(pin, QtCore.Qt.WindowType.Popup)
    hint.resize(90, 40)
    pin.returnPressed.connect(hint.show)
    desk.addItems(DESKS)
    desk.currentTextChanged.connect(tell)
    pin.setAccessibleName("PIN")
    pin.setEchoMode(Qt.QLineEdit.EchoMode.Password)
    pin.textChanged.connect(tell)
    for part in (pin, label, desk):
        column.addWidget(part)
    window.setCentralWidget(page)
    window.setWindowTitle(title)
    window.resize(300, 200)
    window.show()
    app.exec()


def in_gtk(is_4):
    import gi

    gi.require_version("Gtk", "4.0" if is_4 else "3.0")
    from gi.repository import Gio, GLib, Gtk

    GLib.set_prgname("menus")
    window = Gtk.Window(title=title, default_width=300, default_height=200)
    bar, menu, formats, actions = Gio.Menu(), Gio.Menu(), Gio.Menu(), Gio.SimpleActionGroup()
    bar.append_submenu("File", menu)
    menu.append_submenu("Export", formats)
    for holder, names in ((formats, FORMATS), (menu, COMMANDS)):
        for name in names:
            holder.append(name, f"form.{name}")
            actions.add_action(action := Gio.SimpleAction(name=name))
            action.connect("activate", lambda action, _: tell(action.get_name()))
    window.insert_action_group("form", actions)
    column, label = Gtk.Box(orientation=Gtk.Orientation.VERTICAL), Gtk.Label(label="Order", vexpand=True)
    pin = Gtk.Entry(visibility=False, placeholder_text="PIN")
    pin.connect("changed", lambda entry: tell(entry.get_text()))
    if is_4:
        context = Gtk.PopoverMenu.new_from_model_full(menu, Gtk.PopoverMenuFlags.NESTED)
        context.set_parent(label)
        label.add_controller(click := Gtk.GestureClick(button=3))
        click.connect("pressed", lambda *_: context.popup())
        hint = Gtk.Popover(child=(undo := Gtk.Button(label="Undo")))
        hint.set_parent(pin)
        pin.connect("activate", lambda _: hint.popup())
        undo.connect("clicked", lambda _: tell("Undo"))
        desk = Gtk.DropDown.new_from_strings(DESKS)
        desk.connect("notify::selected", lambda box, _: tell(DESKS[box.get_selected()]))
        for part in (Gtk.PopoverMenuBar.new_from_model(bar), pin, label, desk):
            column.append(part)
        window.set_child(column)
        window.present()
    else:
        context, area, desk = Gtk.Menu.new_from_model(menu), Gtk.EventBox(child=label), Gtk.ComboBoxText()
        context.attach_to_widget(area)
        area.connect("button-press-event", lambda _, event: context.popup_at_pointer(event))
        for name in DESKS:
            desk.append_text(name)
        desk.set_active(0)
        desk.connect("changed", lambda box: tell(box.get_active_text()))
        for part in (Gtk.MenuBar.new_from_model(bar), pin, area, desk):
            column.add(part)
        window.add(column)
        window.show_all()
    GLib.MainLoop().run()


report.touch()
in_qt() if toolkit == "qt" else in_gtk(toolkit == "gtk4")
