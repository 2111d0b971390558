"""Turn a recording into a pytest file.

write      the way in: the whole test, and its files
steps      each step in turn: its notes, its action and its assertions
actions    the call that repeats each step
values     the assertions for what each step changed
*_changes  those of a tree and of its tables; pairing says which control is which
controls   the plainest description that finds a recorded control again
recorded   the recording's shots and trees, as the states that `App` would see
source     calls and comments as Python text
picture    the picture of the screen check, without secrets

Each description and assertion is first tried on the recording, with the code that `App` uses on the live window.
"""
