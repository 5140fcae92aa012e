"""What the cases of one `mma.sync` and of one WGMMA share: their data, and their reference."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.check.case import Arrays, Case, Operand, Trial
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.packing import Packed, pack
from cutecheck.oracle.arithmetic import exact_product, multiply_accumulate, reference_and_bound
from cutecheck.oracle.cards import HOPPER, arithmetic_of
from cutecheck.oracle.data import FLOAT_KINDS, float_operands, integer_rounds
from cutecheck.oracle.families.family import FP8
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import fragment_map, to_fragments
from cutecheck.oracle.instructions import Mma

UNCONFIRMED = (
    "This GPU's arithmetic is not confirmed to the bit: integers were exact, other data within a bound."
)
PARTLY_CONFIRMED = (
    "This GPU's arithmetic is confirmed to the bit for ordinary values alone: "
    "integers and normal data were exact, other data within a bound."
)


@dataclass(frozen=True)
class SingleMmaCase(Case):
    """Its kernel has the fields `k`, `call`, `separate_d` and `zero_c`, and takes A, B, C and D."""

    @property
    @abstractmethod
    def mma(self) -> Mma: ...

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

    def trials(self, card: Capability) -> Iterator[Trial]:
        where, arithmetic = self.where("C"), arithmetic_of(self.mma, card)
        confirmed = arithmetic.confirmed_kinds if arithmetic else ()
        nearest_card = card if arithmetic else HOPPER
        for name, (a, b, c) in self._data():
            inputs = {**self.packed(a, b), "C": to_fragments(c, where)}
            c = np.zeros_like(c) if self.kernel.zero_c else c
            trial = Trial(name, inputs, {}, suspects=partial(self._suspects, nearest_card, a, b, c))
            if name.startswith("integers"):
                d = FORMATS[self.mma.accumulator].encode(exact_product(a, b) + c)
            elif name not in FLOAT_KINDS:
                d = multiply_accumulate(self.mma, a, b, c)
            elif name in confirmed:
                d, trial = multiply_accumulate(self.mma, a, b, c, card=card), replace(trial, only_on=card)
            else:
                d, bound = reference_and_bound(self.mma, a, b, c)
                note = PARTLY_CONFIRMED if confirmed else UNCONFIRMED
                trial = replace(trial, bounds={"D": to_fragments(bound, where)}, note=note)
            yield replace(trial, expected={"D": to_fragments(d, where)})

    def small_trial(self, reach: int) -> Trial:
        """Integers up to `reach`, which take little room in a script."""
        mma, rng, where = self.mma, self.rng(), self.where("C")

        def drawn(dtype: str, shape: tuple[int, int]) -> np.ndarray:
            digits = np.arange(1, 2 * reach + 1) if dtype[0] == "u" else np.r_[-reach:0, 1 : reach + 1]
            return FORMATS[dtype].encode(rng.choice(digits, shape).astype(np.float64))

        a, b = drawn(mma.a, (mma.m, self.kernel.k)), drawn(mma.b, (self.kernel.k, mma.n))
        c = drawn(mma.accumulator, (mma.m, mma.n))
        d = FORMATS[mma.accumulator].encode(exact_product(a, b) + (0 if self.kernel.zero_c else c))
        inputs = {**self.packed(a, b), "C": to_fragments(c, where)}
        return Trial("small integers", inputs, {"D": to_fragments(d, where)})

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

    def _suspects(
        self, card: Capability, a: np.ndarray, b: np.ndarray, c: np.ndarray
    ) -> Iterator[tuple[str, Arrays]]:
        faults = [(label, x, y, c) for label, x, y in self.misreadings(a, b)]
        for label, *operands in [*faults, ("C was not added", a, b, np.zeros_like(c))]:
            d = multiply_accumulate(self.mma, *operands, card=card)
            yield label, {"D": to_fragments(d, self.where("C"))}


@dataclass(frozen=True)
class SingleMmaValues(ValuesCheck):
    case: SingleMmaCase

    def when_too_large(self, first: Trial, data: str | None) -> Packed:
        for reach in (3, 2, 1) if data is None else ():
            remark = "Its integers are smaller than the test's, for size."
            if (smaller := pack(self.case, [self.case.small_trial(reach)], remark)).fits:
                return smaller
        return super().when_too_large(first, data)
