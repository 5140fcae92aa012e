"""The pipeline, on operands whose batches lie anywhere that TMA allows."""

from dataclasses import dataclass, replace

from cutecheck.cases.gemm.matmul import PipelineCase
from cutecheck.check.case import Operand
from cutecheck.oracle.formats import FORMATS

INTERLEAVED = -1


@dataclass(frozen=True)
class StridedPipelineCase(PipelineCase):
    # For A, B and D: the gap after each batch, in units of 16 bytes, or INTERLEAVED, line by line.
    batch_gaps: tuple[int, int, int] = (0, 0, 0)

    @property
    def id(self) -> str:
        gaps = ".".join("interleaved" if gap == INTERLEAVED else str(gap) for gap in self.batch_gaps)
        return super().id + (f"-gaps{gaps}" if any(self.batch_gaps) else "")

    def _operand(self, name: str, shape: tuple[int, int, int], dtype: str, major: str) -> Operand:
        operand, gap = super()._operand(name, shape, dtype, major), self.batch_gaps["ABD".index(name)]
        batch, *inner = operand.strides
        if not batch:
            return operand
        if gap == INTERLEAVED:
            return replace(operand, strides=(max(inner), *(x if x == 1 else x * shape[0] for x in inner)))
        return replace(operand, strides=(batch + gap * 16 // FORMATS[dtype].size, *inner))
