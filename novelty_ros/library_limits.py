"""Limits on the numerical libraries' threads and caches. Set them before importing those."""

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


def limit_kernel_caches() -> None:
    """Keep a long-running program's memory from growing, unless the user has chosen the limits."""
    # torch and oneDNN each keep compiled kernels for 1,024 tensor shapes. A search of what has
    # changed has new shapes almost every time, and those kernels would take hundreds of megabytes.
    os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
