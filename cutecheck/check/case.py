"""A case: a kernel, its operands, and what the manual says of both. Each depth is a function of one."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutecheck.check.mismatch import Naming
from cutecheck.oracle.formats import FORMATS
from cutecheck.results.record import Depth

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Operand:
    """One argument of the kernel. Without `strides`, it is compact with its last axis contiguous."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] = ()
    dynamic: bool = False
    axes: tuple[str, ...] = ()
    coordinates: np.ndarray | None = field(default=None, compare=False)  # of each element, in its matrix

    def __post_init__(self) -> None:
        compact = tuple(math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))
        object.__setattr__(self, "strides", self.strides or compact)

    def thread_words(self, name: str = "") -> str:
        """One thread's row of a [thread, value] operand, as `standalone.wiring` names it."""
        last = self.shape[1] * FORMATS[self.dtype].size // 4 - 1
        return f"{name or self.name}0{f'-{last}' if last else ''}"

    @property
    def naming(self) -> Naming:
        return Naming(self.name, self.axes, self.coordinates)


@dataclass(frozen=True)
class Trial:
    """One launch. An operand that is no input starts as poison; one not expected must not change."""

    name: str
    inputs: Arrays
    expected: Arrays
    bounds: Arrays = field(default_factory=dict)  # where the arithmetic is not known to the bit
    # What each usual fault would give, by its description. It is worked out only after a failure.
    suspects: Callable[[], Iterable[tuple[str, Arrays]]] = tuple
    portable: bool = True  # every GPU must give these very bits


@dataclass(frozen=True)
class Case:
    kernel: Any

    @property
    def id(self) -> str:
        raise NotImplementedError

    @property
    def instruction(self) -> str:
        """Its row in the coverage grid."""
        raise NotImplementedError

    @property
    def needs(self) -> str:
        """The marker of the GPUs that can run it, which is also its target where there is none."""
        return "sm_80"

    @property
    def api(self) -> tuple[str, ...]:
        """The names that it uses and some supported release lacks."""
        return ()

    def operands(self) -> tuple[Operand, ...]:
        return ()

    def expected_layouts(self) -> Arrays:
        """Each of `kernel.layouts()` as a table, with an axis for each mode."""
        return {}

    def cpp_spellings(self) -> dict[str, str]:
        """How C++ writes some of those layouts. Another spelling of the same function is only noted."""
        return {}

    def expected_ptx(self) -> list[str] | set[str]:
        """The watched instructions in order, or as a set where the compiler may arrange the loops."""
        raise NotImplementedError

    def expected_wiring(self) -> list[str]:
        """For a single instruction: the lines of `standalone.wiring`, with `*` where any value will do."""
        raise NotImplementedError

    def trials(self, arithmetic_confirmed: bool = True) -> Iterator[Trial]:
        raise NotImplementedError

    def known_bugs(self, depth: Depth) -> list[tuple[str, str]]:
        """The ledger's entries that it meets, each with a pattern for the symptom."""
        return []

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(list(hashlib.sha256(self.id.encode()).digest()))
