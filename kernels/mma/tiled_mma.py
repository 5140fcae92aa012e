"""How `make_tiled_mma` shares a problem among warps. Needs sm_80.

Each thread writes the coordinates that it was given in A, B and C, and its own accumulators.
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute

from kernels.compat.common import element_type
from kernels.copies.moves import move_values
from kernels.mma.mma_sync import mma_sync_op


def write_coordinates(coordinates: cute.Tensor, mOut: cute.Tensor) -> None:
    for value in range(cute.size(coordinates)):
        mOut[value, 0], mOut[value, 1] = coordinates[value]


@dataclass(frozen=True)
class TiledMma:
    problem: tuple[int, int, int]
    warps: tuple[int, int, int]
    warp_strides: tuple[int, int, int]
    # For each of M, N and K: None, the tile's extent, or the (shape, stride) of a permutation.
    permutation: tuple[Any, Any, Any] | None = None
    inputs: str = "f16"
    accumulator: str = "f16"
    k: int = 16

    def tiled_mma(self) -> cute.TiledMma:
        op = mma_sync_op(self.inputs, self.accumulator, self.k)
        tile = self.permutation and tuple(
            cute.make_layout(mode[0], stride=mode[1]) if isinstance(mode, tuple) else mode
            for mode in self.permutation
        )
        return cute.make_tiled_mma(op, cute.make_layout(self.warps, stride=self.warp_strides), tile)

    def coordinates(self, mma: cute.TiledMma, thread: Any) -> list[cute.Tensor]:
        """The thread's share of A, B and C, as (V, M, K), (V, N, K) and (V, M, N) coordinates."""
        m, n, k = self.problem
        mine = mma.get_slice(thread)
        shares = ((mine.partition_A, (m, k)), (mine.partition_B, (n, k)), (mine.partition_C, (m, n)))
        return [partition(cute.make_identity_tensor(shape)) for partition, shape in shares]

    def layouts(self) -> dict[str, Any]:
        mma = self.tiled_mma()
        threads = [self.coordinates(mma, thread) for thread in range(mma.size)]
        return {
            "warps": mma.thr_layout_vmnk,
            "tiled A": mma.tv_layout_A_tiled,
            "tiled B": mma.tv_layout_B_tiled,
            "tiled C": mma.tv_layout_C_tiled,
            **{name: [thread[operand] for thread in threads] for operand, name in enumerate("ABC")},
            **{name: cute.make_layout(shape) for name, shape in self.shapes(mma).items()},
        }

    def shapes(self, mma: cute.TiledMma) -> dict[str, Any]:
        shapes, (m, n, k) = {}, self.problem
        for name, extents in (("A", (m, k)), ("B", (n, k)), ("C", (m, n))):
            dtype = element_type(self.accumulator if name == "C" else self.inputs)
            whole = cute.make_tensor(
                cute.make_ptr(dtype, 0, cute.AddressSpace.gmem), cute.make_layout(extents)
            )
            share = getattr(mma.get_slice(0), f"partition_{name}")(whole)
            shapes[f"partition shape {name}"] = getattr(mma, f"partition_shape_{name}")(extents)
            shapes[f"fragment shape {name}"] = getattr(mma, f"make_fragment_{name}")(share).shape
        return shapes

    @cute.jit
    def __call__(
        self,
        mA: cute.Tensor,
        mB: cute.Tensor,
        mWhereA: cute.Tensor,
        mWhereB: cute.Tensor,
        mWhereC: cute.Tensor,
        mD: cute.Tensor,
    ) -> None:
        threads = 32 * cute.size(self.warps)
        self.kernel(mA, mB, (mWhereA, mWhereB, mWhereC), mD).launch(grid=(1, 1, 1), block=(threads, 1, 1))

    @cute.kernel
    def kernel(self, mA: cute.Tensor, mB: cute.Tensor, mWhere: tuple, mD: cute.Tensor) -> None:
        thread = cute.arch.thread_idx()[0]
        mma = self.tiled_mma()
        coordinates = self.coordinates(mma, thread)
        for operand in cutlass.range_constexpr(3):
            write_coordinates(coordinates[operand], mWhere[operand][thread, None, None])

        mine = mma.get_slice(thread)
        tCgA, tCgB = mine.partition_A(mA), mine.partition_B(mB)  # (V, M, K), (V, N, K)
        tCrA, tCrB = mma.make_fragment_A(tCgA), mma.make_fragment_B(tCgB)
        tCrC = mma.make_fragment_C(mma.partition_shape_C(self.problem[:2]))  # (V, M, N)
        cute.basic_copy(tCgA, tCrA)
        cute.basic_copy(tCgB, tCrB)
        tCrC.fill(0)
        cute.gemm(mma, tCrC, tCrA, tCrB, tCrC)
        move_values(tCrC, mD[thread, None])
