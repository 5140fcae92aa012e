"""The special registers. No two extents of a launch are alike, so a wrong axis shows."""

import operator
from collections.abc import Callable
from typing import Any

from cutecheck.cases.intrinsics.draws import by_warp, one_of
from cutecheck.cases.intrinsics.row import Row, Table, lanewise
from cutecheck.oracle.intrinsics.threads import WARP, Launch, Thread

BLOCK = (8, 4, 2)
LINEAR = "mad.lo.u32 t, %tid.z, %ntid.y, %tid.y; mad.lo.u32 t, t, %ntid.x, %tid.x"
UNIFORM = "shfl.sync.idx.b32 x0, {}, 0, 31, -1"


def _triple(function: str, register: str, needs: str = "sm_80") -> Row:
    names = [f"%{register}.{axis}" for axis in "xyz"]
    ptx = "; ".join(f"mov.u32 x{index}, {name}" for index, name in enumerate(names))
    return Row(f"arch.{function}()", "-> s32 s32 s32", ptx, lambda t: [*map(t.register, names)], needs=needs)


def _single(function: str, register: str, right: Any = None, dtype: str = "s32", needs: str = "sm_80") -> Row:
    """Without `right`, the launch says what it holds."""

    def reference(thread: Thread) -> Any:
        return thread.register(f"%{register}") if right is None else right

    return Row(
        f"arch.{function}()", f"-> {dtype}", f"mov.b{dtype[1:]} x0, %{register}", reference, needs=needs
    )


def _lane_mask(name: str) -> Row:
    holds: Callable[[int, int], bool] = getattr(operator, name)
    return Row(
        f"arch.lanemask_{name}()",
        "-> u32",
        f"mov.u32 x0, %lanemask_{name}",
        lambda thread: sum(holds(lane, thread.lane) << lane for lane in range(WARP)),
    )


INDICES = Table(
    "indices",
    [
        _triple("thread_idx", "tid"),
        _triple("block_dim", "ntid"),
        _triple("block_idx", "ctaid"),
        _triple("grid_dim", "nctaid"),
        _single("lane_idx", "laneid"),
        Row("arch.linear_thread_idx()", "-> s32", f"{LINEAR}; mov.u32 x0, t", lambda t: t.index % 64),
        Row(
            "arch.warp_idx()",
            "-> s32",
            f"{LINEAR}; shr.u32 t, t, 5; {UNIFORM.format('t')}",
            lambda t: t.index % 64 // WARP,
            formerly=("4.6", f"{LINEAR}; shr.u32 x0, t, 5"),
        ),
        Row(
            "arch.make_warp_uniform(a)",
            "s32 -> s32",
            UNIFORM.format("a"),
            lanewise(lambda a: a),
            [by_warp(one_of(-7), one_of(2**31 - 1), one_of(3))],
        ),
        *map(_lane_mask, ("lt", "le", "eq", "ge", "gt")),
        Row("arch.warpsize()", "-> s32", "mov.u32 x0, 32", lambda _: WARP),
        Row("cutlass.Int32(arch.WARP_SIZE)", "-> s32", "mov.u32 x0, 32", lambda _: WARP),
        Row("cutlass.Uint32(arch.FULL_MASK)", "-> u32", "mov.u32 x0, -1", lambda _: 2**WARP - 1),
        _single("dynamic_smem_size", "dynamic_smem_size", 0),
        _single("get_dyn_smem_size", "dynamic_smem_size", 0),
        # These have no one right value.
        _single("physical_warp_id", "warpid", (0, 63)),
        _single("nwarpid", "nwarpid", (32, 64)),
        _single("smid", "smid", (0, 1023)),
        _single("nsmid", "nsmid", (1, 1024)),
        _single("total_smem_size", "total_smem_size", (0, 2**18)),
        _single("clock64", "clock64", (1, 2**63), "s64"),
        _single("globaltimer", "globaltimer", (1, 2**63), "s64"),
        Row("arch.clock()", "-> s32", "mov.u32 x0, %clock", None),
        Row("arch.globaltimer_lo()", "-> s32", "mov.u32 x0, %globaltimer_lo", None),
        Row("arch.gridid()", "-> s32", "mov.u32 x0, %gridid", None),
    ],
    Launch((2, 3, 5), BLOCK),
)
CLUSTER_INDICES = Table(
    "cluster_indices",
    [
        _triple("cluster_idx", "clusterid", "sm_90"),
        _triple("cluster_dim", "nclusterid", "sm_90"),
        _triple("block_in_cluster_idx", "cluster_ctaid", "sm_90"),
        _triple("block_in_cluster_dim", "cluster_nctaid", "sm_90"),
        _single("block_idx_in_cluster", "cluster_ctarank", needs="sm_90"),
        _single("cluster_size", "cluster_nctarank", needs="sm_90"),
        _single("aggr_smem_size", "aggr_smem_size", (0, 2**18), needs="sm_90"),
    ],
    Launch((6, 4, 2), BLOCK, (2, 4, 1)),
)
