"""A spinner, a tooltip, and a total that is drawn late and that no tree has. Arguments: `MILLISECONDS TOTAL`."""

import sys

from PySide6 import QtCore, QtGui, QtWidgets


class Canvas(QtWidgets.QWidget):
    angle, text = 0, "Ready"

    def timerEvent(self, _):  # noqa: N802
        self.angle = (self.angle + 37) % 360
        self.update(0, 0, 40, 40)

    def paintEvent(self, _):  # noqa: N802
        painter = QtGui.QPainter(self)
        painter.setPen(QtGui.QPen(QtCore.Qt.black, 3))
        painter.drawArc(8, 8, 20, 20, self.angle * 16, 120 * 16)
        painter.drawText(80, 24, self.text)

    def say(self, text):
        self.text = text
        self.update()


def add_up():
    canvas.say("Working")
    QtCore.QTimer.singleShot(
        int(sys.argv[1]), lambda: (canvas.say(f"Total {sys.argv[2]}"), print(flush=True))
    )
    QtWidgets.QToolTip.showText(
        button.mapToGlobal(QtCore.QPoint(200, -20)), "Adds up the rows of every sheet"
    )


app = QtWidgets.QApplication([])
window = QtWidgets.QWidget(windowTitle="Lively")
canvas, button = Canvas(minimumHeight=40), QtWidgets.QPushButton("Add up", clicked=add_up)
canvas.startTimer(50)
layout = QtWidgets.QVBoxLayout(window)
for widget in (canvas, button):
    layout.addWidget(widget)
window.setGeometry(200, 200, 300, 110)
window.show()
app.exec()
