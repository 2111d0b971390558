"""A Qt window of one colour: `native_swatch.py TITLE W H RRGGBB`. It takes the orders of `swatch.py`, and `title X`.

It writes the input that it gets to stderr, a line of JSON each.
"""

import json
import sys

from PySide6 import QtCore, QtGui, QtWidgets


class Swatch(QtWidgets.QWidget):
    colour = int(sys.argv[4], 16)

    def paintEvent(self, _):  # noqa: N802
        QtGui.QPainter(self).fillRect(self.rect(), QtGui.QColor(self.colour))

    def event(self, event):
        line = {"event": event.type().name}
        if isinstance(event, QtGui.QKeyEvent) and event.type() == QtCore.QEvent.Type.KeyPress:
            line |= {"key": QtCore.Qt.Key(event.key()).name.removeprefix("Key_"), "text": event.text()}
        elif isinstance(event, QtGui.QMouseEvent):
            line |= {"button": event.button().name, "at": event.position().toPoint().toTuple()}
        elif isinstance(event, QtGui.QWheelEvent):
            line |= {"by": event.angleDelta().toTuple()}
        else:
            return super().event(event)
        held = [each.name.removesuffix("Modifier") for each in event.modifiers() if each.value]
        print(json.dumps(line | {"held": sorted(held)}), file=sys.stderr, flush=True)
        return True

    def take_order(self):
        if not (order := sys.stdin.readline().strip()):
            app.exit()
        elif order.startswith("title "):
            self.setWindowTitle(order.removeprefix("title "))
        else:
            self.colour = int(order, 16)
            self.repaint()
        print("done", flush=True)


app = QtWidgets.QApplication(["swatch"])
swatch = Swatch(windowTitle=sys.argv[1])
swatch.resize(int(sys.argv[2]), int(sys.argv[3]))
swatch.show()
orders = QtCore.QSocketNotifier(0, QtCore.QSocketNotifier.Type.Read, activated=swatch.take_order)
print(0, flush=True)
app.exec()
