"""The `launch_app` and `assert_screen` fixtures, and recordings as tests. pytest loads `hooks.py`."""
