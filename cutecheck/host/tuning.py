"""Settings of Python and of libc for a process that compiles kernel after kernel."""

import ctypes
import gc

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_for_compiling() -> None:
    # The usual threshold has Python walk through all of torch and the DSL many times as they are imported.
    gc.set_threshold(50_000)
    # Or each compile gives its heap back to the system, and the next pays a thousand page faults for it.
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, 256 * 2**20)
    libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
