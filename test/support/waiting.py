"""Wait for an event with no ROS. The limit only ends a test that would otherwise hang."""

import time

TIMEOUT_S = 180


def until(happened, what="it to happen"):
    """Return the first true value of `happened`."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := happened()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result
