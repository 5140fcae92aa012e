"""The differences between releases that several subjects meet."""

from typing import Any

import cutlass
import cutlass.cute as cute
import cutlass.utils


def element_type(name: str) -> Any:
    """The DSL's type for a PTX type name, such as `e4m3`."""
    floats = {"e4m3": "Float8E4M3FN", "e5m2": "Float8E5M2", "bf16": "BFloat16", "tf32": "TFloat32"}
    return getattr(cutlass, floats.get(name) or {"f": "Float", "s": "Int", "u": "Uint"}[name[0]] + name[1:])


def major_mode(name: str) -> Any:
    """`k` or `mn`. The enum moved out of `warpgroup` in 4.5."""
    home = cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else cute.nvgpu.warpgroup
    return home.OperandMajorMode[name.upper()]


def cache_mode(name: str) -> Any:
    """`ca` or `cg`. The enum moved out of `cpasync` in 4.5."""
    home = cute.nvgpu if hasattr(cute.nvgpu, "LoadCacheMode") else cute.nvgpu.cpasync
    return home.LoadCacheMode[{"ca": "ALWAYS", "cg": "GLOBAL"}[name]]


def reduction_kind(name: str) -> Any:
    """A TMA reduction, such as `add`. It has had an enum of its own since 4.5."""
    return (cute.ReductionKind if hasattr(cute, "ReductionKind") else cute.ReductionOp)[name.upper()]


def smem_allocator() -> Any:
    """The allocator moved to `cutlass.memory` in 4.8."""
    return getattr(cutlass, "memory", cutlass.utils).SmemAllocator()


def fence_async_proxy() -> None:
    """Let WGMMA and TMA see this thread's writes to shared memory. 4.3 takes enums, not strings."""
    if hasattr(cutlass, "__version__"):
        cute.arch.fence_proxy("async.shared", space="cta")
    else:
        cute.arch.fence_proxy(cute.arch.ProxyKind.async_shared, space=cute.arch.SharedSpace.shared_cta)


def grow_registers(count: int) -> None:
    """setmaxnreg.inc: wait until each thread of the warpgroup can have `count` registers."""
    (getattr(cute.arch, "setmaxregister_increase", None) or cute.arch.warpgroup_reg_alloc)(count)


def shrink_registers(count: int) -> None:
    """setmaxnreg.dec: give back all but `count` registers of each thread of the warpgroup."""
    (getattr(cute.arch, "setmaxregister_decrease", None) or cute.arch.warpgroup_reg_dealloc)(count)
