"""A row of a table: one call, the PTX that it must become, and what each thread must get."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from packaging.version import Version

from cutecheck.cases.intrinsics.draws import Draw, anything
from cutecheck.check.claim import ExpectedBug
from cutecheck.host.release import release
from cutecheck.oracle.intrinsics.threads import Launch, Thread
from cutecheck.standalone.integer_ptx import type_bits
from cutecheck.standalone.records import value_bytes
from kernels.intrinsics.calls import Call

# A value, a pair of bounds or None; or a list of these: the results, and then the first elements of the cell.
Reference = Callable[[Thread], Any]
WALKED_THREADS = 16
NO_DETAIL = "backend log: NVVM backend compilation failed"  # all that 4.6.0 says of why


class Routine(NamedTuple):
    """In place of PTX that no manual lists. What is there is worked out, and must give the right values."""

    lacks: str = ""  # a pattern for instructions that it must not have


@dataclass(frozen=True, eq=False)
class Row:
    source: str  # see `Call`
    types: str  # such as "f32 s32 -> f32", and then perhaps the cell's: "f32 -> f32 @ f32"
    ptx: str | tuple[str, ...] | Routine  # with the results in x0, x1 and so on. Any one of a tuple will do.
    right: Reference | None  # None where it must not be launched
    draws: Sequence[Draw | None] = ()  # for each input, and then for the cell. The default suits the type.
    needs: str = "sm_80"
    since: str = "0"  # the first release that takes this form, where no name or keyword says so
    formerly: tuple[str, str] | None = None  # a release, and other PTX that is right before it
    subject: str = ""  # the function under test, unless it is the first one called
    bugs: Sequence[ExpectedBug] = ()

    @cached_property
    def call(self) -> Call:
        values, _, cell = self.types.partition("@")
        takes, _, gives = values.partition("->")
        return Call(self.source, takes.strip(), gives.strip(), cell.strip())

    @cached_property
    def name(self) -> str:
        types = self.call.takes or self.call.cell
        return f"{self.source} of {types}" if types else self.source

    @cached_property
    def function(self) -> str:
        """Such as `arch.popc` or `math.sin`."""
        return self.subject or re.findall(r"\b(?:arch|math|prims)\.\w+", self.source)[0]

    @property
    def forms(self) -> list[str]:
        if isinstance(self.ptx, Routine):
            return []
        forms = [self.ptx] if isinstance(self.ptx, str) else list(self.ptx)
        return [*forms, self.formerly[1]] if self.formerly and is_before(self.formerly[0]) else forms

    def inputs(self, threads: Sequence[int]) -> list[list[Any]]:
        rng, takes, cell = Random(self.name), self.call.takes.split(), self.call.cell
        given = [*self.draws, *[None] * (len(takes) + 1)]
        draws = [draw or anything(dtype) for draw, dtype in zip(given, takes, strict=False)]
        if cell:
            draws += [given[len(takes)] or anything(cell)] * (128 // type_bits(cell))
        return [[draw(rng, thread) for draw in draws] for thread in threads]

    def trial(self, launch: Launch, count: int | None = None) -> list[tuple[list[Any], list[Any]]]:
        """The inputs of each thread, or of the first few, and what is right."""
        inputs = self.inputs(range(count or launch.threads))
        answers = [(self.right or nothing)(Thread(index, launch, inputs)) for index in range(len(inputs))]
        return [(own, x if isinstance(x, list) else [x]) for own, x in zip(inputs, answers, strict=True)]

    def walked_threads(self, launch: Launch) -> list[dict[str, int]]:
        """A few, from all over the grid, with what their PTX starts from."""
        rng = Random(self.name)
        threads = rng.sample(range(launch.threads), WALKED_THREADS)
        walked = []
        for thread, inputs in zip(threads, self.inputs(threads), strict=True):
            given = dict(launch.special_registers(thread)) if "%" in "".join(self.forms) else {}
            given |= {name: 16 * rng.getrandbits(14) for name in sorted(self.call.pointers())}
            for name, dtype, value in zip("abcdefgh", self.call.takes.split(), inputs, strict=False):
                given[name] = int.from_bytes(value_bytes(dtype, value), "little")
            walked.append({"thread": thread, **given})
        return walked


@dataclass(frozen=True, eq=False)
class Table:
    """Rows that share a launch, and so a compile."""

    name: str
    rows: Sequence[Row]
    launch: Launch = field(default_factory=Launch)
    waits: bool = False  # a wrong call might never end, so a row is launched only if its PTX is right
    target: str = ""  # to compile for, whatever the machine


def is_before(version: str) -> bool:
    """A prerelease counts as the release that it leads to."""
    return Version(Version(release().version).base_version) < Version(version)


def lanewise(function: Callable[..., Any]) -> Reference:
    """A reference that is given the thread's own inputs, and then its cell's elements."""
    return lambda thread: function(*thread.inputs)


def lane_row(
    source: str, types: str, ptx: Any, right: Callable[..., Any], *draws: Draw | None, **rest: Any
) -> Row:
    return Row(source, types, ptx, lanewise(right), draws, **rest)


def nothing(_: Thread) -> list[Any]:
    """The launch must end, and change no memory."""
    return []


def dsl_type(dtype: str) -> str:
    """As a call's source spells it."""
    kinds = {"b": "BFloat", "f": "Float", "s": "Int", "u": "Uint"}
    return f"cutlass.{kinds[dtype[0]]}{type_bits(dtype)}"


def keywords(**given: Any) -> str:
    """The end of a call's arguments, without those that are left to their default.

    >>> keywords(sem="acquire", scope=None)
    ", sem='acquire'"
    """
    return "".join(f", {name}={value!r}" for name, value in given.items() if value is not None)


def dotted(*parts: Any) -> str:
    return ".".join(filter(None, parts))
