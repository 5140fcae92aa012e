"""What the tuned GEMM needs that differs between DSL releases."""

import cutlass.cute as cute


def grow_registers(count: int) -> None:
    """setmaxnreg.inc: wait until each thread of the warpgroup can have `count` registers."""
    (getattr(cute.arch, "setmaxregister_increase", None) or cute.arch.warpgroup_reg_alloc)(count)


def shrink_registers(count: int) -> None:
    """setmaxnreg.dec: give back all but `count` registers of each thread of the warpgroup."""
    (getattr(cute.arch, "setmaxregister_decrease", None) or cute.arch.warpgroup_reg_dealloc)(count)
