"""What is shown of an instruction, before it becomes text, JSON or a picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutecheck.oracle.families import FAMILIES
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.fragments import fragment_map, matrix_copy_map
from cutecheck.oracle.instructions import Mma

AXES = {"A": "M x K", "B": "K x N", "C": "M x N"}


@dataclass(frozen=True)
class Holder:
    """Of one element. A tiled MMA gives some elements to several threads, at the same place in each."""

    threads: list[int]
    register: str


@dataclass(frozen=True)
class Fragments:
    name: str
    axes: str
    dtype: str
    bits: int  # of an element
    where: np.ndarray  # [thread, value] gives (row, column)

    @property
    def per_register(self) -> int:
        return max(1, 32 // self.bits)

    @property
    def heading(self) -> str:
        rows, columns = self.where.max(axis=(0, 1)) + 1
        count = self.where.shape[1] // self.per_register
        registers = f"{count} {'64-bit ' * (self.bits == 64)}register{'s' * (count > 1)}"
        return f"{self.name} ({self.axes}): {rows} x {columns} {self.dtype}, {registers} a thread"

    def holders(self) -> list[list[Holder]]:
        """By row and column."""
        found: dict[tuple[int, int], Holder] = {}
        for thread, values in enumerate(self.where.tolist()):
            for value, (row, column) in enumerate(values):
                register, part = divmod(value, self.per_register)
                name = f"r{register}.{part}" if self.per_register > 1 else f"r{register}"
                found.setdefault((row, column), Holder([], name)).threads.append(thread)
        rows, columns = max(found)
        return [[found[row, column] for column in range(columns + 1)] for row in range(rows + 1)]


@dataclass(frozen=True)
class Chart:
    title: str
    needs: str
    operands: list[Fragments]
    notes: list[str]

    @property
    def legend(self) -> list[str]:
        threads = len(self.operands[0].where)
        who = "Tn is lane n" if threads == 32 else "Tn is thread n: lane n % 32 of warp n // 32"
        packed = any(operand.per_register > 1 for operand in self.operands)
        return [f"{who}. r1 is its register 1{', and r1.0 the lowest element in it' * packed}.", *self.notes]

    def as_json(self) -> dict[str, list[list[list[int]]]]:
        return {operand.name: operand.where.tolist() for operand in self.operands}


@dataclass(frozen=True)
class Sheet:
    """What is shown of a descriptor, or of an instruction that has nothing in registers."""

    title: str
    fields: dict[str, Any]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return self.fields


def mma_fragments(mma: Mma, name: str, where: np.ndarray | None = None) -> Fragments:
    dtype = {"A": mma.a, "B": mma.b, "C": mma.accumulator}[name]
    where = fragment_map(mma, name) if where is None else where
    return Fragments(name, AXES[name], dtype, FORMATS[dtype].bits, where)


def mma_chart(mma: Mma, a_from: str = "") -> Chart:
    """`a_from` is `smem` or `rmem` where a WGMMA's operands say which."""
    names, notes = tuple(FAMILIES[mma.family].fragments), ["D is laid out as C."]
    if mma.family == "wgmma":
        names = ("C",) if a_from == "smem" else names
        notes.append(f"{'A and B are' if a_from == 'smem' else 'B is'} in shared memory.")
        notes += [] if a_from else ["A may be there too, and is shown as it is in registers."]
    if mma.family == "mma.sp":
        notes.append("A, B and the metadata are in registers too, but cutecheck has no map of them.")
    notes += [] if mma.in_dsl else ["The DSL has no operation for this form."]
    needs = "sm_75" if (mma.shape, mma.a) == ("m16n8k8", "f16") else mma.needs  # the suite starts at sm_80
    return Chart(spelled(mma), needs, [mma_fragments(mma, name) for name in names], notes)


def matrix_copy_chart(family: str, matrices: int, transpose: bool) -> Chart:
    where = matrix_copy_map(matrices, transpose)
    notes = ["Matrix j is rows 8j to 8j + 7, and is in register j. Lane n gives the address of row n."]
    title = f"{family}.sync.aligned.m8n8.x{matrices}{'.trans' * transpose}.shared.b16"
    needs = "sm_75" if family == "ldmatrix" else "sm_90"
    return Chart(title, needs, [Fragments("registers", "as in shared memory", "b16", 16, where)], notes)


def spelled(mma: Mma) -> str:
    """Saturation moves no element, so it is left out."""
    return mma.opcode.replace(".satfinite", "")
