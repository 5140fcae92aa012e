"""What PTX's plain integer instructions compute. A compiler may write one piece of such glue in many ways."""

import operator
import re
from collections.abc import Callable
from functools import cache

ON_NUMBERS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "mul.lo": operator.mul,
    "div": lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else -1,
    "rem": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1) if b else -1,
    "mad.lo": lambda a, b, c: a * b + c,
    **{f"setp.{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}


@cache
def type_bits(dtype: str) -> int:
    """
    >>> type_bits("bf16x2"), type_bits("pred")
    (32, 1)
    """
    parts = re.fullmatch(r"[a-z]+(\d+)(?:x(\d))?", dtype)
    return int(parts[1]) * int(parts[2] or 1) if parts else 1


def as_integer(dtype: str, value: int) -> int:
    """
    >>> as_integer("s8", 0x1FF), as_integer("u8", -1)
    (-1, 255)
    """
    size = 1 << type_bits(dtype)
    return (value + size // 2) % size - size // 2 if dtype[0] == "s" else value % size


def permuted_bytes(low: int, high: int, selector: int) -> int:
    """`prmt`: each nibble picks one of the eight bytes, or with its top bit set that byte's sign."""
    source = (as_integer("u32", high) << 32 | as_integer("u32", low)).to_bytes(8, "little")
    picks = [selector >> 4 * index & 15 for index in range(4)]
    picked = [source[pick] if pick < 8 else 255 * (source[pick - 8] >> 7) for pick in picks]
    return int.from_bytes(bytes(picked), "little")


def looked_up(a: int, b: int, c: int, table: int) -> int:
    """`lop3`: each row of the table that is 1 adds the bits at which a, b and c spell its number."""
    terms = [(a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c) for row in range(8)]
    return sum(term for row, term in enumerate(terms) if table >> row & 1)


def bit_field(dtype: str, value: int, start: int, length: int) -> int:
    """`bfe`. Past the top of a signed value, its sign goes on."""
    start, length = start & 255, length & 255
    return as_integer(f"{dtype[0]}{length}", as_integer(dtype, value) >> start) if length else 0


def with_bit_field(field: int, value: int, start: int, length: int) -> int:
    """`bfi`, before it is cut to its type."""
    mask = ((1 << (length & 255)) - 1) << (start & 255)
    return value & ~mask | field << (start & 255) & mask


@cache
def integer_instruction(opcode: str) -> Callable[..., int] | None:
    """From the bits of its operands to those of its result, if it is one of these instructions.

    >>> integer_instruction("shr.s16")(0x8000, 4)
    63488
    """
    name, _, dtype = opcode.rpartition(".")
    if not re.fullmatch(r"[sub]\d+|pred", dtype):
        return None
    bits = type_bits(dtype)

    def number(value: int) -> int:
        return as_integer(dtype, value)

    if converted := re.fullmatch(r"cvt\.([su]\d+)", name):
        return lambda a: number(a) % (1 << max(16, type_bits(converted[1])))
    if name in ("mul.wide", "mad.wide"):
        return lambda a, b, c=0: (number(a) * number(b) + c) % (1 << 2 * bits)
    others: dict[str, Callable[..., int]] = {
        "mul.hi": lambda a, b: number(a) * number(b) >> bits,
        "shl": lambda a, count: a << min(count, bits),
        "shr": lambda a, count: number(a) >> min(count, bits),
        "selp": lambda a, b, chosen: a if chosen & 1 else b,
        "bfe": lambda *operands: bit_field(dtype, *operands),
        "bfi": with_bit_field,
        "prmt": permuted_bytes,
        "lop3": looked_up,
        "clz": lambda a: bits - number(a).bit_length(),
        "popc": lambda a: number(a).bit_count(),
        "dp4a.s32": lambda a, b, c: (
            c + sum(as_integer("s8", a >> shift) * as_integer("s8", b >> shift) for shift in (0, 8, 16, 24))
        ),
    }
    if name in ON_NUMBERS:
        return lambda *operands: ON_NUMBERS[name](*map(number, operands)) % (1 << bits)
    return (lambda *operands: others[name](*operands) % (1 << bits)) if name in others else None
