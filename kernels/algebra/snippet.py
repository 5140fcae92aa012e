"""A few generated lines of layout code. They are kept as text, so that a script holds just what was tried."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute


@dataclass(frozen=True)
class Snippet:
    lines: tuple[str, ...]  # the body of `tried(n)`
    run_time: tuple[int, ...] = ()  # what n holds

    def source(self) -> str:
        return "\n    ".join(["def tried(n):", *self.lines])

    def function(self) -> Callable[[Any], Any]:
        names: dict[str, Any] = {"cute": cute, "cutlass": cutlass}
        exec(self.source(), names)
        return names["tried"]
