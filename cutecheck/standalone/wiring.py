"""Which words reach an MMA or a matrix copy, and where its results go, as thread 0 runs the PTX.

Each word of each argument gets a number of its own, and the integer instructions are worked out once, in
order. `A0-3` is the first four words of the argument A, and `out2.0-1` the results of the second instruction.
"""

import operator
import re
import zlib
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Any

from cutecheck.standalone.ptx import statements

NAMES: dict[Any, tuple[str, int]] = {}  # of the words, by their numbers


def words(name: str, first: int, count: int) -> list[int]:
    NAMES.update(new := {zlib.crc32(f"{name}{i}".encode()): (name, i) for i in range(first, first + count)})
    return list(new)


def shown_words(values: list[Any]) -> str:
    if values[1:] and values[0] in NAMES and values == words(*NAMES[values[0]], len(values)):
        return "{}{}-{}".format(*NAMES[values[0]], NAMES[values[-1]][1])
    return ",".join("{}{}".format(*NAMES.get(x, ("?" if x is None else hex(x), ""))) for x in values)


def shown_descriptor(bits: int, images: dict[int, str]) -> str:
    start, leading, stride = (16 * (bits >> at & 0x3FFF) for at in (0, 16, 32))
    image, swizzle = max(at for at in images if at <= start), (0, 128, 64, 32)[bits >> 62]
    return f"({images[image]}+{start - image} lbo={leading} sbo={stride} base={bits >> 49 & 7} sw={swizzle})"


def value_of(text: str, registers: dict[str, Any]) -> Any:
    """None if it is not known. An argument lies at a multiple of 2^32, and a shared array at one of 2^16."""
    base, _, offset = re.sub(r"^0f", "0x", text).partition("+")
    if symbol := re.fullmatch(r"\w+_(\d+)", base):
        registers[base] = int(symbol[1]) << (32 if "param" in base else 16)
    value = int(base, 0) if base[0] in "-0123456789" else registers.get(base)
    return None if value is None else value + int(offset or 0)


def regrouped(parts: list[Any], bits: int, count: int) -> list[Any]:
    """The same bits, cut into `count` parts."""
    if None in parts:
        return parts if len(parts) == count else [None] * count
    whole = sum(x % 2 ** (bits // len(parts)) << bits // len(parts) * i for i, x in enumerate(parts))
    return [(whole >> bits // count * i) % 2 ** (bits // count) for i in range(count)]


def results_of(opcode: str, inputs: list[Any], count: int, names: list[str]) -> list[Any]:
    """These kernels do no arithmetic on their data, so a float operation or a choice makes a new word."""
    kind, bits = opcode.partition(".")[0], int(re.findall(r"\d+", f"32 {opcode}")[-1])
    kind = {"shl": "lshift", "shr": "rshift", "and": "and_", "or": "or_"}.get(kind, kind)
    if re.match(r"mov|cvta|ld\.param|cvt\.[us]\d+\.[us]", opcode):
        return regrouped(inputs, bits, count)
    if opcode.startswith("ld.global") and inputs[0] is not None and bits * count >= 32:
        loaded = words(names[inputs[0] >> 32], inputs[0] % 2**32 // 4, bits * count // 32)
        return regrouped(loaded, bits * count, count)
    if re.match(r"selp|(?!ld\.).*f\d\d", opcode):
        return words(f"{opcode}#", 0, count)
    if None in inputs or not (kind == "mad" or hasattr(operator, kind)):
        return [None] * count
    value = inputs[0] * inputs[1] + inputs[2] if kind == "mad" else getattr(operator, kind)(*inputs)
    return [value % 2 ** (64 if "wide" in opcode else bits)]


def shown_operands(opcode: str, groups: list[list[Any]], images: dict[int, str]) -> str:
    """A WGMMA's C comes first, and its B is a descriptor, as its A may be. A copy's address is left out."""
    if not opcode.startswith("wgmma"):
        return " ".join(map(shown_words, groups[1 + opcode.startswith("ld") :]))
    a, b = (shown_words(x) if x[1:] or x[0] is None else shown_descriptor(x[0], images) for x in groups[1:3])
    return f"{a} {b} {shown_words(groups[0])}"


def wiring(ptx: str, names: list[str]) -> list[str]:
    """A line for each such instruction, and one for what is stored to the last of the arguments."""
    registers, images, stored, lines = {"%tid.x": 0}, {0: "?"}, dict[Any, Any](), list[str]()
    for opcode, operands in (statement for statement in statements(ptx) if statement[1]):
        texts = [re.findall(r"[^][{},\s]+", operand) for operand in operands]
        first, *rest = groups = [[value_of(text, registers) for text in group] for group in texts]
        inputs = [value for group in rest for value in group]
        if re.match(r"mma\.|wgmma\.mma|(ld|st)matrix", opcode):
            lines.append(f"{opcode.partition('.')[0]} takes {shown_operands(opcode, groups, images)}".strip())
            results = words(f"out{len(lines)}.", 0, len(first))
        else:
            results = results_of(opcode, inputs, len(first), names)
        if operands[0][0] in "%{":
            registers.update(zip(texts[0], results, strict=True))
        elif opcode.startswith("st.shared") and first[0] is not None and NAMES.get(inputs[0], "  ")[1] == 0:
            images[first[0]] = NAMES[inputs[0]][0]
        elif opcode.startswith("st.global") and (first[0] is None or first[0] >> 32 == len(names) - 1):
            bits = int(re.findall(r"\d+", opcode)[-1]) * len(inputs)
            known = regrouped(inputs, bits, bits // 32) if bits >= 32 and first[0] else [None]
            stored.update(enumerate(known, (first[0] or 0) % 2**32 // 4))
    held = [stored.get(at, 0) for at in range(max(stored, default=-1) + 1)]
    return [*lines, f"{names[-1]} gets {shown_words(held) or 'nothing'}"]


def wiring_fault(ptx: str, names: list[str], right: list[str]) -> str | None:
    """What is wrong, or nothing. None if the PTX makes an operand in a way that can't be followed."""
    for got, wanted in zip_longest(wiring(ptx, names), right, fillvalue="nothing"):
        if not fnmatchcase(got, wanted):
            return None if "?" in got else f"the PTX is wired wrongly: {got}; right is {wanted}"
    return ""
