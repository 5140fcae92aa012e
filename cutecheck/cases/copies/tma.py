"""TMA's loads, multicasts, stores and reductions. The last box along every axis overhangs the tensor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.cases.mma.wgmma import ASYNC_PROXY_FENCE, swizzled_tables
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.check.claim import Check, ExpectedBug
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.oracle.data import distinct_bits
from cutecheck.oracle.formats import FORMATS, bits
from cutecheck.oracle.shared_memory import SWIZZLES
from cutecheck.oracle.tma import REDUCTIONS, box_counts, box_images, covered_shape
from kernels.copies.tma_copy import TmaCopy

LOADS = ("load", "multicast")
AS_UNSIGNED = "they were reduced as unsigned integers"
CLUSTER_BARRIER = ["barrier.cluster.arrive", "barrier.cluster.wait"]
MBARRIER_FENCE = "fence.mbarrier_init.release.cluster"


def tma_load_line(rank: int, multicast_mask: str = "") -> str:
    opcode = f"cp.async.bulk.tensor.{rank}d.shared.global.mbarrier::complete_tx::bytes"
    return (
        f"{opcode}.multicast::cluster [] [] [] {multicast_mask}" if multicast_mask else f"{opcode} [] [] []"
    )


def padded_strides(shape: tuple[int, ...], dtype: str) -> tuple[int, ...]:
    """Multiples of 16 bytes, as TMA needs, with a gap after each row, plane and so on."""
    unit, strides = 16 // FORMATS[dtype].size, [1]
    for extent in shape[:0:-1]:
        strides.insert(0, (math.ceil(extent * strides[0] / unit) + 1) * unit)
    return tuple(strides)


@dataclass(frozen=True)
class TmaCase(Case):
    kernel: TmaCopy
    dtype: str

    @property
    def id(self) -> str:
        box = "x".join(map(str, self.kernel.box))
        return f"tma.{self.kernel.kind}.{len(self.kernel.box)}d.{self.dtype}-box{box}-sw{self.kernel.swizzle}"

    @property
    def instruction(self) -> str:
        return f"TMA {'reduce' if self.kernel.kind in REDUCTIONS else self.kernel.kind}"

    @property
    def needs(self) -> str:
        return "sm_90"

    @property
    def api(self) -> tuple[str, ...]:
        return (
            ("cutlass.cute.ReductionKind",) if self.kernel.kind in ("inc", "dec", "and", "or", "xor") else ()
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """A store may overwrite a row's padding up to 16 bytes, so only a load's rows end anywhere."""
        *outer, inner = self.kernel.box
        beyond = 3 if self.kernel.kind in LOADS else 16 // FORMATS[self.dtype].size
        return (*(2 * side - 1 for side in outer), inner + beyond)

    @property
    def peers(self) -> int:
        return 2 if self.kernel.kind == "multicast" else 1

    def operands(self) -> tuple[Operand, ...]:
        images = (self.peers * math.prod(box_counts(self.shape, self.kernel.box)), math.prod(self.kernel.box))
        return (
            Operand("tensor", self.dtype, self.shape, padded_strides(self.shape, self.dtype)),
            Operand("shared", self.dtype, images, axes=("block", "element")),
        )

    def checks(self) -> list[Check]:
        compares_signed = self.dtype == "s32" and self.kernel.kind in ("min", "max")
        unsigned = ExpectedBug("tma_int32_min_max_unsigned", f"^tensor: .*: {AS_UNSIGNED}\n")
        return [
            LayoutCheck(self, self.expected_layouts),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx),
            ValuesCheck(self, self.trials, bugs=[unsigned] if compares_signed else []),
        ]

    def expected_layouts(self) -> Arrays:
        box = self.kernel.box
        return swizzled_tables("box", np.arange(math.prod(box)).reshape(box).T, self.kernel.swizzle)

    def expected_ptx(self, target: str) -> list[str]:
        kind, rank = self.kernel.kind, len(self.kernel.box)
        if kind in LOADS:
            size = math.prod(self.kernel.box) * FORMATS[self.dtype].size
            ready = ["mbarrier.init.b64 [] 1", MBARRIER_FENCE, *CLUSTER_BARRIER]
            arming = f"mbarrier.arrive.expect_tx.b64 r [] {size}"
            load = [tma_load_line(rank, "3" * (kind == "multicast")), "mbarrier.try_wait.parity.b64 r [] 0"]
            return [ASYNC_PROXY_FENCE, *ready, arming, *load, *CLUSTER_BARRIER]
        family, reduction = ("cp", "") if kind == "store" else ("cp.reduce", f".{kind}")
        store = f"{family}.async.bulk.tensor.{rank}d.global.shared{reduction}.bulk_group [] []"
        return [
            ASYNC_PROXY_FENCE,
            "bar.sync 0",
            store,
            "cp.async.bulk.commit_group",
            "cp.async.bulk.wait_group 0",
        ]

    def trials(self, card: Capability) -> Iterator[Trial]:
        kind, covered = self.kernel.kind, covered_shape(self.shape, self.kernel.box)
        if kind in LOADS:
            tensor = distinct_bits(self.rng(), self.dtype, self.shape)
            loaded = self._loaded(tensor, self.kernel.swizzle)
            yield Trial(
                "distinct", {"tensor": tensor}, loaded, suspects=partial(self._other_swizzles, tensor)
            )
            return
        old, new = self._values((2, *covered))
        inside = tuple(map(slice, self.shape))
        inputs = {"shared": box_images(new, self.kernel.box, self.kernel.swizzle)}
        if kind == "store":
            yield Trial("distinct", inputs, {"tensor": new[inside]})
        else:
            reduce, old, new = REDUCTIONS[kind], old[inside], new[inside]
            suspects = [(AS_UNSIGNED, {"tensor": reduce(bits(old), bits(new))})]
            yield Trial(
                "random", {**inputs, "tensor": old}, {"tensor": reduce(old, new)}, suspects=lambda: suspects
            )

    def _values(self, shape: tuple[int, ...]) -> np.ndarray:
        rng, format_ = self.rng(), FORMATS[self.dtype]
        if self.kernel.kind == "store":
            return distinct_bits(rng, self.dtype, shape)
        if format_.is_float:
            return format_.encode(rng.standard_normal(shape))
        # Counters must be small, or they never reach the value at which they wrap.
        return format_.encode(rng.integers(0, 8 if self.kernel.kind in ("inc", "dec") else 2**32, shape))

    def _loaded(self, tensor: np.ndarray, swizzle: int) -> Arrays:
        return {"shared": np.repeat(box_images(tensor, self.kernel.box, swizzle), self.peers, axis=0)}

    def _other_swizzles(self, tensor: np.ndarray) -> Iterator[tuple[str, Arrays]]:
        for width in set(SWIZZLES) - {self.kernel.swizzle}:
            yield f"the swizzle is {width} bytes wide, not {self.kernel.swizzle}", self._loaded(tensor, width)


def tma_case(kind: str, dtype: str, outer: tuple[int, ...], swizzle: int) -> TmaCase:
    row_bytes = swizzle or (48 if outer else 256)
    return TmaCase(TmaCopy(kind, (*outer, row_bytes // FORMATS[dtype].size), swizzle), dtype)


# For ranks 2 to 5. Each has 16 rows: two turns of the widest swizzle. One row has nothing to swizzle.
BOXES = (("f16", (16,)), ("u8", (4, 4)), ("bf16", (2, 2, 4)), ("f32", (2, 2, 2, 2)))
REDUCED_TYPES = {
    "add": ("f32", "f16", "bf16", "u32"),
    **dict.fromkeys(("min", "max"), ("s32", "u32", "f16", "bf16")),
}
TMA_CASES = [
    *(tma_case(kind, "f32", (), 0) for kind in (*LOADS, "store")),
    *(
        tma_case(kind, dtype, outer, width)
        for kind in (*LOADS, "store")
        for dtype, outer in BOXES
        for width in SWIZZLES
    ),
    *(
        tma_case(kind, dtype, BOXES[(i + j) % 4][1], SWIZZLES[i % 4])
        for i, kind in enumerate(REDUCTIONS)
        for j, dtype in enumerate(REDUCED_TYPES.get(kind, ("u32",)))
    ),
    tma_case("add", "f32", (), 0),
]
