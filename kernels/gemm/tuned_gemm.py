"""A GEMM at the limit of a Hopper GPU (sm_90a): D[l] = A[l] @ B[l].T, accumulated in f32.

The grid is persistent, and each block has three warpgroups. One is the producer, and gives most of its
registers to the other two, the consumers. This module lays out shared memory and hands out the roles:

    tuned_schedule   which tile comes next
    tuned_ring       the barriers between the roles
    tuned_producer   TMA loads, multicast across the cluster
    tuned_consumer   WGMMA
    tuned_epilogue   stmatrix and TMA stores
"""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import Int32
from cutlass.cute.nvgpu import cpasync

from kernels.compat.common import element_type, grow_registers, shrink_registers, smem_allocator
from kernels.gemm.tuned_consumer import tuned_consume, tuned_product
from kernels.gemm.tuned_epilogue import TUNED_PIECE, TUNED_PIECE_BUFFERS, tuned_store
from kernels.gemm.tuned_producer import tuned_loads, tuned_produce
from kernels.gemm.tuned_ring import TunedRing, tuned_init_ring
from kernels.gemm.tuned_schedule import TunedPlan, tuned_clusters, tuned_plan, tuned_schedule
from kernels.mma.wgmma_parts import swizzled_tile, wgmma_op

TUNED_CONSUMER_WARPS = 8
TUNED_THREADS = 32 * TUNED_CONSUMER_WARPS + 128
TUNED_PRODUCER_REGISTERS = 40
TUNED_STEP_BYTES = 128  # of a row of A or B in one K step: the width of the swizzle
TUNED_SHARED_BYTES = 227 * 1024  # the most that a block may have


@dataclass(frozen=True)
class TunedGemm:
    """A (L, M, K) times B (L, N, K) gives D (L, M, N). Rows are contiguous and 16-byte aligned."""

    dtype: str = "f16"  # of A and B: "f16", "bf16" or "e4m3"
    tile: tuple[int, int] = (128, 256)  # (M, N) of one block's tile
    cluster: tuple[int, int] = (2, 1)  # blocks along (M, N)
    stages: int = 4
    blocks: int = 132  # the most in the grid; rounded down to whole clusters
    equal_waves: bool = True  # use the fewest blocks that need no more turns than `blocks` would
    band: int = 8  # height of the tile order's bands, in clusters
    alternate_k: bool = True  # every other tile walks K backwards
    defer_store: bool = True  # a tile is stored during the next one's main loop
    early_launch: bool = True  # programmatic dependent launch: set up while the previous kernel ends
    evict_stores: bool = False  # D leaves L2 before A and B do
    consumer_registers: int = 232  # 168 forces a spill

    def __post_init__(self) -> None:
        rules = {
            "dtype must be f16, bf16 or e4m3": self.dtype in ("f16", "bf16", "e4m3"),
            "tile must be (128, 128) or (128, 256)": self.tile in ((128, 128), (128, 256)),
            "each side of the cluster must be 1 or 2": all(side in (1, 2) for side in self.cluster),
            "blocks must hold at least one cluster": self.blocks >= self.cluster_size,
            "band must be positive": self.band > 0,
            "a WGMMA group in flight needs at least 2 stages": self.stages >= 2,
            "the stages must fit in shared memory": self.shared_bytes <= TUNED_SHARED_BYTES,
            "consumer_registers must be 168 to 232, in eights": self.consumer_registers in range(168, 233, 8),
        }
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(f"{rule}: {self!r}")

    @property
    def output_dtype(self) -> str:
        return "bf16" if self.dtype == "e4m3" else self.dtype

    @property
    def tile_k(self) -> int:
        return TUNED_STEP_BYTES // (1 if self.dtype == "e4m3" else 2)

    @property
    def cluster_size(self) -> int:
        return self.cluster[0] * self.cluster[1]

    @property
    def stage_bytes(self) -> int:
        return sum(self.tile) * TUNED_STEP_BYTES

    @property
    def shared_bytes(self) -> int:
        buffers = TUNED_CONSUMER_WARPS * TUNED_PIECE_BUFFERS * TUNED_PIECE[0] * TUNED_PIECE[1] * 2
        return self.stages * (self.stage_bytes + 16) + buffers

    def tiled_mma(self) -> cute.TiledMma:
        """Two warpgroups, one above the other, each as wide as the tile."""
        op = wgmma_op((self.dtype, self.dtype, "f32"), self.tile[1], "smem", ("k", "k"))
        return cute.make_tiled_mma(op, (2, 1, 1))

    def shared_layouts(self) -> tuple[cute.ComposedLayout, cute.ComposedLayout, cute.ComposedLayout]:
        """A's and B's (rows, K, stages), and D's (rows, columns, buffers, warps)."""
        return (
            _tuned_swizzled(self.dtype, (self.tile[0], self.tile_k, self.stages)),
            _tuned_swizzled(self.dtype, (self.tile[1], self.tile_k, self.stages)),
            _tuned_swizzled(self.output_dtype, (*TUNED_PIECE, TUNED_PIECE_BUFFERS, TUNED_CONSUMER_WARPS)),
        )

    def layouts(self) -> dict[str, Any]:
        sA, sB, _ = self.shared_layouts()
        return {"C": self.tiled_mma().tv_layout_C_tiled, "sA": sA, "sB": sB}

    @cute.jit
    def __call__(self, mA: cute.Tensor, mB: cute.Tensor, mD: cute.Tensor) -> None:
        mA, mB, mD = _tuned_batch_last(mA), _tuned_batch_last(mB), _tuned_batch_last(mD)
        layout_a, layout_b, layout_d = self.shared_layouts()
        atom_a, tma_a = _tuned_load_atom(mA, layout_a, sharers=self.cluster[1])
        atom_b, tma_b = _tuned_load_atom(mB, layout_b, sharers=self.cluster[0])
        atom_d, tma_d = cpasync.make_tiled_tma_atom(
            cpasync.CopyBulkTensorTileS2GOp(), mD, cute.select(layout_d, mode=[0, 1]), TUNED_PIECE
        )
        patch = (self.tile[0] * self.cluster[0], self.tile[1] * self.cluster[1])
        plan = tuned_plan(mD.shape, Int32(cute.ceil_div(mA.shape[1], self.tile_k)), patch, self.band)
        clusters = tuned_clusters(plan, self.blocks // self.cluster_size, self.equal_waves)
        self.kernel(atom_a, tma_a, atom_b, tma_b, atom_d, tma_d, tuple(plan)).launch(
            grid=(self.cluster_size, clusters, 1),
            cluster=(self.cluster_size, 1, 1),
            block=(TUNED_THREADS, 1, 1),
            min_blocks_per_mp=1,  # without a register limit at entry, ptxas ignores setmaxnreg
            use_pdl=self.early_launch,
        )

    @cute.kernel
    def kernel(
        self,
        atom_a: cute.CopyAtom,
        mA: cute.Tensor,
        atom_b: cute.CopyAtom,
        mB: cute.Tensor,
        atom_d: cute.CopyAtom,
        mD: cute.Tensor,
        plan: tuple,
    ) -> None:
        warp_index = cute.arch.make_warp_uniform(cute.arch.warp_idx())
        sA, sB, sD, ring = self.allocate()
        if warp_index == TUNED_CONSUMER_WARPS:
            cpasync.prefetch_descriptor(atom_a)
            cpasync.prefetch_descriptor(atom_b)
            cpasync.prefetch_descriptor(atom_d)
        if warp_index == 0:
            tuned_init_ring(ring, TUNED_CONSUMER_WARPS)

        # Protects the barriers from any use, by this block or by a peer, before they are initialised.
        cute.arch.cluster_arrive_relaxed()
        schedule = tuned_schedule(TunedPlan(*plan), self.cluster, self.band)
        cute.arch.sync_threads()
        cute.arch.cluster_wait()

        if warp_index < TUNED_CONSUMER_WARPS:
            grow_registers(self.consumer_registers)
            product = tuned_product(self.tiled_mma(), sA, sB, self.tile, warp_index // 4)
            store = tuned_store(atom_d, mD, sD, self.tile, warp_index, self.evict_stores)
            tuned_consume(schedule, ring, product, store, self.defer_store)
        else:
            shrink_registers(TUNED_PRODUCER_REGISTERS)
            if warp_index == TUNED_CONSUMER_WARPS:
                load_a, load_b = tuned_loads(schedule, atom_a, mA, sA, atom_b, mB, sB)
                tuned_produce(
                    schedule, ring, load_a, load_b, self.stage_bytes, self.alternate_k, self.early_launch
                )

    def allocate(self) -> tuple[cute.Tensor, cute.Tensor, cute.Tensor, TunedRing]:
        """The block's shared memory: A's stages, B's stages, D's buffers and the barriers."""
        smem = smem_allocator()
        dtypes = (self.dtype, self.dtype, self.output_dtype)
        # The swizzle works on addresses, and repeats every 1,024 bytes.
        sA, sB, sD = (
            smem.allocate_tensor(element_type(dtype), layout.outer, 1024, swizzle=layout.inner)
            for dtype, layout in zip(dtypes, self.shared_layouts(), strict=True)
        )
        barriers = smem.allocate_array(cutlass.Int64, 2 * self.stages)
        return sA, sB, sD, TunedRing(barriers, barriers + self.stages, self.stages, self.cluster_size)


def _tuned_batch_last(mX: cute.Tensor) -> cute.Tensor:
    return cute.make_tensor(mX.iterator, cute.select(mX.layout, mode=[1, 2, 0]))


def _tuned_swizzled(dtype: str, shape: tuple[int, ...]) -> cute.ComposedLayout:
    return swizzled_tile(dtype, "k", TUNED_STEP_BYTES, shape)


def _tuned_load_atom(
    mX: cute.Tensor, staged: cute.ComposedLayout, sharers: int
) -> tuple[cute.CopyAtom, cute.Tensor]:
    """The TMA load of an operand whose tiles `sharers` blocks need, and the coordinates that it takes."""
    op = cpasync.CopyBulkTensorTileG2SMulticastOp() if sharers > 1 else cpasync.CopyBulkTensorTileG2SOp()
    stage = cute.select(staged, mode=[0, 1])
    tile = (cute.size(stage, mode=[0]), cute.size(stage, mode=[1]))
    atom, coordinates = cpasync.make_tiled_tma_atom(op, mX, stage, tile, num_multicast=sharers)
    return atom, coordinates
