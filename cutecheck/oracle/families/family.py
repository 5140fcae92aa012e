"""What is said of one family of instructions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from cutecheck.oracle.instructions import Mma

FP8, INT8 = ("e4m3", "e5m2"), ("s8", "u8")

# From arrays of threads and of values, and the bits of an input, to each value's row and column.
FragmentFormula = Callable[[np.ndarray, np.ndarray, int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Row:
    m: int
    ns: Sequence[int]
    ks: Sequence[int]
    inputs: Sequence[str]  # A and B may be any two of these
    accumulators: Sequence[str]
    needs: str  # the target that first has them, which may be a family such as sm_100f
    in_dsl: bool = True


@dataclass(frozen=True)
class Family:
    name: str
    table: Sequence[Row]
    threads: int  # that issue one instruction together
    opcode: Callable[["Mma"], str]
    fragments: Mapping[str, FragmentFormula]  # of the operands that may be in registers
    watched: str  # a pattern for its opcodes in the PTX, with those that go with them
    dsl_mixes_inputs: bool = False  # the DSL's operations take a type for A and another for B
    saturates: bool = False  # the DSL emits its integer forms with .satfinite
