# /// cutecheck
# title = "TMA's min and max reductions compare Int32 values as unsigned"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "sm_90"
# symptom = "min(5, -3) gives 5, and max(5, -3) gives -3"
# workaround = "keep the values at 0 or above, or reduce a float type"
# ///
"""A TMA reduction brings -3 from shared memory to a tensor that holds 5.

Control: Float16.
Subject: Int32. PTX has min and max for .s32, but the tensor map that the DSL builds says UINT32.
"""

import sys

try:
    import cutlass
    import cutlass.cute as cute
    import torch
    from cutlass.cute.nvgpu import cpasync
    from cutlass.cute.runtime import from_dlpack
except Exception as error:
    print("CANNOT TELL: the DSL or torch can't be imported:", *str(error).split())
    sys.exit(125)

RIGHT, UNSIGNED = {"MIN": {-3}, "MAX": {5}}, {"MIN": {5}, "MAX": {-3}}


@cute.kernel
def reduce_box(tma: cute.CopyAtom, mX: cute.Tensor, dtype: cutlass.Constexpr) -> None:
    sX = cute.make_tensor(cute.arch.alloc_smem(dtype, 32, alignment=128), cute.make_layout((32,)))
    sX[cute.arch.thread_idx()[0]] = dtype(-3)
    if cutlass.const_expr(hasattr(cutlass, "__version__")):
        cute.arch.fence_proxy("async.shared", space="cta")
    else:  # 4.3 takes enums
        cute.arch.fence_proxy(cute.arch.ProxyKind.async_shared, space=cute.arch.SharedSpace.shared_cta)
    cute.arch.sync_threads()  # the box is whole before TMA reads it
    tXsX, tXgX = cpasync.tma_partition(tma, 0, cute.make_layout(1), sX, cute.zipped_divide(mX, (32,)))
    cute.copy(tma, tXsX, tXgX[None, 0])
    cute.arch.cp_async_bulk_commit_group()
    cute.arch.cp_async_bulk_wait_group(0)


@cute.jit
def launch(mX: cute.Tensor, op: cutlass.Constexpr) -> None:
    tma, coordinates = cpasync.make_tiled_tma_atom(op, mX, cute.make_layout((32,)), (32,))
    reduce_box(tma, coordinates, mX.element_type).launch(grid=(1, 1, 1), block=(32, 1, 1))


def reduced(kind: str, dtype: torch.dtype) -> set[float]:
    kinds = cute.ReductionKind if hasattr(cute, "ReductionKind") else cute.ReductionOp
    x = torch.full((32,), 5, dtype=dtype, device="cuda")
    mX = from_dlpack(x, assumed_align=16)
    cute.compile(launch, mX, cpasync.CopyReduceBulkTensorTileS2GOp(kinds[kind]))(mX)
    return set(x.tolist())


def main() -> int:
    if not torch.cuda.is_available() or torch.cuda.get_device_capability() < (9, 0):
        print("CANNOT TELL: it needs a GPU with TMA (compute capability 9.0 or later)")
        return 125
    control = {kind: reduced(kind, torch.float16) for kind in RIGHT}
    if control != RIGHT:
        print(f"CANNOT TELL: the Float16 control gives {control}; right is {RIGHT}")
        return 125
    got = {kind: reduced(kind, torch.int32) for kind in RIGHT}
    status, word = (0, "RIGHT") if got == RIGHT else (1, "BUG") if got == UNSIGNED else (125, "OTHER SYMPTOM")
    print(f"{word}: Int32 5 and -3 give {got}; right is {RIGHT}")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # uncaught, it would exit 1, which means that the bug shows
        print(f"CANNOT TELL: {type(error).__name__}:", *str(error).split())
        sys.exit(125)
