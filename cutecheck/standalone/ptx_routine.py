"""Whether a routine in a call's PTX, whose steps no manual lists, computes the right function."""

import re
from typing import Any

from cutecheck.standalone.float_ptx import float_instruction, float_of
from cutecheck.standalone.integer_ptx import as_integer
from cutecheck.standalone.ptx_program import Program, call_text
from cutecheck.standalone.ptx_walk import Walk
from cutecheck.standalone.records import value_bytes, value_fault
from kernels.intrinsics.calls import Call


class NumericWalk(Walk):
    def opaque(self, opcode: str, values: list[int], count: int) -> list[int]:
        return [float_instruction(opcode)(*values)]


def walked_results(program: Program, number: int, call: Call, inputs: list[Any]) -> list[Any] | None:
    """None where the thread's path has a table, a call, a pole or an overflow."""
    named = zip("abcdefgh", call.takes.split(), inputs, strict=False)
    given = {name: int.from_bytes(value_bytes(*rest), "little") for name, *rest in named}
    walk = NumericWalk(program, program.labels[f"$call{number}"], given)
    try:
        walk.run()
        results = [(dtype, walk.results[f"x{index}"]) for index, dtype in enumerate(call.gives.split())]
    except (LookupError, ArithmeticError, ValueError):
        return None
    return [(float_of if "f" in dtype else as_integer)(dtype, bits) for dtype, bits in results]


def routine_fault(program: Program, number: int, call: Call, lacks: str, threads: Any) -> str | None:
    """What is wrong, or nothing, or None if no thread could be followed. `threads` are as in a launch."""
    text = call_text(program, number)
    if unasked := lacks and re.search(lacks, text):
        return f"the PTX has an unasked {unasked[0]}: `{text[:600]}`"
    walked = [(inputs, right, walked_results(program, number, call, inputs)) for inputs, right in threads]
    for inputs, right, results in walked:
        for index, (dtype, got) in enumerate(zip(call.gives.split(), results or [], strict=False)):
            if fault := value_fault(f"x{index}", dtype, got, right[index]):
                return f"by its PTX, given {inputs}, {fault}"
    return "" if any(results for _, _, results in walked) else None
