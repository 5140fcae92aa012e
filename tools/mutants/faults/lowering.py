"""Faults in which instructions the DSL emits, and in the synchronisation around them."""

from typing import Any

import cutlass.cute as cute
from cutlass.cute.nvgpu import warp

from tools.mutants.planting import Mutant, dropped, wrapped


def _without_transpose(real: Any, atom: Any, source: Any, target: Any) -> None:
    op = warp.LdMatrix8x8x16bOp(False, atom.op.num_matrices)
    real(cute.make_copy_atom(op, atom.value_type), source, target)


def _without_last_block(real: Any, mma: Any, d: Any, a: Any, b: Any, c: Any) -> None:
    for k in range(max(1, cute.size(a, mode=[2]) - 1)):
        real(mma, d, a[None, None, k], b[None, None, k], c)


def _first_block_each_time(real: Any, mma: Any, d: Any, a: Any, b: Any, c: Any) -> None:
    for _ in range(cute.size(a, mode=[2])):
        real(mma, d, a[None, None, 0], b[None, None, 0], c)


def _registers_of_a_swapped(real: Any, mma: Any, d: Any, a: Any, b: Any, c: Any) -> None:
    a[2], a[3], a[4], a[5] = a[4], a[5], a[2], a[3]
    real(mma, d, a, b, c)


def _twice(real: Any, *operands: Any) -> None:
    real(*operands)
    real(*operands)


LOWERING_MUTANTS = [
    Mutant(
        "ldmatrix loses .trans",
        wrapped("copy_atom_call", _without_transpose),
        "copies/test_matrix_copy.py ldmatrix",
        r"lacks ldmatrix\S+\.trans",
    ),
    Mutant(
        "cp.async.cg becomes .ca",
        wrapped("nvgpu.cpasync.CopyG2SOp", lambda real, mode: real(type(mode).ALWAYS)),
        "copies/test_async_copy.py",
        r"lacks cp\.async\.cg",
    ),
    Mutant(
        "every TMA reduction adds",
        wrapped("nvgpu.cpasync.CopyReduceBulkTensorTileS2GOp", lambda real, kind: real(type(kind).ADD)),
        "copies/test_tma.py tma.min",
        r"lacks cp\.reduce\S+\.min",
    ),
    Mutant(
        "a multicast reaches one block",
        wrapped(
            "copy",
            lambda real, *args, **named: real(*args, **named | {"mcast_mask": named["mcast_mask"] - 2}),
        ),
        "copies/test_tma.py tma.multicast",
        r"lacks \S+multicast",
    ),
    Mutant(
        "WGMMA never accumulates",
        wrapped("MmaAtom.set", lambda real, atom, field, _: real(atom, field, False)),
        "wgmma m64n16k",
        r"lacks (\d x )?wgmma\.mma_async",
    ),
    Mutant(
        "gemm leaves out the last K block",
        wrapped("gemm", _without_last_block),
        "pipeline",
        r"lacks wgmma\.mma_async",
    ),
    Mutant(
        "gemm issues its instruction twice",
        wrapped("gemm", _twice),
        "mma_sync/test_mma_sync.py",
        r"has an unasked mma\.sync",
    ),
    Mutant(
        "gemm never moves on from the first K block",
        wrapped("gemm", _first_block_each_time),
        "wgmma ss-k.k-sw128",
        r"wgmma takes \(A\+0 .*; right is wgmma takes \(A\+32 ",
    ),
    Mutant(
        "mma.sync gets two of A's registers swapped",
        wrapped("gemm", _registers_of_a_swapped),
        "mma_sync/test_mma_sync.py m16n8k16.f32.bf16",
        "mma takes A0,A2,A1,A3 ",
    ),
    Mutant("gemm issues nothing", dropped("gemm"), "mma_sync/test_universal.py", r"lacks fma\.rn"),
]

SYNCHRONISATION_MUTANTS = [
    Mutant(
        "no fence before a WGMMA", dropped("nvgpu.warpgroup.fence"), "wgmma m64n16k", r"lacks wgmma\.fence"
    ),
    Mutant(
        "no commit after a WGMMA", dropped("nvgpu.warpgroup.commit_group"), "pipeline", r"lacks wgmma\.commit"
    ),
    Mutant(
        "a WGMMA's wait leaves one group too many in flight",
        wrapped("nvgpu.warpgroup.wait_group", lambda real, pending: real(pending + 1)),
        "gemm",
        r"has an unasked .*wgmma\.wait_group\S+ 2",
    ),
    Mutant(
        "no proxy fence", dropped("arch.fence_proxy"), "copies/test_tma.py tma.store", r"lacks fence\.proxy"
    ),
    Mutant(
        "no block barrier", dropped("arch.sync_threads"), "copies/test_matrix_copy.py", r"lacks bar\.sync"
    ),
    Mutant(
        "no wait for cp.async",
        dropped("arch.cp_async_wait_group"),
        "copies/test_async_copy.py",
        r"lacks cp\.async\.wait_group",
    ),
    Mutant(
        "an mbarrier counts at most a warp",
        wrapped("arch.mbarrier_init", lambda real, barrier, count: real(barrier, min(count, 32))),
        "pipeline",
        r"has an unasked 3 x mbarrier\.init\S+ \[\] 32",
    ),
    Mutant(
        "an mbarrier expects elements, not bytes",
        wrapped("arch.mbarrier_arrive_and_expect_tx", lambda real, barrier, size: real(barrier, size // 2)),
        "pipeline",
        r"lacks 2 x mbarrier\.arrive\.expect_tx",
    ),
    Mutant(
        "an mbarrier's wait ignores the phase",
        wrapped("arch.mbarrier_wait", lambda real, barrier, _: real(barrier, 0)),
        "pipeline",
        r"has an unasked 2 x mbarrier\.try_wait\S+ r \[\] 0",
    ),
]

KINDS = {"lowering": LOWERING_MUTANTS, "synchronisation": SYNCHRONISATION_MUTANTS}
