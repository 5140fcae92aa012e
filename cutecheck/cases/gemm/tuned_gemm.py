"""The tuned GEMM, as a case like any other."""

from dataclasses import dataclass

from cutecheck.cases.copies.tma import MBARRIER_FENCE, tma_load_line
from cutecheck.cases.gemm.matmul import RELEASE, WAIT, MatmulCase, ring_tables, stacked_accumulators
from cutecheck.cases.gemm.products import ProductValues
from cutecheck.cases.mma.wgmma import ASYNC_PROXY_FENCE, WGMMA_COMMIT, WGMMA_FENCE, WGMMA_WAIT, wgmma_line
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays
from cutecheck.check.claim import Check
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.oracle.instructions import Mma, every_mma
from kernels.gemm.tuned_gemm import TunedGemm

WARP_BARRIER = "bar.warp.sync -1"
STORE_OF_A_PIECE = [
    "cp.async.bulk.wait_group.read 1",
    WARP_BARRIER,
    *["stmatrix.sync.aligned.m8n8.x4.b16 [] {4}"] * 4,
    ASYNC_PROXY_FENCE,
    WARP_BARRIER,
    "cp.async.bulk.tensor.3d.global.shared.bulk_group [] []",
    "cp.async.bulk.commit_group",
]


@dataclass(frozen=True)
class TunedGemmCase(MatmulCase):
    kernel: TunedGemm

    @property
    def mma(self) -> Mma:
        dtype = self.kernel.dtype
        return every_mma()[f"wgmma.m64n{self.kernel.tile[1]}k{self.k_step // 4}.f32.{dtype}.{dtype}"]

    @property
    def id(self) -> str:
        kernel = self.kernel
        form = f"cluster{kernel.cluster[0]}x{kernel.cluster[1]}-{kernel.stages}stages-{kernel.blocks}blocks"
        return f"{self.mma.name}-{form}{self.problem_suffix}"

    @property
    def instruction(self) -> str:
        return "tuned GEMM"

    @property
    def output_type(self) -> str:
        return self.kernel.output_dtype

    @property
    def k_step(self) -> int:
        return self.kernel.tile_k

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            ProductValues(self, self.trials),
        ]

    def expected_layouts(self) -> Arrays:
        tables = {"C": stacked_accumulators(self.mma, self.kernel.tile[0])}
        for name, rows in zip(("sA", "sB"), self.kernel.tile, strict=True):
            tables |= ring_tables(name, self.mma, (rows, self.k_step, self.kernel.stages), "k", 128)
        return tables

    def expected_ptx(self, target: str) -> list[str]:
        kernel = self.kernel
        barriers = [
            "mbarrier.init.b64 [] 1",
            f"mbarrier.init.b64 [] {8 * kernel.cluster_size}",
        ] * kernel.stages
        meeting = [MBARRIER_FENCE, "barrier.cluster.arrive.relaxed", "bar.sync 0", "barrier.cluster.wait"]
        consumers = ["setmaxnreg.inc.sync.aligned.u32 232", *self._consumer_lines()]
        return [
            *barriers,
            *meeting,
            *consumers,
            "setmaxnreg.dec.sync.aligned.u32 40",
            *self._producer_lines(),
        ]

    def _consumer_lines(self) -> list[str]:
        first, other = (wgmma_line(self.mma, "smem", self.majors, accumulate) for accumulate in (False, True))
        first_step = [WAIT, WGMMA_FENCE, first, *[other] * 3, WGMMA_COMMIT]
        step = [WAIT, WGMMA_FENCE, *[other] * 4, WGMMA_COMMIT, f"{WGMMA_WAIT} 1", RELEASE]
        pieces = self.kernel.tile[1] // 64
        tile = [*first_step, *[*step, *STORE_OF_A_PIECE] * pieces, *step, f"{WGMMA_WAIT} 0", RELEASE]
        return [*tile, *STORE_OF_A_PIECE * pieces, "cp.async.bulk.wait_group.read 0"]

    def _producer_lines(self) -> list[str]:
        """A's tile goes to a row of the cluster and B's to a column. In a square, blocks' masks differ."""
        kernel = self.kernel
        mask = "r" if kernel.cluster_size == 4 else "3"
        loads = [tma_load_line(3, mask if sharers > 1 else "") for sharers in kernel.cluster[::-1]]
        last_waits = [WAIT] if kernel.cluster_size > 1 else []
        return [WAIT, f"mbarrier.arrive.expect_tx.b64 r [] {kernel.stage_bytes}", *loads, *last_waits]
