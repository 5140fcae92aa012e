"""Every WGMMA that the DSL has an operation for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any
from zlib import crc32

import numpy as np

from cutecheck.cases.mma.mma_sync import NEVER_WRITTEN
from cutecheck.cases.mma.single_mma import SingleMmaCase, SingleMmaValues
from cutecheck.cases.selecting import pairwise_sample
from cutecheck.cases.watching import TENSOR_CORE_PTX
from cutecheck.check.case import Arrays, Operand
from cutecheck.check.claim import Check, ExpectedBug
from cutecheck.check.kinds.layouts import LayoutCheck
from cutecheck.check.kinds.ptx import PtxCheck, WiringCheck
from cutecheck.oracle.families.warpgroup import operand_forms
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import column_major, fragment_map, to_fragments
from cutecheck.oracle.instructions import Mma, dsl_mmas, every_mma
from cutecheck.oracle.shared_memory import (
    SWIZZLES,
    descriptor_steps,
    from_image,
    swizzled,
    tile_offsets,
    to_image,
)
from kernels.mma.wgmma import Wgmma

NEVER_READ = r"^the PTX lacks (wgmma[^;\n]+), and has an unasked \1 \(its result is never read\)\n"
ASYNC_PROXY_FENCE = "fence.proxy.async.shared"
WGMMA_FENCE, WGMMA_COMMIT, WGMMA_WAIT = (
    f"wgmma.{x}.sync.aligned" for x in ("fence", "commit_group", "wait_group")
)


def wgmma_line(mma: Mma, a_from: str, majors: tuple[str, ...], accumulate: bool = True) -> str:
    registers = mma.n * FORMATS[mma.accumulator].size // 8
    operands = [f"{{{registers}}}", "r" if a_from == "smem" else "{4}", "r", str(int(accumulate))]
    if mma.accumulator != "s32":
        operands += ["1", "1"]  # neither A nor B is negated
    if mma.input_bits == 16:
        operands += [str(int(major == "mn")) for major in majors[a_from == "rmem" :]]
    return " ".join([mma.opcode, *operands])


def wgmma_lines(mma: Mma, count: int, a_from: str, majors: tuple[str, ...]) -> list[str]:
    """That many accumulating instructions, in their fence, commit and wait."""
    return [WGMMA_FENCE, *[wgmma_line(mma, a_from, majors)] * count, WGMMA_COMMIT, f"{WGMMA_WAIT} 0"]


def swizzled_tables(name: str, offsets: np.ndarray, width: int) -> Arrays:
    return {name: offsets, f"{name} swizzle": swizzled(np.arange(0, 2048, 16), width)}


@dataclass(frozen=True)
class WgmmaCase(SingleMmaCase):
    kernel: Wgmma

    @cached_property
    def mma(self) -> Mma:
        a, b, accumulator = self.kernel.types
        return every_mma()[f"wgmma.m64n{self.kernel.n}k{32 // FORMATS[a].size}.{accumulator}.{a}.{b}"]

    @cached_property
    def id(self) -> str:
        form = f"{self.kernel.a_from[0]}s-{'.'.join(self.kernel.majors)}"
        return f"{self.mma.name}-{form}-sw{self.kernel.swizzle}{self.call_suffix}"

    @property
    def instruction(self) -> str:
        return f"wgmma {self.mma.types}"

    @property
    def shared(self) -> str:
        """The operands that are in shared memory."""
        return "AB" if self.kernel.a_from == "smem" else "B"

    def where(self, operand: str) -> np.ndarray:
        where = fragment_map(self.mma, operand)
        blocks = range(0, self.kernel.k, self.mma.k) if operand == "A" else [0]
        return np.concatenate([where + np.array([0, k]) for k in blocks], axis=1)

    def offsets(self, operand: str, swizzle: int) -> np.ndarray:
        rows, major = (64, self.kernel.majors[0]) if operand == "A" else (self.mma.n, self.kernel.majors[1])
        return tile_offsets(rows, self.kernel.k, FORMATS[self.mma.a].size, major, swizzle)

    def input_operands(self) -> tuple[Operand, Operand]:
        a = (
            Operand("A", self.mma.a, (64 * self.kernel.k,))
            if "A" in self.shared
            else self.fragments("A", self.mma.a)
        )
        return a, Operand("B", self.mma.b, (self.mma.n * self.kernel.k,))

    def packed(self, a: np.ndarray, b: np.ndarray) -> Arrays:
        image_a = self._image("A", a) if "A" in self.shared else to_fragments(a, self.where("A"))
        return {"A": image_a, "B": self._image("B", b.T)}

    def misreadings(self, a: np.ndarray, b: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        yield from super().misreadings(a, b)
        images = {"A": self._image("A", a), "B": self._image("B", b.T)}
        # A wrong swizzle may bring its own order of the elements, or keep the right one.
        for width, own_order in product(set(SWIZZLES) - {self.kernel.swizzle}, (False, True)):
            order = width if own_order else self.kernel.swizzle
            x, y = (from_image(image, self.offsets(name, order), width) for name, image in images.items())
            for names in dict.fromkeys([*self.shared, self.shared]):
                label = (
                    f"{' and '.join(names)}: read with a swizzle of {width} bytes, not {self.kernel.swizzle}"
                )
                yield label, x if "A" in names else a, y.T if "B" in names else b

    def checks(self) -> list[Check]:
        return [
            LayoutCheck(self, self.expected_layouts, self.cpp_spellings),
            PtxCheck(self, TENSOR_CORE_PTX, self.expected_ptx, bugs=self._bugs(NEVER_READ)),
            WiringCheck(self, self.expected_wiring, bugs=self._bugs(NEVER_READ)),
            SingleMmaValues(self, self.trials, bugs=self._bugs(NEVER_WRITTEN)),
        ]

    def expected_layouts(self) -> Arrays:
        tables = {
            name: column_major(fragment_map(self.mma, name), 64) for name in "AC" if name not in self.shared
        }
        for name in self.shared:
            offsets = self.offsets(name, self.kernel.swizzle) // FORMATS[self.mma.a].size
            tables |= swizzled_tables(f"s{name}", offsets, self.kernel.swizzle)
            tables |= {f"{name} threads": np.zeros(128, int)}
            tables |= {f"{name} values": np.arange(len(offsets) * self.mma.k).reshape(self.mma.k, -1).T}
        return tables

    def cpp_spellings(self) -> dict[str, str]:
        """Once for each N, as every variant has the same C."""
        plainest = self.id.startswith(f"wgmma.{self.mma.shape}.f32.f16.f16-ss-k.k")
        return {"C": f"((4,8,4),(2,2,{self.mma.n // 8})):((128,1,16),(64,8,512))"} if plainest else {}

    def expected_ptx(self, target: str) -> list[str]:
        count = self.kernel.k // self.mma.k
        return [
            ASYNC_PROXY_FENCE,
            "bar.sync 0",
            *wgmma_lines(self.mma, count, self.kernel.a_from, self.kernel.majors),
        ]

    def expected_wiring(self) -> list[str]:
        lines, sums = [], self.operands()[2].thread_words
        for block in range(self.kernel.k // self.mma.k):
            a = self._descriptor("A", block) if "A" in self.shared else f"A{4 * block}-{4 * block + 3}"
            lines.append(
                f"wgmma takes {a} {self._descriptor('B', block)} {sums(f'out{block}.' if block else 'C')}"
            )
        return [*lines, f"D gets {sums(f'out{len(lines)}.')}"]

    def _bugs(self, symptom_of_a_lost_d: str) -> list[ExpectedBug]:
        if self.kernel.separate_d:
            return [ExpectedBug("wgmma_separate_d_lost", symptom_of_a_lost_d)]
        return [ExpectedBug("wgmma_n8_gemm_refused", "invalid layout of A/B/D")] if self.kernel.n == 8 else []

    def _descriptor(self, operand: str, block: int) -> str:
        width, major = self.kernel.swizzle, self.kernel.majors[operand == "B"]
        offsets = self.offsets(operand, width)[:, block * self.mma.k :]
        leading, stride = descriptor_steps(offsets, FORMATS[self.mma.a].size, major, width)
        return f"({operand}+{offsets[0, 0]} lbo={leading or '*'} sbo={stride or '*'} base=0 sw={width})"

    def _image(self, operand: str, values: np.ndarray) -> np.ndarray:
        return to_image(values, self.offsets(operand, self.kernel.swizzle), self.kernel.swizzle)


def wgmma_case(mma: Mma, a_from: str, majors: tuple[str, str]) -> WgmmaCase:
    """The variants share the swizzles out. A tile is one swizzle deep, so its K may take four steps."""
    fitting = [width for width in SWIZZLES if majors[1] == "k" or 2 * mma.n % (width or 16) == 0]
    width = fitting[crc32(f"{mma.name} {a_from} {majors}".encode()) // 7 % len(fitting)]
    k = mma.k * max(1, width // 32)
    return WgmmaCase(Wgmma((mma.a, mma.b, mma.accumulator), mma.n, k, a_from, majors, width))


def wgmma_options(case: WgmmaCase) -> tuple[Any, ...]:
    return (*case.kernel.types, case.kernel.n, case.kernel.a_from, *case.kernel.majors)


WGMMA_CASES = [wgmma_case(mma, *form) for mma in dsl_mmas("wgmma") for form in operand_forms(mma)]
WGMMA_SAMPLE = pairwise_sample(WGMMA_CASES, wgmma_options)
