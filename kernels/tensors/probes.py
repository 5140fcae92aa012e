"""Many small pieces of tensor code in one compile, for the CPU or for one thread of a GPU.

A probe is a function `tried(source, target, n)` of two byte pointers and some run-time numbers.
Its target is its own. What it returns, if anything, is written to `target` as 64-bit words.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute

from kernels.compat.common import smem_allocator
from kernels.tensors.moving import each_element, staged, typed, unstage

PROBE_GUARD = 64  # bytes on each side of a probe's target, which is aligned to as many
OPENING, CLOSING, NOTHING = -(2**62), 1 - 2**62, 2 - 2**62  # the words for (, ) and None
PROBE_HELPERS = (each_element, smem_allocator, staged, typed, unstage)


@dataclass(frozen=True)
class ProbeText:
    """Kept as text, so that a script holds just what was tried."""

    lines: tuple[str, ...]

    def source(self, name: str = "tried") -> str:
        return "\n    ".join([f"def {name}(source, target, n):", *self.lines])

    def __call__(self, *arguments: Any) -> Any:
        names = {"cute": cute, "cutlass": cutlass} | {helper.__name__: helper for helper in PROBE_HELPERS}
        exec(self.source(), names)
        return names["tried"](*arguments)


@dataclass(frozen=True)
class Probe:
    tried: Callable[..., Any]
    numbers: tuple[int, ...]
    size: int  # of its target, in bytes

    @property
    def room(self) -> int:
        return (-(-self.size // PROBE_GUARD) + 2) * PROBE_GUARD


def result_words(result: Any) -> list[Any]:
    """A layout is (shape, stride), with 0 for the stride of an extent of 1, which means nothing."""
    if isinstance(result, cute.Layout):
        extents, strides = result_words(result.shape), result_words(result.stride)
        pairs = zip(extents, strides, strict=True)
        meant = [cutlass.Int64(stride) * cutlass.Int64(extent != 1) for extent, stride in pairs]
        return [OPENING, *extents, *meant, CLOSING]
    if isinstance(result, tuple | list):
        return [OPENING, *(word for part in result for word in result_words(part)), CLOSING]
    return [NOTHING if result is None else result]


@dataclass(frozen=True)
class Probes:
    probes: tuple[Probe, ...]
    fenced: bool = False  # a barrier before each, and after the last, cuts the PTX into their parts
    loads_apart: bool = False  # the loads of two numbers are never merged

    def __str__(self) -> str:
        """The DSL names the kernel after this, and a name can't hold most operators."""
        return "Probes"

    def starts(self) -> list[int]:
        """Of each probe's room in the target, and the end of the last."""
        return [0, *itertools.accumulate(probe.room for probe in self.probes)]

    def numbers(self) -> list[int]:
        return [*(number for probe in self.probes for number in probe.numbers), 0]

    @cute.jit
    def __call__(self, mSource: cute.Tensor, mNumbers: cute.Tensor, mTarget: cute.Tensor) -> None:
        self.kernel(mSource, mNumbers, mTarget).launch(grid=(1, 1, 1), block=(1, 1, 1))

    @cute.kernel
    def kernel(self, mSource: cute.Tensor, mNumbers: cute.Tensor, mTarget: cute.Tensor) -> None:
        self.trace(mSource.iterator, mNumbers.iterator, mTarget.iterator)

    @cute.jit
    def on_host(self, source: cute.Pointer, numbers: cute.Pointer, target: cute.Pointer) -> None:
        self.trace(source, numbers, target)

    def trace(self, source: cute.Pointer, numbers: cute.Pointer, target: cute.Pointer) -> None:
        if self.loads_apart:
            numbers = cute.make_ptr(cutlass.Int64, numbers.toint(), numbers.memspace, assumed_align=8)
        stored = cute.make_tensor(numbers, cute.make_layout(len(self.numbers())))
        loaded = iter([stored[place] for place in range(len(self.numbers()) - 1)])
        for probe, start in zip(self.probes, self.starts(), strict=False):
            self.fence()
            own = target + (start + PROBE_GUARD)
            result = probe.tried(source, own, [next(loaded) for _ in probe.numbers])
            if result is not None:
                words = cute.make_tensor(typed(own, cutlass.Int64), cute.make_layout(probe.size // 8))
                for place, word in enumerate(result_words(result)[: probe.size // 8]):
                    words[place] = cutlass.Int64(word)
        self.fence()

    def fence(self) -> None:
        if self.fenced:
            cute.arch.sync_threads()
