"""Many labels, fields, buttons and check boxes under one parent: `crowd.py qt|gtk3|gtk4 COUNT COLUMNS`."""

import ctypes
import sys

TITLE = "Crowd"


def show_qt(count, columns):
    from PySide6 import QtWidgets

    app, window, page = QtWidgets.QApplication([]), QtWidgets.QScrollArea(), QtWidgets.QWidget()
    grid = QtWidgets.QGridLayout(page)
    kinds = (QtWidgets.QLabel, QtWidgets.QLineEdit, QtWidgets.QPushButton, QtWidgets.QCheckBox)
    for number in range(count):
        grid.addWidget(kinds[number % len(kinds)](f"Item {number}"), *divmod(number, columns))
    window.setWidget(page)
    window.setWindowTitle(TITLE)
    window.resize(1200, 700)
    window.show()
    app.exec()


def show_gtk(count, columns, *, is_gtk4):
    gtk = ctypes.CDLL("libgtk-4.so.1" if is_gtk4 else "libgtk-3.so.0")
    kinds = (("Label", "label"), ("Entry", "text"), ("Button", "label"), ("CheckButton", "label"))
    children = []
    for number in range(count):
        (kind, text), (row, column) = kinds[number % len(kinds)], divmod(number, columns)
        start = f'<child><object class="Gtk{kind}">{gtk_properties({text: f"Item {number}"})}'
        if is_gtk4:
            place = gtk_properties({"row": row, "column": column})
            children.append(f"{start}<layout>{place}</layout></object></child>")
        else:
            place = gtk_properties({"top-attach": row, "left-attach": column})
            children.append(f"{start}</object><packing>{place}</packing></child>")
    form = f"""<interface><object class="GtkWindow" id="main">
      {gtk_properties({"title": TITLE, "default-width": 1200, "default-height": 700})}
      <child><object class="GtkScrolledWindow"><child><object class="GtkViewport">
        <child><object class="GtkGrid">{"".join(children)}</object></child>
      </object></child></object></child>
    </object></interface>"""
    gtk.gtk_builder_new_from_string.restype = gtk.gtk_builder_get_object.restype = ctypes.c_void_p
    gtk.gtk_init(None, None)
    builder = ctypes.c_void_p(gtk.gtk_builder_new_from_string(form.encode(), ctypes.c_ssize_t(-1)))
    show = gtk.gtk_window_present if is_gtk4 else gtk.gtk_widget_show_all
    show(ctypes.c_void_p(gtk.gtk_builder_get_object(builder, b"main")))
    while True:
        gtk.g_main_context_iteration(None, True)


def gtk_properties(values):
    return "".join(f'<property name="{name}">{value}</property>' for name, value in values.items())


if sys.argv[1] == "qt":
    show_qt(*map(int, sys.argv[2:]))
else:
    show_gtk(*map(int, sys.argv[2:]), is_gtk4=sys.argv[1] == "gtk4")
