"""What the cases of one `mma.sync` and of one WGMMA share: their data, and their reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.oracle.arithmetic import exact_product, multiply_accumulate, reference_and_bound
from cutecheck.oracle.data import FLOAT_KINDS, float_operands, integer_rounds
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import fragment_map, to_fragments
from cutecheck.oracle.instructions import FP8, Mma


@dataclass(frozen=True)
class SingleMmaCase(Case):
    """Its kernel has the fields `k`, `call`, `separate_d` and `zero_c`, and takes A, B, C and D."""

    @property
    def mma(self) -> Mma:
        raise NotImplementedError

    @property
    def needs(self) -> str:
        return self.mma.needs

    @property
    def api(self) -> tuple[str, ...]:
        return (f"cutlass.cute.{self.kernel.call}",)

    @property
    def call_suffix(self) -> str:
        flags = [name for name in ("separate_d", "zero_c") if getattr(self.kernel, name)]
        return "".join(f"-{word}" for word in (self.kernel.call, *flags) if word != "gemm")

    def where(self, operand: str) -> np.ndarray:
        return fragment_map(self.mma, operand)

    def fragments(self, name: str, dtype: str) -> Operand:
        where = self.where("C" if name == "D" else name)
        return Operand(name, dtype, where.shape[:2], axes=("thread", "value"), coordinates=where)

    def operands(self) -> tuple[Operand, ...]:
        return (*self.input_operands(), *(self.fragments(name, self.mma.accumulator) for name in "CD"))

    def input_operands(self) -> tuple[Operand, Operand]:
        return self.fragments("A", self.mma.a), self.fragments("B", self.mma.b)

    def packed(self, a: np.ndarray, b: np.ndarray) -> Arrays:
        """A (M x K) and B (K x N), as the kernel takes them."""
        return {"A": to_fragments(a, self.where("A")), "B": to_fragments(b, self.where("B"))}

    def misreadings(self, a: np.ndarray, b: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """The A and B that the instruction would see after each usual fault."""
        for k in range(0, self.kernel.k, self.mma.k):
            partial_a = a.copy()
            partial_a[:, k : k + self.mma.k] = 0
            yield f"K block {k // self.mma.k} (k = {k} to {k + self.mma.k - 1}) is missing", partial_a, b

    def trials(self, arithmetic_confirmed: bool = True) -> Iterator[Trial]:
        where = self.where("C")
        for name, (a, b, c) in self._data():
            inputs = {**self.packed(a, b), "C": to_fragments(c, where)}
            c = np.zeros_like(c) if self.kernel.zero_c else c
            portable, bounds = name not in FLOAT_KINDS, {}
            if name.startswith("integers"):
                d = FORMATS[self.mma.accumulator].encode(exact_product(a, b) + c)
            elif portable or arithmetic_confirmed:
                d = multiply_accumulate(self.mma, a, b, c)
            else:
                d, bound = reference_and_bound(self.mma, a, b, c)
                bounds = {"D": to_fragments(bound, where)}
            suspects = partial(self._suspects, a, b, c)
            yield Trial(name, inputs, {"D": to_fragments(d, where)}, bounds, suspects, portable)

    def _data(self) -> Iterator[tuple[str, list[np.ndarray]]]:
        mma, rng, k = self.mma, self.rng(), self.kernel.k
        types, shapes = (mma.a, mma.b, mma.accumulator), ((mma.m, k), (k, mma.n), (mma.m, mma.n))
        limit = min(FORMATS[mma.accumulator].exact_integers, 2**13 if mma.a in FP8 else 2**24)
        for number, operands in enumerate(integer_rounds(rng, types, shapes, k, limit), start=1):
            yield f"integers-{number}", operands
        if mma.accumulator == "s32":
            near_the_end = (2**31 - rng.integers(1, 2**17, shapes[2])) * rng.choice([-1, 1], shapes[2])
            yield "saturating", [*operands[:2], near_the_end.astype(np.int32)]
        else:
            yield from ((kind, float_operands(rng, kind, types, shapes)) for kind in FLOAT_KINDS)

    def _suspects(self, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Iterator[tuple[str, Arrays]]:
        faults = [(label, x, y, c) for label, x, y in self.misreadings(a, b)]
        for label, *operands in [*faults, ("C was not added", a, b, np.zeros_like(c))]:
            yield label, {"D": to_fragments(multiply_accumulate(self.mma, *operands), self.where("C"))}
