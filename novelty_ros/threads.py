"""How many threads the numerical libraries get. Set these before importing the libraries."""

import os


def leave_the_cores_to_torch() -> None:
    """Give NumPy one thread, unless the user has chosen. Its idle threads spin, and stall torch."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def share_the_processor() -> None:
    """Set the thread counts of a program that must keep up with a camera, unless the user has."""
    # A thread pool waits for its slowest thread at every step. With a thread on each core, any
    # other process stalls it, and a pass takes seconds. So the networks get half the cores.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(len(os.sched_getaffinity(0)) // 2, 1)))
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    leave_the_cores_to_torch()
