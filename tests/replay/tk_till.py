"""An app with no tree, and a total with the time beside it. Its words are `restyled`, and `wrong` for the total."""

import sys
import time
import tkinter as tk

root = tk.Tk()
root.title("Till")
root.geometry("400x150+200+200")
root.option_add("*font", ("DejaVu Sans", -20 if "restyled" in sys.argv else -13))
if "restyled" in sys.argv:
    root.tk_setPalette(background="#303030", foreground="#E8E8E8")
total = "1,880" if "wrong" in sys.argv else "1,830"
status = tk.Label(root, text="Ready")
tk.Label(root, text="Basket of the day").pack(anchor="w")
tk.Button(root, text="Add up", command=lambda: status.config(text=f"{total} at {time.strftime('%X')}")).pack(
    anchor="w"
)
status.pack(anchor="w")
root.mainloop()
