"""Every thread makes the calls that `mChosen` marks, on values of its own, and stores what they return.

A thread has a record for each call: 8 inputs and 8 results of 8 bytes each, then a cell of 16 bytes.
"""

import math
import re
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute

from kernels.compat.assembly import scalars_in
from kernels.compat.blackwell import address_space
from kernels.intrinsics.ports import (
    address_port,
    aside,
    copy_cell_from_shared,
    copy_cell_to_shared,
    mark,
    port_type,
    read_port,
    write_port,
)
from kernels.intrinsics.vocabulary import only_if, vocabulary

RESULTS_AT, CELL_AT, RECORD_BYTES = 64, 128, 144


class Call(NamedTuple):
    """The inputs are a, b, c and so on. These pointers are at hand too:

    p and s, to the thread's cell in global and in shared memory; n, to s of the same lane of the other warp;
    q, to p of the grid's first thread; and m, to room for an mbarrier of the thread's own.
    """

    source: str  # an expression
    takes: str = ""  # PTX's names of the types, such as "f32 s32"
    gives: str = ""
    cell: str = ""  # the type that p, q, s and n point to

    def pointers(self) -> set[str]:
        return set(re.findall(r"(?<![\w.'])[pqsnm](?![\w'])", self.source))

    def made_with(self, names: dict[str, Any]) -> list[Any]:
        results = scalars_in(eval(self.source, vocabulary() | names))
        got, right = [type(x) for x in results], [port_type(x) for x in self.gives.split()]
        if got != right:
            raise TypeError(f"it returns {[x.__name__ for x in got]}; right is {[x.__name__ for x in right]}")
        return results


@dataclass(frozen=True)
class Calls:
    calls: tuple[Call, ...]
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    cluster: tuple[int, int, int] | None = None

    def __str__(self) -> str:
        """The DSL names the kernel after this, and lets some characters through that PTX refuses."""
        return "calls"

    @cute.jit
    def __call__(self, mChosen: cute.Tensor, mRecords: cute.Tensor) -> None:
        self.kernel(mChosen, mRecords).launch(grid=self.grid, block=self.block, cluster=self.cluster)

    @cute.kernel
    def kernel(self, mChosen: cute.Tensor, mRecords: cute.Tensor) -> None:
        self.make_chosen(mChosen, cutlass.Int64(mRecords.iterator.toint()))

    def make_chosen(self, mChosen: cute.Tensor, start: Any) -> None:
        (x, y, z), (i, j, k) = cute.arch.thread_idx(), cute.arch.block_idx()
        thread, threads = x + self.block[0] * (y + self.block[1] * z), math.prod(self.block)
        block = i + self.grid[0] * (j + self.grid[1] * k)
        own = cutlass.Int64((block * threads + thread) * RECORD_BYTES)
        cells = cutlass.Int32(cute.arch.alloc_smem(cutlass.Int64, 2 * threads, 16).toint())
        for number, call in enumerate(self.calls):
            first = start + number * math.prod(self.grid) * threads * RECORD_BYTES
            only_if(mChosen[number] != 0, partial(self.make, number, call, first, first + own, cells, thread))

    def make(self, number: int, call: Call, first: Any, record: Any, cells: Any, thread: Any) -> None:
        pointers = call.pointers()
        places = {
            "p": lambda: record + CELL_AT,
            "q": lambda: first + CELL_AT,
            "s": lambda: cells + 16 * thread,
            "n": lambda: cells + 16 * (thread ^ 32),
            "m": lambda: self.new_mbarriers() + 16 * thread,
        }
        addresses = {name: address_port(name, places[name]()) for name in sorted(pointers)}
        if pointers & {"s", "n"}:
            copy_cell_to_shared(record + CELL_AT, places["s"]())
            self.meet()  # every cell is filled before any thread uses one
        record = address_port("record", record)  # so that its arithmetic stays out of the call
        mark(f"call {number}")
        names = {name: self.pointer(name, call.cell, address) for name, address in addresses.items()}
        for index, (name, dtype) in enumerate(zip("abcdefgh", call.takes.split(), strict=False)):
            names[name] = read_port(name, port_type(dtype), record, 8 * index)
        for index, result in enumerate(call.made_with(names)):
            write_port(f"x{index}", result, record, RESULTS_AT + 8 * index)
        mark("end")
        if pointers & {"s", "n", "m"}:
            self.meet()  # no thread still uses another's shared memory
        if pointers & {"s", "n"}:
            copy_cell_from_shared(places["s"](), record + CELL_AT)

    def new_mbarriers(self) -> Any:
        return cutlass.Int32(cute.arch.alloc_smem(cutlass.Int64, 2 * math.prod(self.block), 16).toint())

    def pointer(self, name: str, cell: str, address: Any) -> cute.Pointer:
        space = address_space("gmem" if name in "pq" else "smem")
        return cute.make_ptr(port_type("s64" if name == "m" else cell), address, space, assumed_align=16)

    def meet(self) -> None:
        aside("barrier.cluster.arrive; barrier.cluster.wait;" if self.cluster else "barrier.sync 0;")
