"""The MMA instructions of sm_80 to sm_90a, from the PTX manual. A new instruction is a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import product

from cutecheck.oracle.formats import FORMATS


@dataclass(frozen=True)
class Row:
    family: str  # "mma", "mma.sp" or "wgmma"
    m: int
    ns: Sequence[int]
    ks: Sequence[int]
    inputs: Sequence[str]  # A and B may be any two of these
    accumulators: Sequence[str]
    needs: str
    in_dsl: bool = True


FP8, INT8 = ("e4m3", "e5m2"), ("s8", "u8")
EVERY_N, INTEGER_N = range(8, 257, 8), (8, 16, 24, *range(32, 257, 16))

TABLE = (
    Row("mma", 16, [8], [8, 16], ["f16"], ["f16", "f32"], "sm_80"),
    Row("mma", 16, [8], [8, 16], ["bf16"], ["f32"], "sm_80"),
    Row("mma", 16, [8], [4, 8], ["tf32"], ["f32"], "sm_80"),
    Row("mma", 16, [8], [16, 32], FP8, ["f16", "f32"], "sm_89"),
    Row("mma", 16, [8], [16, 32], INT8, ["s32"], "sm_80", in_dsl=False),
    Row("mma", 8, [8], [4], ["f64"], ["f64"], "sm_80", in_dsl=False),
    Row("mma", 16, [8], [4, 8, 16], ["f64"], ["f64"], "sm_90", in_dsl=False),
    Row("mma.sp", 16, [8], [16, 32], ["f16"], ["f16", "f32"], "sm_80"),
    Row("mma.sp", 16, [8], [16, 32], ["bf16"], ["f32"], "sm_80"),
    Row("wgmma", 64, EVERY_N, [16], ["f16"], ["f16", "f32"], "sm_90a"),
    Row("wgmma", 64, EVERY_N, [16], ["bf16"], ["f32"], "sm_90a"),
    Row("wgmma", 64, EVERY_N, [8], ["tf32"], ["f32"], "sm_90a", in_dsl=False),
    Row("wgmma", 64, EVERY_N, [32], FP8, ["f16", "f32"], "sm_90a"),
    Row("wgmma", 64, INTEGER_N, [32], INT8, ["s32"], "sm_90a"),
)


@dataclass(frozen=True)
class Mma:
    """D = A x B + C, where A is m x k and B is k x n."""

    family: str
    m: int
    n: int
    k: int
    a: str
    b: str
    accumulator: str
    needs: str
    in_dsl: bool

    @property
    def shape(self) -> str:
        return f"m{self.m}n{self.n}k{self.k}"

    @property
    def types(self) -> str:
        return f"{self.accumulator}.{self.a}.{self.b}"

    @property
    def name(self) -> str:
        return f"{self.family}.{self.shape}.{self.types}"

    @property
    def threads(self) -> int:
        return 128 if self.family == "wgmma" else 32

    @property
    def input_size(self) -> int:
        return FORMATS[self.a].size

    @property
    def opcode(self) -> str:
        if self.family == "wgmma":
            saturation = ".satfinite" if self.accumulator == "s32" else ""  # the DSL has no other form
            return f"wgmma.mma_async.sync.aligned.{self.shape}{saturation}.{self.types}"
        return f"{self.family}.sync.aligned.{self.shape}.row.col.{self.types}.{self.accumulator}"

    def operand_forms(self) -> list[tuple[str, tuple[str, str]]]:
        """Where a WGMMA's A may be, and the major modes of A and B. Only 16-bit shared memory transposes."""
        majors = ("k", "mn") if self.input_size == 2 else ("k",)
        shared = [("smem", (a, b)) for a, b in product(majors, majors)]
        return shared + [("rmem", ("k", b)) for b in majors]


@cache
def every_mma() -> dict[str, Mma]:
    return {mma.name: mma for row in TABLE for mma in _expand(row)}


def instruction(name: str) -> Mma:
    """By its family, its shape, and the types of D, A and B.

    >>> instruction("wgmma.m64n8k32.f32.e4m3.e5m2").needs
    'sm_90a'
    """
    if name not in every_mma():
        nearest = ", ".join(get_close_matches(name, every_mma(), cutoff=0))
        raise ValueError(f"no instruction is named {name!r}; the nearest are {nearest}")
    return every_mma()[name]


def dsl_mmas(family: str) -> list[Mma]:
    """Those of the family that the DSL has an operation for."""
    return [mma for mma in every_mma().values() if mma.family == family and mma.in_dsl]


def _expand(row: Row) -> Iterator[Mma]:
    for a, b, accumulator, k, n in product(row.inputs, row.inputs, row.accumulators, row.ks, row.ns):
        in_dsl = row.in_dsl and (a == b or row.family == "wgmma")  # its warp operations take one input type
        yield Mma(row.family, row.m, n, k, a, b, accumulator, row.needs, in_dsl)
