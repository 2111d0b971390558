"""`App`: operate and check a window from a test that a person writes or edits.

app        the actions, which ../replay/actions.py sends
checks     the assertions, which wait
dialogs    working within one dialog
base       what both share: the engine, the secrets typed so far, and how a failure is told
shown      the texts and rows that a window shows, in its tree or its pixels
screen     comparing the whole window with a kept picture; screen_file has that picture's format
secrets    text from the environment that no message or picture may show
"""
