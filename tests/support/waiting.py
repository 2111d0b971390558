"""Wait for a condition, with a deadline."""

import time

# Long enough for a loaded two-core machine; a passing test never waits it out.
DEADLINE_S = 30


def wait_until(condition, what, timeout_s=DEADLINE_S):
    """Return the condition's first true value, or fail saying `what` never happened."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_s} s for {what}")
        time.sleep(0.01)
    return value
