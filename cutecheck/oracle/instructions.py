"""Every MMA instruction of the families' tables, by name."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from itertools import product

from cutecheck.oracle.families import FAMILIES
from cutecheck.oracle.families.family import Family, Row
from cutecheck.oracle.formats import FORMATS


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
        return FAMILIES[self.family].threads

    @property
    def input_bits(self) -> int:
        return FORMATS[self.a].bits

    @property
    def opcode(self) -> str:
        return FAMILIES[self.family].opcode(self)


@cache
def every_mma() -> dict[str, Mma]:
    return {
        mma.name: mma for family in FAMILIES.values() for row in family.table for mma in _expand(family, row)
    }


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


def _expand(family: Family, row: Row) -> Iterator[Mma]:
    for a, b, accumulator, k, n in product(row.inputs, row.inputs, row.accumulators, row.ks, row.ns):
        in_dsl = row.in_dsl and (a == b or family.dsl_mixes_inputs)
        yield Mma(family.name, row.m, n, k, a, b, accumulator, row.needs, in_dsl)
