"""The values of a whole product, whose script draws its own operands where the test's are too many."""

from dataclasses import dataclass, replace

import numpy as np

from cutecheck.check.case import Trial
from cutecheck.check.kinds.values import ValuesCheck
from cutecheck.check.packing import Packed, pack
from cutecheck.standalone.stored import draw_product


@dataclass(frozen=True)
class ProductValues(ValuesCheck):
    def when_too_large(self, first: Trial, data: str | None) -> Packed:
        """The blob keeps the poison, the guard bands and any other operand."""
        inputs = {name: array for name, array in first.inputs.items() if name not in ("A", "B")}
        blank = Trial("drawn integers", inputs, {**first.expected, "D": np.zeros_like(first.expected["D"])})
        reach = max(int(np.abs(first.inputs[name].astype(np.float32)).max()) for name in "AB")
        remark = "The test's integers are too many to hold, so it draws others from the same range."
        line = (
            f"draw_product(trials[{blank.name!r}], [*OPERANDS.values()], TYPES, GUARD_BYTES, reach={reach})"
        )
        return replace(pack(self.case, [blank], remark), lines=[line], helpers=[draw_product])
