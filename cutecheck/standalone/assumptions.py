"""What the compiler takes for granted about a kernel, read from the PTX."""

import re
import tempfile
from typing import Any

import cutlass
import cutlass.cute as cute

from cutecheck.standalone.accesses import memory_accesses, stored_constants
from cutecheck.standalone.programs import imported_program
from cutecheck.standalone.tensors import TensorSpec
from cutecheck.standalone.unloaded import compile_unloaded


@cute.kernel
def store_results(mWords: cute.Tensor, function: cutlass.Constexpr) -> None:
    for place, result in enumerate(function(mWords[0])):
        mWords[place] = cutlass.Int64(result)


def ptx_of_any_launch(target: str, function: Any, has_cluster: bool = False) -> str:
    """`function` makes some numbers of one Int64. Every extent of the launch comes at run time."""

    @cute.jit
    def launch(mWords: cute.Tensor, mShape: cute.Tensor) -> None:
        shape = list(mShape.shape)
        cluster = shape if cutlass.const_expr(has_cluster) else None
        store_results(mWords, function).launch(grid=shape, block=shape, cluster=cluster)

    specs = TensorSpec("s64", (32,), (1,)), TensorSpec("s64", (1, 1, 1), (1, 0, 0), dynamic=True)
    with tempfile.TemporaryDirectory() as folder:
        return compile_unloaded(launch, specs, target, folder)[1]


def decided_comparisons(
    target: str, name: str, values: list[tuple[int, int]], has_cluster: bool
) -> list[str]:
    """Those of `cute.arch.NAME()[axis] == value` that the compiler answers itself."""

    def compare(_: Any) -> list[Any]:
        result = getattr(cute.arch, name)()
        axes = result if isinstance(result, tuple) else (result,)
        return [axes[axis] == value for axis, value in values]

    stored = stored_constants(ptx_of_any_launch(target, compare, has_cluster))
    pairs = zip(values, stored, strict=True)
    return [f"[{axis}] == {value} is {bool(x)}" for (axis, value), x in pairs if isinstance(x, int)]


def long_loop_is_skippable(target: str, source: str, mark: int) -> bool:
    """Whether a branch can jump over the loop of `program` that holds the number `mark`."""
    with tempfile.TemporaryDirectory() as folder, imported_program(source, folder) as program:
        ptx = ptx_of_any_launch(target, program)
    marked = ptx.index(str(mark))
    branches = re.finditer(r"@\S+\s+bra\s+(\S+);", ptx[:marked])
    return any(ptx.index(f"{branch[1]}:") > marked for branch in branches)


def widest_access_at_offset(target: str, source: str) -> int:
    """In bytes, of the accesses of `program` whose address is a sum of two run-time numbers."""
    with tempfile.TemporaryDirectory() as folder, imported_program(source, folder) as program:
        ptx = ptx_of_any_launch(target, program)
    sums = re.findall(r"(?:add|mad)\S+\s+(%\w+),.* %\w+;", ptx)
    lines = [line for line in ptx.splitlines() if any(x in sums for x in re.findall(r"\[(%\w+)", line))]
    return max(int(access.split()[-1]) for access in memory_accesses("\n".join(lines)))
