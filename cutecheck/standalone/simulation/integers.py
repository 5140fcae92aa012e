"""PTX's integer and predicate instructions, as functions of unsigned words."""

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

from cutecheck.standalone.simulation.listing import NotFollowedError

WORD_OPERATIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["mov", "cvt", "cvta", "ld.param"], lambda x: x),  # a parameter is its memory's address
    **{name: getattr(operator, name) for name in ("add", "sub", "neg", "xor")},
    **{f"setp.{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "shl": lambda x, count: x << min(count, 64),
    "shr": operator.rshift,
    "min": min,
    "max": max,
    "mul": operator.mul,
    "mad": lambda x, y, z: x * y + z,
    "selp": lambda x, y, choice: x if choice else y,
    "bfe": lambda x, start, count: x >> start & (1 << count) - 1,
}


@functools.cache
def integer_operation(opcode: str) -> Callable[..., int]:
    """
    >>> integer_operation("shr.s32")(2**32 - 8, 1) == 2**32 - 4
    True
    >>> integer_operation("mul.hi.u16")(0xFFFF, 3)
    2
    """
    parts = opcode.replace("pred", "b1").split(".")
    name = ".".join(parts[:2]) if parts[0] in ("setp", "ld") else parts[0]
    types = [part for part in parts if re.fullmatch(r"[bsu]\d+", part)]
    modifiers = set(parts[1:]) - {*types, *name.split("."), "lo", "hi", "wide"}
    if name not in WORD_OPERATIONS or not types or (modifiers and name != "cvta") or opcode == "bfe.s32":
        raise NotFollowedError(opcode)
    compute, bits = WORD_OPERATIONS[name], int(types[-1][1:])
    sign = 1 << bits - 1 if types[-1][0] == "s" else 0
    kept, shift = (1 << bits) - 1, bits * ("hi" in parts)
    result_mask = (1 << int(types[0][1:]) * (2 if "wide" in parts else 1)) - 1
    narrow = 2 if "wide" in parts else 3  # what a wide product is added to is wide already

    def operation(*words: int) -> int:
        values = [(word & kept ^ sign) - sign for word in words[:narrow]]
        return int(compute(*values, *words[narrow:]) >> shift & result_mask)

    return operation
