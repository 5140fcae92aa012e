"""The DSL's layouts equal the manual's formulas, as functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cutecheck.check.case import Arrays
from cutecheck.check.claim import Check, Evidence
from cutecheck.check.mismatch import CheckError, Naming, require_right
from cutecheck.check.script import Script, api_control, refuse_data
from cutecheck.check.tables import table_source
from cutecheck.check.workbench import Workbench
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.layouts import layout_fault, layout_offsets, layout_table, read_layouts

THREAD_VALUE_LAYOUTS = ("A", "B", "C", "tiled A", "tiled B", "tiled C", "rows", "registers")


@dataclass(frozen=True)
class LayoutCheck(Check):
    depth = "layout"

    expected: Callable[[], Arrays]  # each of `kernel.layouts()` as a table, with an axis for each mode
    cpp_spellings: Callable[[], dict[str, str]] = dict  # another spelling of the same function is only noted

    @property
    def target(self) -> str:
        return spelled_target(machine().target_for(self.case.needs))

    def attempt(self, workbench: Workbench) -> Evidence:
        tables, compared = read_layouts(self.case.kernel, self.target), 0
        for name, expected in self.expected().items():
            sizes, values, spelling = tables[name]
            title = f"layout {name} {spelling}".strip()
            if sizes != expected.shape:
                raise CheckError(f"{title} has modes of sizes {sizes}; right is {expected.shape}")
            got = np.array(values, np.int64).reshape(sizes, order="F")
            axes = ("thread", "value", "coordinate")[: got.ndim] if name in THREAD_VALUE_LAYOUTS else ()
            require_right(Naming(title, axes), got, expected, got != expected)
            compared += got.size
        notes = [
            f"{self.case.id.partition('-')[0]}: the DSL spells {name} {tables[name].spelling}, "
            f"and C++ {cpp}; it is the same function"
            for name, cpp in self.cpp_spellings().items()
            if tables[name].spelling != cpp
        ]
        return Evidence(compared, notes)

    def script(self, data: str | None) -> Script:
        refuse_data(data)
        right = [f"    {name!r}: ({x.shape}, {table_source(x)})," for name, x in self.expected().items()]
        return Script(
            title=f"a layout of {self.case.id} differs from the manual",
            remarks=["Compares the DSL's layouts with the manual's, as functions. Control: a plain layout."],
            kernel=self.case.kernel,
            method="layouts",
            helpers=[read_layouts, layout_table, layout_offsets, layout_fault],
            constants=[
                f"TARGET = {self.target!r}",
                "RIGHT = {  # the sizes of the modes, and the values with the first mode fastest",
                *right,
                "}",
            ],
            control=[
                *api_control(self.case),
                "with tracing_for(TARGET):",
                "    layout_table(cute.make_layout((2, 3)))",
            ],
            subject=["fault = layout_fault(read_layouts(KERNEL, TARGET), RIGHT)"],
            settings={"CUTE_DSL_ARCH": self.target},
        )
