"""One partition of a matrix among the threads of a tiled MMA or a tiled copy."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutecheck.cases.algebra.operations import as_source
from cutecheck.cases.algebra.snippets import TRACED, ScriptedCheck, SnippetCase
from cutecheck.check.tables import table_source
from cutecheck.oracle.algebra import IllegalError, Layout
from cutecheck.oracle.partitions import AtomTiling, blocks_by_thread, matrix_rows, repeated, share_of_layout
from cutecheck.oracle.tiling import AXES
from cutecheck.standalone import answers
from cutecheck.standalone.layouts import layout_offsets, tracing_for
from kernels.algebra.snippet import Snippet
from kernels.compat.common import element_type


@dataclass(frozen=True)
class PartitionCase(SnippetCase):
    arguments: tuple[Any, ...]
    tiles: tuple[int, ...]  # the sizes of a share's two modes after its values
    share: np.ndarray = field(compare=False, repr=False)

    @property
    def id(self) -> str:
        return "-".join([self.operation, *map(str, self.arguments)]).replace(" ", "")

    @property
    def instruction(self) -> str:
        return "tiled MMA" if self.operation.startswith("partition") else "tiled copy"

    @property
    def api(self) -> tuple[str, ...]:
        return tuple(f"cutlass.{x}" for x in re.findall(r"cute\.nvgpu\.warp\.Mma\w+", self.kernel.source()))

    @property
    def sizes(self) -> tuple[int, ...]:
        return len(self.share), self.share.shape[1] // self.tiles[0] // self.tiles[1], *self.tiles

    def answer(self) -> Any:
        return answers.shares_of(self.kernel.function()(()))

    def points(self) -> int:
        return self.share[..., 0].size

    def fault(self, answer: Any) -> str:
        return answers.share_fault(answer, self.sizes, self._first_miss(answer))

    def scripted_check(self) -> ScriptedCheck:
        threads = len(self.share)
        rows, columns = (table_source(self.share[..., axis]) for axis in (0, 1))
        control = [TRACED, "    shares_of([cute.make_identity_tensor((2, 3))])"]
        subject = [
            TRACED,
            "    shares = shares_of(tried(()))",
            f"rows, columns = ({rows}, {columns})",
            f"right = {{(i % {threads}, i // {threads}): at for i, at in enumerate(zip(rows, columns))}}",
            f"fault = share_fault(shares, {self.sizes}, right)",
        ]
        return ScriptedCheck(
            control, subject, [tracing_for, layout_offsets, answers.shares_of, answers.share_fault]
        )

    def _first_miss(self, answer: Any) -> dict[Any, Any]:
        """Found with numpy, as a loop over every value would slow the hunt."""
        sizes, shares = answer
        if sizes != self.sizes:
            return {}
        distinct = {id(steps): steps for _, steps in shares}
        arrays = {key: np.array(steps) for key, steps in distinct.items()}
        got = np.array([first + arrays[id(steps)] for first, steps in shares])
        misses = np.argwhere(got != self.share[..., 0] + 1j * self.share[..., 1])[:1].tolist()
        return {(thread, value): tuple(self.share[thread, value].tolist()) for thread, value in misses}


@dataclass(frozen=True)
class CopyAtom:
    kind: str  # "universal", "cp.async", "ldmatrix" or "stmatrix"
    dtype: str
    values: int  # in one thread's registers, for one instruction
    transpose: bool = False

    def __str__(self) -> str:
        return f"{self.kind}.{self.dtype}.v{self.values}{'.trans' * self.transpose}"

    def source(self) -> list[str]:
        dtype = element_type(self.dtype)
        if self.kind.endswith("matrix"):
            op, size = (
                f"warp.{self.kind[:2].title()}Matrix8x8x16bOp({self.transpose}, {self.values // 2})",
                "",
            )
        else:
            op = "CopyUniversalOp()" if self.kind == "universal" else "cpasync.CopyG2SOp()"
            size = f", num_bits_per_copy={self.values * dtype.width}"
        return [f"atom = cute.make_copy_atom(cute.nvgpu.{op}, {_type(self.dtype)}{size})"]

    def side(self, registers: np.ndarray, side: str) -> np.ndarray:
        """The source (S) or the destination (D), given where the copy's (thread, value) layout points."""
        if registers.shape[1] % self.values or (self.kind.endswith("matrix") and len(registers) % 32):
            raise IllegalError("the atom does not divide the threads and values")
        addresses_rows = (self.kind, side) in (("ldmatrix", "S"), ("stmatrix", "D"))
        return matrix_rows(registers, self.values // 2, self.transpose) if addresses_rows else registers


def mma_partition(tiling: AtomTiling, operand: str, tiles: tuple[int, int, int]) -> PartitionCase:
    problem = tuple(side * count for side, count in zip(tiling.tile, tiles, strict=True))
    each = f"mma.get_slice(thread).partition_{operand}(matrix)"
    lines = [*_mma_source(tiling), *_every_thread("mma", each, [problem[axis] for axis in AXES[operand]])]
    arguments, repeats = (*_mma_arguments(tiling), tiles), tuple(tiling.repeats(operand, problem))
    share = tiling.coordinates(operand, problem)
    return PartitionCase(Snippet(tuple(lines)), f"partition_{operand}", arguments, repeats, share)


@dataclass(frozen=True)
class TiledCopy:
    """The lines that make `copy`, and the elements of a tile that each thread has in its registers."""

    maker: str
    arguments: tuple[Any, ...]
    atom: CopyAtom
    lines: list[str]
    tile: tuple[int, ...]
    registers: np.ndarray

    def partition(self, side: str, tiles: tuple[int, int]) -> PartitionCase:
        each = f"copy.get_slice(thread).partition_{side}(matrix)"
        return self._case(self.maker, [], each, side, tiles)

    def matched(self, side: str, tiles: tuple[int, int]) -> PartitionCase:
        """A copy of single elements, made to match one side of this one."""
        single = f"cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), {_type(self.atom.dtype)})"
        lines = [f"single = {single}", f"matched = cute.make_tiled_copy_{side}(single, copy)"]
        each = "matched.get_slice(thread).partition_D(matrix)"
        return self._case(f"make_tiled_copy_{side}", lines, each, side, tiles)

    def retiled(self, tiles: tuple[int, int]) -> PartitionCase:
        """The MMA's own share, in the order of the copy that was made to match it."""
        each = f"copy.retile(mma.get_slice(thread).partition_{self.maker[-1]}(matrix))"
        return self._case(
            "retile", [], each, "D" if self.atom.kind == "ldmatrix" else "S", tiles, self.maker[-1]
        )

    def _case(
        self, name: str, more: list[str], each: str, side: str, tiles: tuple[int, int], *detail: str
    ) -> PartitionCase:
        extents = [extent * count for extent, count in zip(self.tile, tiles, strict=True)]
        lines = (*self.atom.source(), *self.lines, *more, *_every_thread("copy", each, extents))
        share = repeated(self.atom.side(self.registers, side), self.tile, tiles)
        return PartitionCase(
            Snippet(lines), name, (self.atom, *self.arguments, *detail, side, tiles), tiles, share
        )


def block_copy(atom: CopyAtom, threads: Layout, values: Layout) -> TiledCopy:
    tile = tuple(a.size * b.size for a, b in zip(threads.modes, values.modes, strict=True))
    named = [f"threads = {as_source(threads, [])}", f"values = {as_source(values, [])}"]
    lines = [*named, "copy = cute.make_tiled_copy_tv(atom, threads, values)"]
    return TiledCopy(
        "make_tiled_copy_tv", (threads, values), atom, lines, tile, blocks_by_thread(threads, values)
    )


def layout_copy(atom: CopyAtom, layout: Layout, tile: tuple[int, int]) -> TiledCopy:
    lines = [f"layout = {as_source(layout, [])}", f"copy = cute.make_tiled_copy(atom, layout, {tile})"]
    return TiledCopy("make_tiled_copy", (layout, tile), atom, lines, tile, share_of_layout(layout, tile[0]))


def operand_copy(atom: CopyAtom, tiling: AtomTiling, operand: str) -> TiledCopy:
    name, tile = f"make_tiled_copy_{operand}", tuple(tiling.tile[axis] for axis in AXES[operand])
    lines = [*_mma_source(tiling), f"copy = cute.{name}(atom, mma)"]
    return TiledCopy(
        name, _mma_arguments(tiling), atom, lines, tile, tiling.coordinates(operand, tiling.tile)
    )


def _every_thread(tiled: str, each: str, extents: list[int]) -> list[str]:
    return [
        f"matrix = cute.make_identity_tensor({tuple(extents)})",
        f"return [{each} for thread in range({tiled}.size)]",
    ]


def _mma_arguments(tiling: AtomTiling) -> tuple[Any, ...]:
    atom = tiling.mma.name + ".rmem" * tiling.a_in_registers
    return atom, Layout(tiling.warps, tiling.warp_strides), _permutation(tiling)


def _permutation(tiling: AtomTiling) -> tuple[Any, ...]:
    return tuple(Layout(*mode) if isinstance(mode, tuple) else mode for mode in tiling.permutation)


def _mma_source(tiling: AtomTiling) -> list[str]:
    permutation = _permutation(tiling)
    return [
        *_op_source(tiling),
        f"atoms = {as_source(Layout(tiling.warps, tiling.warp_strides), [])}",
        f"permutation = {as_source(permutation if any(permutation) else None, [])}",
        "mma = cute.make_tiled_mma(op, atoms, permutation)",
    ]


def _op_source(tiling: AtomTiling) -> list[str]:
    mma, shape = tiling.mma, tiling.atom
    a, b, accumulator = map(_type, (mma.a, mma.b, mma.accumulator))
    if mma.family == "fma":
        return [f"op = cute.nvgpu.MmaUniversalOp({a})"]
    if mma.family == "mma":
        name = {8: "FP8", 16: "F16BF16", 32: "TF32"}[mma.input_bits]
        return [
            f"op = cute.nvgpu.warp.Mma{name}Op({'' if mma.a == 'tf32' else f'{a}, {accumulator}, '}{shape})"
        ]
    name, inputs = (
        ("F16BF16", a) if mma.input_bits == 16 else ("I8" if mma.accumulator == "s32" else "F8", f"{a}, {b}")
    )
    return [
        'home = cute.nvgpu if hasattr(cute.nvgpu, "OperandMajorMode") else cute.nvgpu.warpgroup',
        "major = home.OperandMajorMode.K",
        f"a_from = cute.nvgpu.warpgroup.OperandSource.{'RMEM' if tiling.a_in_registers else 'SMEM'}",
        f"op = cute.nvgpu.warpgroup.Mma{name}Op({inputs}, {accumulator}, {shape}, a_from, major, major)",
    ]


def _type(name: str) -> str:
    return f"cutlass.{element_type(name).__name__}"
