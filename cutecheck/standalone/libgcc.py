"""The routines that host code calls for a rounding which the CPU has no instruction for."""

import ctypes


def offer_libgcc() -> None:
    """The JIT looks for them in the process, and loads none: the known bug host_rounding_routine_missing."""
    ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
