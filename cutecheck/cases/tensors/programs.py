"""A tensor program: a tensor, some steps to a view of it, and one way to read or write that view."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutecheck.cases.algebra.operations import as_source
from cutecheck.cases.tensors.claims import Claim, as_returned, short_name
from cutecheck.check.claim import ExpectedBug
from cutecheck.check.presence import is_present
from cutecheck.oracle.algebra import IllegalError, Layout, leaves
from cutecheck.oracle.layout_helpers import shaped_like
from cutecheck.oracle.views import VIEWS, View, view_of
from cutecheck.standalone.probing import SOURCE_BYTES, UNTOUCHED, probe_source

BITS = {
    **{f"{kind}{bits}": bits for kind in ("Int", "Uint") for bits in (8, 16, 32, 64)},
    **{"Float16": 16, "BFloat16": 16, "Float32": 32, "TFloat32": 32, "Float64": 64, "Boolean": 8},
    **{"Float8E4M3FN": 8, "Float8E5M2": 8, "Float8E8M0FNU": 8},
    **{"Int4": 4, "Float4E2M1FN": 4, "Float6E2M3FN": 6, "Float6E3M2FN": 6},
}
STEPS = {  # any other is cute.NAME(t, arguments)
    "index": "t[{}]",
    "domain_offset": "cute.domain_offset({}, t)",
    "select": "cute.make_tensor(t.iterator, cute.select(t.layout, list({})))",
}
# Each moves the elements of `a` to `b`, or those of them that `wanted` marks.
MOVES = {
    "by_index": ["each_element(a, b)"],
    "by_coordinate": ["for at in {coordinates}:", "    b[at] = a[at]"],
    "load": ["b.store(a.load())"],
    "autovec_copy": ["cute.autovec_copy(a, b)"],
    "basic_copy": ["cute.basic_copy(a, b)"],
    "basic_copy_if": ["cute.basic_copy_if(wanted, a, b)"],
    "copy": ["cute.copy({atom}, cute.prepend_ones(a), cute.prepend_ones(b))"],
    "copy_if": [
        "cute.copy({atom}, cute.prepend_ones(a), cute.prepend_ones(b), pred=cute.prepend_ones(wanted))"
    ],
    "load_if": ["b.store(a.load(mask=wanted.load(), pass_thru=b.load()))"],
    "store_if": ["b.store(a.load(), mask=wanted.load())"],
    "fragment": ["r = cute.make_fragment_like(t)", "cute.autovec_copy(a, r)", "cute.autovec_copy(r, b)"],
}
ANY_SHAPE = ("by_index", "by_coordinate", "basic_copy", "address", "coordinates")
FROM_THE_POINTER = {"select", "domain_offset", "composition", "append_ones", "prepend_ones"}
MOVE_THE_START = {"index", "slice_", "domain_offset", "local_tile", "local_partition"}
FILL_FAILS = ExpectedBug("fill_of_fp8_segfaults", "SIGSEGV|LLVM Translation failed")
BY_VECTOR = ("load", "load_if", "store_if", "fill")
MOST_UNROLLED = 64
WANTED = 0x2D4B_96E1_C3A5_78D6  # the elements that a predicate lets through, as bits


@dataclass(frozen=True)
class Program:
    dtype: str
    layout: Layout
    steps: tuple[tuple[Any, ...], ...] = ()  # each is a name of `VIEWS`, and its arguments
    access: str = "by_index"  # one of `MOVES`, or "fill", "address" or "coordinates"
    writes: bool = False  # the view is the target, not the source
    space: str = "gmem"  # of the view; or "generic", "rmem" or "smem"

    @property
    def id(self) -> str:
        steps = [f"{name}({','.join(map(str, arguments))})" for name, *arguments in self.steps]
        space = "" if self.space == "gmem" else self.space
        return short_name(self.dtype, space, self.layout, *steps, self.access, "write" * self.writes)

    @property
    def types(self) -> list[str]:
        """The first, and each that it is recast to."""
        return [self.dtype, *(step[1] for step in self.steps if step[0] == "recast_tensor")]

    @cached_property
    def view(self) -> View:
        return self._view_from(self.layout)

    def claim(self) -> Claim:
        """It raises IllegalError if the program has no sure meaning."""
        numbers: list[int] = []
        if self.access not in ANY_SHAPE and not all(axis.is_static for axis in self.view.axes):
            raise IllegalError("this access needs a static shape")
        if self.access not in ("by_index", "address") and self.view.offsets.size > MOST_UNROLLED:
            raise IllegalError("too many elements")
        build = {"address": self._address, "coordinates": self._coordinates}.get(self.access, self._moved)
        lines, right = build(numbers)
        # The DSL computes with these types only on a GPU, and some releases take a vector for computing.
        is_exotic = self.types[-1].startswith(("Float8", "TFloat")) and self.access in BY_VECTOR
        depths = ("compile", "run") if self.space == "smem" or is_exotic else Claim.depths
        is_short = is_exotic and BITS[self.types[-1]] * self.view.offsets.size % 32 != 0
        breaks = is_exotic and self.access == "fill" and is_present(FILL_FAILS.name)
        return Claim(
            self.id,
            tuple(lines),
            tuple(numbers),
            right,
            BITS[self.types[-1]],
            depths=depths,
            bugs=[FILL_FAILS] if breaks else (),
            since_4_5="Boolean" in self.types or self.access in ("load_if", "store_if") or is_short,
        )

    def may_meet_a_known_bug(self) -> bool:
        """Those have claims of their own, so random programs keep clear of them."""
        steps = {name for name, *_ in self.steps}
        if "Boolean" in self.types and (self.access in BY_VECTOR or steps & FROM_THE_POINTER):
            return True
        picks_its_width = self.space == "rmem" and self.access in ("autovec_copy", "fragment")
        return picks_its_width and bool(steps & MOVE_THE_START)

    def _view_from(self, layout: Layout) -> View:
        view, bits = view_of(layout), [BITS[name] for name in self.types]
        for name, *arguments in self.steps:
            view = VIEWS[name](view, *([bits.pop(0), bits[0]] if name == "recast_tensor" else arguments))
        return view

    def _viewing(self, start: str, numbers: list[int]) -> list[str]:
        """The lines that make `t`."""
        return [
            f"t = {tensor_source(start, self.dtype, as_source(self.layout, numbers))}",
            *step_lines(self.steps, numbers),
        ]

    def _address(self, numbers: list[int]) -> tuple[list[str], str]:
        """Where the view starts, its sizes, and whether it is as well aligned as the compiler believes."""
        sizes = ", ".join(f"cute.size(t, mode=[{mode}])" for mode in range(len(self.view.axes)))
        result = f"start - source.toint(), start & (t.iterator.alignment - 1), [{sizes}]"
        lines = [*self._viewing("source", numbers), "start = t.iterator.toint()", f"return {result}"]
        return lines, as_returned((self.view.offsets.flat[0] * BITS[self.types[-1]] // 8, 0, self.view.shape))

    def _coordinates(self, numbers: list[int]) -> tuple[list[str], str]:
        """The same steps on an identity tensor must give each element's coordinate."""
        shape = self.layout.shape
        if len(self.types) > 1 or ("filter_zeros",) in self.steps:
            raise IllegalError("these steps depend on the strides")
        units = np.eye(len(leaves(shape)), dtype=int).tolist()
        parts = [self._view_from(Layout(shape, shaped_like(shape, iter(x)))).in_order for x in units]
        right = [shaped_like(shape, iter(at)) for at in zip(*parts, strict=True)]
        first = f"t = cute.make_identity_tensor({as_source(shape, numbers)})"
        return [
            first,
            *step_lines(self.steps, numbers),
            f"return [t[i] for i in range({len(right)})]",
        ], as_returned(right)

    def _moved(self, numbers: list[int]) -> tuple[list[str], bytes]:
        dtype, offsets = self.types[-1], self.view.in_order
        span = -(-(int(offsets.max()) + 1) * BITS[dtype] // 8)
        if span > SOURCE_BYTES or (self.writes and len(set(offsets.tolist())) < len(offsets)):
            raise IllegalError("the view is too large, or writes an element twice")
        source = f"source + {SOURCE_BYTES}" if "Boolean" in self.types else "source"
        own, other = ("target", source) if self.writes else (source, "target")
        is_staged = self.space in ("rmem", "smem")
        lines = [f"start = staged({own}, {span}, {self.space!r})"] * is_staged
        if self.space == "generic":
            lines.append(f"start = cute.make_ptr(cutlass.Uint8, ({own}).toint(), assumed_align=16)")
        lines += self._viewing("start" if lines else own, numbers)
        lines += self._moving(tensor_source(other, dtype, f"cute.make_layout({self.view.shape})"), numbers)
        lines += [f"unstage(start, target, {span})"] * (is_staged and self.writes)
        return lines, self._right_bytes(span)

    def _moving(self, packed: str, numbers: list[int]) -> list[str]:
        dtype, shape = f"cutlass.{self.types[-1]}", self.view.shape
        if self.access == "fill":
            return [f"t.fill({packed}[0])"]
        lines = [f"packed = {packed}", "a, b = " + ("packed, t" if self.writes else "t, packed")]
        if self.access.endswith("_if"):
            numbers.append(WANTED)
            lines += [
                f"wanted = cute.make_rmem_tensor({shape}, cutlass.Boolean)",
                f"for i in range({self.view.offsets.size}):",
                f"    wanted[i] = (n[{len(numbers) - 1}] >> i) & 1 != 0",
            ]
        atom = f"cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), {dtype})"
        return lines + [x.format(atom=atom, coordinates=list(np.ndindex(shape))) for x in MOVES[self.access]]

    def _right_bytes(self, span: int) -> bytes:
        bits, strided = BITS[self.types[-1]], self.view.in_order
        packed = np.arange(len(strided)) * (self.access != "fill")
        read, written = (packed, strided) if self.writes else (strided, packed)
        if self.access.endswith("_if"):
            is_wanted = np.array([WANTED >> index & 1 for index in range(len(packed))], bool)
            read, written = read[is_wanted], written[is_wanted]
        source = probe_source()[SOURCE_BYTES * ("Boolean" in self.types) :]
        size = span if self.writes else -(-len(packed) * bits // 8)
        old, new = (
            np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
            for data in (source, bytes([UNTOUCHED]) * size)
        )
        new[np.add.outer(written * bits, range(bits))] = old[np.add.outer(read * bits, range(bits))]
        return np.packbits(new, bitorder="little").tobytes()


def tensor_source(start: str, dtype: str, layout: str) -> str:
    tensor = f"cute.make_tensor(typed({start}, cutlass.{dtype}), {layout})"
    is_lost = dtype.startswith(("Boolean", "Uint"))  # a pointer has only the signed type of that size
    return f"cute.recast_tensor({tensor}, cutlass.{dtype})" if is_lost else tensor


def step_lines(steps: Iterable[tuple[Any, ...]], numbers: list[int]) -> list[str]:
    lines = []
    for name, *arguments in steps:
        passed = [f"cutlass.{x}" if isinstance(x, str) else as_source(x, numbers) for x in arguments]
        if name == "local_partition":  # not every release takes a Python int
            passed[1] = f"cutlass.Int32({passed[1]})"
        call = STEPS[name].format(*passed) if name in STEPS else f"cute.{name}({', '.join(['t', *passed])})"
        lines.append(f"t = {call}")
    return lines
