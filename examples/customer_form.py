#!/usr/bin/env python3
"""A small customer form in Qt: the sample app of the manual, the demo and the tests.

With --report FILE it keeps FILE up to date with where its controls are on the screen and what they
hold, as JSON, so that a script can click them and see what its input did.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from PySide6 import QtCore, QtGui, QtWidgets

CUSTOMERS = [("Aoba Trading", "Sendai", 400), ("Harbour Supply", "Kobe", 350), ("北山商店", "京都", 250)]
REPORT_EVERY_MS = 20
ROOM_BESIDE_SAVE = 40


def named(widget, name):
    widget.setObjectName(name)
    return widget


class ConfirmDialog(QtWidgets.QDialog):
    def __init__(self, parent):
        super().__init__(parent, objectName="confirm", windowTitle="Confirm", modal=True)
        self.question = named(QtWidgets.QLabel(), "question")
        ok = named(QtWidgets.QPushButton("OK", clicked=self.accept), "ok")
        cancel = named(QtWidgets.QPushButton("Cancel", clicked=self.reject), "cancel")
        layout = QtWidgets.QGridLayout(self)
        layout.addWidget(self.question, 0, 0, 1, 2)
        layout.addWidget(ok, 1, 0)
        layout.addWidget(cancel, 1, 1)

    def ask(self, question):
        self.question.setText(question)
        # Qt sometimes places the dialog one title bar too high, which would fail a replay. So we place it.
        place = QtCore.QRect(QtCore.QPoint(), self.sizeHint())
        place.moveCenter(self.parentWidget().geometry().center())
        self.setGeometry(place)
        self.open()


class CustomerForm(QtWidgets.QMainWindow):
    def __init__(self, title):
        super().__init__(objectName="mainForm", windowTitle=title)
        self.name = named(QtWidgets.QLineEdit(), "name")
        self.password = named(QtWidgets.QLineEdit(echoMode=QtWidgets.QLineEdit.EchoMode.Password), "password")
        self.city = named(QtWidgets.QComboBox(), "city")
        self.city.addItems(["Tokyo", "Osaka", "Sapporo"])
        self.newsletter = named(QtWidgets.QCheckBox("Send newsletter"), "newsletter")
        self.table = named(QtWidgets.QTableWidget(0, 3), "customers")
        self.table.setAccessibleName("Customers")
        self.table.setHorizontalHeaderLabels(["Customer", "City", "Credit"])
        self.table.horizontalHeader().setSectionResizeMode(QtWidgets.QHeaderView.ResizeMode.Stretch)
        self.table.verticalHeader().hide()
        self.table.setTabKeyNavigation(False)
        self.total = named(QtWidgets.QLabel(), "total")
        self.clear_button = named(QtWidgets.QPushButton("Clear", clicked=self.clear), "clear")
        self.save_button = named(QtWidgets.QPushButton("Save", clicked=self.confirm_save), "save")
        self.save_button.setIcon(
            self.style().standardIcon(QtWidgets.QStyle.StandardPixmap.SP_DialogSaveButton)
        )
        self.dialog = ConfirmDialog(self)
        self.dialog.accepted.connect(self.save)
        self.credit = 0
        for customer in CUSTOMERS:
            self.add_row(*customer)
        self.build_menus()
        self.lay_out()
        self.resize(560, 420)

    def build_menus(self):
        menu = named(self.menuBar().addMenu("&File"), "fileMenu")
        menu.addAction("&New", QtGui.QKeySequence("Ctrl+N"), self.clear).setObjectName("newItem")
        menu.addAction("&Save", QtGui.QKeySequence("Ctrl+S"), self.confirm_save).setObjectName("saveItem")
        menu.addSeparator()
        menu.addAction("&Quit", QtGui.QKeySequence("Ctrl+Q"), self.close).setObjectName("quitItem")
        menu.menuAction().setObjectName("file")

    def lay_out(self):
        fields = QtWidgets.QFormLayout()
        fields.addRow("Customer name", self.name)
        fields.addRow("Password", self.password)
        fields.addRow("City", self.city)
        fields.addRow("", self.newsletter)
        self.footer = QtWidgets.QHBoxLayout()
        self.footer.addWidget(self.total)
        self.footer.addStretch()
        self.footer.addWidget(self.clear_button)
        self.before_save, self.after_save = QtWidgets.QSpacerItem(0, 0), QtWidgets.QSpacerItem(0, 0)
        self.footer.addItem(self.before_save)
        self.footer.addWidget(self.save_button)
        self.footer.addItem(self.after_save)
        self.save_button.setFixedSize(90, 32)
        move_save(self, 0)
        self.setCentralWidget(QtWidgets.QWidget())
        page = QtWidgets.QVBoxLayout(self.centralWidget())
        page.addLayout(fields)
        page.addWidget(self.table)
        page.addLayout(self.footer)

    def add_row(self, name, city, credit):
        row = self.table.rowCount()
        self.table.insertRow(row)
        for column, text in enumerate((name, city, f"{credit:,}")):
            self.table.setItem(row, column, QtWidgets.QTableWidgetItem(text))
        self.credit += credit
        self.total.setText(f"Total credit: {self.credit:,}")

    def confirm_save(self):
        self.dialog.ask(f"Save {self.name.text() or 'this customer'}?")

    def save(self):
        self.add_row(self.name.text(), self.city.currentText(), 500)
        self.clear()

    def clear(self):
        self.name.clear()
        self.password.clear()
        self.newsletter.setChecked(False)
        self.name.setFocus()


def move_save(form, pixels):
    """Slide the Save button right, and nothing else, into the room that is kept beside it."""
    form.before_save.changeSize(pixels, 0, QtWidgets.QSizePolicy.Policy.Fixed)
    form.after_save.changeSize(ROOM_BESIDE_SAVE - pixels, 0, QtWidgets.QSizePolicy.Policy.Fixed)


def remove_save(form):
    policy = form.save_button.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    form.save_button.setSizePolicy(policy)
    form.save_button.hide()


def enlarge_icon(form):
    form.save_button.setIconSize(QtCore.QSize(24, 24))


def recolour_total(form):
    form.total.setStyleSheet("color: #C0392B")


def heighten_rows(form):
    header = form.table.verticalHeader()
    header.setDefaultSectionSize(header.defaultSectionSize() + 2)


# The mistakes that a new build might have, for the checks to find.
VARIANTS = {
    "moved-12": lambda form: move_save(form, 12),
    "moved-40": lambda form: move_save(form, 40),
    "no-save": remove_save,
    "large-icon": enlarge_icon,
    "red-total": recolour_total,
    "other-label": lambda form: form.total.setText("Total credit: 9,000"),
    "tall-rows": heighten_rows,
    "wrong-total": lambda form: setattr(form, "credit", form.credit + 100),  # shows at the next save
}


def describe(form):
    """Every visible named control as [x, y, w, h] in screen pixels, and the form's contents."""

    def on_screen(widget, box):
        corner, scale = widget.mapToGlobal(box.topLeft()), widget.devicePixelRatio()
        return [round(n * scale) for n in (corner.x(), corner.y(), box.width(), box.height())]

    boxes = {}
    for widget in form.findChildren(QtWidgets.QWidget):
        if widget.isVisible():
            boxes[widget.objectName()] = on_screen(widget, widget.rect())
            if isinstance(widget, QtWidgets.QMenu | QtWidgets.QMenuBar):
                for action in widget.actions():
                    boxes[action.objectName()] = on_screen(widget, widget.actionGeometry(action))
    active, focus = QtWidgets.QApplication.activeWindow(), QtWidgets.QApplication.focusWidget()
    return {
        "hwnd": int(form.winId()),
        "active": active and active.objectName(),
        "focus": focus and focus.objectName(),
        "boxes": {name: box for name, box in boxes.items() if name and not name.startswith("qt_")},
        "name": form.name.text(),
        "passwordLength": len(form.password.text()),
        "newsletter": form.newsletter.isChecked(),
        "rows": form.table.rowCount(),
    }


def keep_reporting(form, path):
    last = None

    def report():
        nonlocal last
        if (state := describe(form)) != last:
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(state))
            draft.replace(path)
            last = state

    QtCore.QTimer(form, interval=REPORT_EVERY_MS, timeout=report).start()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--title", default="Customers")
    parser.add_argument("--at", nargs=2, type=int, default=(200, 150), metavar=("X", "Y"))
    parser.add_argument("--report", type=Path, metavar="FILE")
    parser.add_argument(
        "--variant", choices=VARIANTS, action="append", default=[], help="one thing to get wrong; repeatable"
    )
    args = parser.parse_args()
    # Otherwise Qt publishes its controls only on a desktop whose accessibility is switched on.
    os.environ.setdefault("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1")
    app = QtWidgets.QApplication(["customer_form"])
    app.setStyle("Fusion")
    form = CustomerForm(args.title)
    for variant in args.variant:
        VARIANTS[variant](form)
    form.move(*args.at)
    form.show()
    if args.report:
        keep_reporting(form, args.report)
    return app.exec()


if __name__ == "__main__":
    sys.exit(main())
