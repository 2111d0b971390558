"""A window with no tree, whose Save button shows the order number and the total that it is given."""

import sys
import tkinter

root = tkinter.Tk()
root.title("Receipt")
root.geometry("360x120+200+200")
label = tkinter.Label(root, text="Ready")
label.place(x=20, y=10)
button = tkinter.Button(
    root, text="Save", command=lambda: label.config(text="Order {} total {}".format(*sys.argv[1:]))
)
button.place(x=20, y=60, width=260, height=40)
root.mainloop()
