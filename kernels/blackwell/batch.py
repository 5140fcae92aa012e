"""Many variants of an instruction in one kernel, which is compiled and never launched.

A variant's `issue` gives its instruction constants alone, so that every operand can be read from the PTX.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute

from kernels.compat.blackwell import address_space

MADE_IN_BATCH: ContextVar[dict[Any, Any] | None] = ContextVar("made", default=None)


def once_a_batch(make: Callable[..., Any], *arguments: Any) -> Any:
    """Variants share what they would make alike, as tracing it is slow. Not for use under an `if`."""
    made, key = MADE_IN_BATCH.get(), (make, arguments)
    if made is None:
        return make(*arguments)
    if key not in made:
        made[key] = make(*arguments)
    return made[key]


def fixed_pointer(dtype: Any, address: int, space: str) -> cute.Pointer:
    return cute.make_ptr(dtype, address, address_space(space), assumed_align=1024 if space == "smem" else 16)


def number_words(registers: cute.Tensor, first: int) -> cute.Tensor:
    words = cute.recast_tensor(registers, cutlass.Int32)
    for index in range(cute.size(words)):
        words[index] = first + index
    return registers


def keep_words(registers: cute.Tensor, mWords: cute.Tensor, first: int = 0) -> None:
    words = cute.coalesce(cute.recast_tensor(registers, cutlass.Int32))
    cute.make_tensor(mWords.iterator + first, words.layout).store(words.load())


@dataclass(frozen=True)
class Batch:
    variants: tuple[Any, ...]

    @cute.jit
    def __call__(self, mWords: cute.Tensor) -> None:
        self.kernel(mWords).launch(grid=(1, 1, 1), block=(128, 1, 1))

    @cute.kernel
    def kernel(self, mWords: cute.Tensor) -> None:
        self.issue_all(mWords)

    def issue_all(self, mWords: cute.Tensor) -> None:
        """Not jitted, since the DSL warns of so long a static loop."""
        outside = MADE_IN_BATCH.set({})
        try:
            for variant in self.variants:
                variant.issue(mWords)
                cute.arch.sync_threads()  # in the PTX, it marks where a variant ends
        finally:
            MADE_IN_BATCH.reset(outside)
