"""Places in which Qt gives out a password that it does not show, and a field of Qt Quick."""

import os

from PySide6.QtCore import Qt
from PySide6.QtQml import QQmlApplicationEngine
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QStyledItemDelegate,
    QTableWidget,
    QTableWidgetItem,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)


class Dots(QStyledItemDelegate):
    def displayText(self, value, locale):  # noqa: N802
        return "••••"


os.environ["QT_QUICK_BACKEND"] = "software"
app = QApplication([])
if os.environ.get("QUICK"):
    engine = QQmlApplicationEngine()
    engine.loadData(b"""import QtQuick; import QtQuick.Controls
        ApplicationWindow { visible: true; title: "Vault"; width: 300; height: 200
            Column { TextField { focus: true } TextField { echoMode: TextInput.Password } CheckBox {} } }""")
else:
    window = QWidget(windowTitle="Vault")
    layout = QVBoxLayout(window)
    layout.addWidget(box := QComboBox(editable=True))
    box.lineEdit().setEchoMode(QLineEdit.EchoMode.Password)
    layout.addWidget(tree := QTreeWidget(columnCount=2, focusPolicy=Qt.FocusPolicy.TabFocus))
    tree.setHeaderLabels(["User", "Password"])
    tree.addTopLevelItem(QTreeWidgetItem(["aoba", "hunter2"]))
    tree.setItemDelegateForColumn(1, Dots(tree))
    layout.addWidget(table := QTableWidget(2, 1, focusPolicy=Qt.FocusPolicy.NoFocus))
    table.setVerticalHeaderLabels(["Town", "Password"])
    for row, text in enumerate(["Kobe", "hunter2"]):
        table.setItem(row, 0, QTableWidgetItem(text))
    layout.addWidget(QLabel("Password:"))
    layout.addWidget(QLineEdit("hunter2"))
    window.show()
app.exec()
