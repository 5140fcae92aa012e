"""Settings of Python and of libc for our own processes, never for those that run a user's tests."""

import atexit
import ctypes
import gc

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def collect_garbage_seldom() -> None:
    """Python would walk through all of the DSL many times at its import, and again at the exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def tune_for_compiling() -> None:
    collect_garbage_seldom()
    # Or each compile gives its heap back to the system, and the next pays a thousand page faults for it.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, 256 * 2**20)
    libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
