"""The four steps by which a tiled MMA partitions a row-major C, done one at a time. It has only layouts."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute

from kernels.mma.mma_sync import mma_sync_op


@dataclass(frozen=True)
class PartitionSteps:
    def layouts(self) -> dict[str, Any]:
        mma = cute.make_tiled_mma(mma_sync_op("f16", "f16", 16), (2, 2, 1))
        by_tile = cute.logical_divide(cute.make_layout((32, 16), stride=(16, 1)), (32, 16))
        by_atom = cute.zipped_divide(by_tile, (16, 8))
        by_thread = cute.composition(by_atom, (mma.tv_layout_C, None))
        return {
            "1 divide by tile": by_tile,
            "2 divide by atom": by_atom,
            "3 compose atom TV": by_thread,
            "4 divide by warps": cute.zipped_divide(by_thread, (None, (2, 2))),
            "thread 0": self.first_share(mma, 32, 16),
            "thread 0 of 64x32": self.first_share(mma, 64, 32),
        }

    def first_share(self, mma: cute.TiledMma, rows: int, columns: int) -> cute.Layout:
        start = cute.make_ptr(cutlass.Float16, 0, cute.AddressSpace.gmem)
        matrix = cute.make_tensor(start, cute.make_layout((rows, columns), stride=(columns, 1)))
        return mma.get_slice(0).partition_C(matrix).layout
