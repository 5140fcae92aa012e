"""A case of many variants of one instruction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutecheck.base.targets import parse_target
from cutecheck.check.case import Case
from cutecheck.check.claim import Check, ExpectedBug
from cutecheck.host.gpu import machine

Fields = dict[str, Any]


@dataclass(frozen=True)
class Variant(ABC):
    kernel: Any  # it has `layouts()`, or `issue(mWords)`, or both

    @property
    @abstractmethod
    def name(self) -> str: ...

    def layouts(self) -> Fields:
        """As `standalone.modes` takes them."""
        raise NotImplementedError

    def instructions(self) -> list[Fields]:
        """As `standalone.batches` reads them."""
        raise NotImplementedError

    def bugs(self, depth: str) -> Sequence[ExpectedBug]:
        return ()


@dataclass(frozen=True)
class Forbidden(Variant):
    label: str
    rule: str  # that it breaks
    accepted_by: str = ""  # a known bug

    @property
    def name(self) -> str:
        return self.label

    def bugs(self, depth: str) -> Sequence[ExpectedBug]:
        return [ExpectedBug(self.accepted_by, "^it is accepted")] if self.accepted_by else []


@dataclass(frozen=True, kw_only=True)
class VariantsCase(Case):
    kernel: None = None
    name: str
    row: str
    variants: Callable[[], Sequence[Variant]]  # made only when a check is tried
    kinds: Sequence[type[Check]]
    cards: str = "sm_100f"
    only_for: str = ""  # a target, whatever this machine's is
    names: tuple[str, ...] = ()
    refusals: Sequence[tuple[str, str]] = ()  # a target, and the known bug by which it is refused

    @property
    def id(self) -> str:
        return self.name

    @property
    def instruction(self) -> str:
        return self.row

    @property
    def needs(self) -> str:
        return self.only_for or self.cards

    @property
    def api(self) -> tuple[str, ...]:
        return self.names

    @property
    def target(self) -> str:
        """In place of a family, its first card's, which is what the DSL compiles for there."""
        return self.only_for or parse_target(machine().target_for(self.cards)).name.replace("f", "a")

    def checks(self) -> list[Check]:
        return [kind(self) for kind in self.kinds]


def thread_value_modes(table: np.ndarray) -> list[list[int]]:
    """The two modes of a [thread, value] table of offsets."""
    if (table != table[:, :1] + table[0]).any():
        raise ValueError("no layout gives this table")
    return [table[:, 0].tolist(), table[0].tolist()]
