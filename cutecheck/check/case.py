"""A case: a kernel, its operands, and the claims that the manual makes about both."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cutecheck.base.targets import Capability
from cutecheck.check.mismatch import Naming
from cutecheck.oracle.formats import FORMATS

if TYPE_CHECKING:
    from cutecheck.check.claim import Check

Arrays = dict[str, np.ndarray]
Kind = TypeVar("Kind", bound="Check")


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
        last = self.shape[1] * FORMATS[self.dtype].bits // 32 - 1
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
    only_on: Capability | None = None  # the one kind of card that must give these very bits, if not all must
    note: str = ""  # what the summary should say of it


@dataclass(frozen=True)
class Case(ABC):
    """The test's id, the data's seed, the cache's key and the exported script come from it alone."""

    kernel: Any

    @property
    @abstractmethod
    def id(self) -> str: ...

    @property
    @abstractmethod
    def instruction(self) -> str:
        """Its row in the coverage table."""

    @abstractmethod
    def checks(self) -> Sequence["Check"]:
        """Collection calls this for every case, so a check works out what it expects only when tried."""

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

    def check(self, kind: type[Kind]) -> Kind:
        found = [check for check in self.checks() if isinstance(check, kind)]
        if len(found) != 1:
            raise ValueError(f"the case {self.id} must have one {kind.__name__}, and has {len(found)}")
        return found[0]

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(list(hashlib.sha256(self.id.encode()).digest()))
