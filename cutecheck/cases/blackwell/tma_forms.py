"""Blackwell's forms of TMA."""

from dataclasses import dataclass

from cutecheck.check.case import Case, Operand
from cutecheck.check.claim import Check
from cutecheck.check.kinds.ptx import PtxCheck
from kernels.blackwell.tma_forms import TMA_BOX, TmaForm


@dataclass(frozen=True)
class TmaFormCase(Case):
    kernel: TmaForm

    instruction = "TMA, Blackwell's forms"
    needs = "sm_100a"

    @property
    def id(self) -> str:
        return f"{self.kernel.name}-cta{self.kernel.ctas}"

    @property
    def api(self) -> tuple[str, ...]:
        return (f"cutlass.cute.nvgpu.cpasync.copy.{self.kernel.name}",)

    def operands(self) -> tuple[Operand, ...]:
        return Operand("X", "f32", (32, 64)), Operand("rows", "s32", (32,))

    def checks(self) -> list[Check]:
        return [PtxCheck(self, r"cp\.", self.expected_ptx)]

    def expected_ptx(self, target: str) -> list[str] | set[str]:
        name, start = self.kernel.name, "cp.async.bulk.tensor.2d"
        count = TMA_BOX[0] // 4 if "4" in name else 1
        if "S2G" in name:
            return [f"{start}.global.shared::scatter4.bulk_group [] []"] * count
        multicast, group = "Multicast" in name, ".cta_group::2" * (self.kernel.ctas == 2)
        opcode = f"{start}.shared.global{'::gather4' * ('4' in name)}.mbarrier::complete_tx::bytes"
        line = f"{opcode}{'.multicast::cluster' * multicast}{group} [] [] []{' 5' * multicast}"
        return {line} if multicast else [line] * count  # the peers may share out rows or columns


TMA_FORM_CASES = [
    TmaFormCase(TmaForm(f"CopyBulkTensor{form}Op", ctas))
    for form in ("TileG2S", "TileG2SMulticast", "2DGather4G2S", "2DGather4G2SMulticast", "2DScatter4S2G")
    for ctas in ([1] if "S2G" in form else [1, 2])
]
