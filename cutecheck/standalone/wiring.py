"""Which words reach an MMA or a matrix copy, and where its results go, as thread 0 runs the PTX."""

import re
from fnmatch import fnmatchcase
from itertools import zip_longest

from cutecheck.standalone.ptx import statements
from cutecheck.standalone.thread_zero import ThreadZero, width_of
from cutecheck.standalone.words import Value, shown_words, words_of

FOLLOWED = r"mma\.|wgmma\.mma|(ld|st)matrix"


def shown_descriptor(bits: int, images: dict[int, str]) -> str:
    """A WGMMA's descriptor of shared memory. Its three distances count units of 16 bytes."""
    start, leading, stride = (16 * ((bits >> lowest) & 0x3FFF) for lowest in (0, 16, 32))
    base, swizzle = (bits >> 49) & 7, (0, 128, 64, 32)[bits >> 62]
    image = max(address for address in images if address <= start)
    return f"({images[image]}+{start - image} lbo={leading} sbo={stride} base={base} sw={swizzle})"


def shown_inputs(opcode: str, operands: list[list[Value]], images: dict[int, str]) -> list[str]:
    """Without a copy's address."""
    if opcode.startswith("ldmatrix"):
        return []
    if not opcode.startswith("wgmma"):
        return [shown_words(operand) for operand in operands[1:]]
    c, a, b = operands[:3]
    shown = []
    for first, *others in (a, b):
        in_registers = others or first is None
        shown.append(shown_words([first, *others]) if in_registers else shown_descriptor(first or 0, images))
    return [*shown, shown_words(c)]


def wiring(ptx: str, arguments: list[str]) -> list[str]:
    """A line for each such instruction, and one for what is stored to the last of the arguments."""
    thread = ThreadZero(arguments)
    lines: list[str] = []
    for opcode, operands in statements(ptx):
        if not operands:
            continue
        names = [re.findall(r"[^][{},\s]+", operand) for operand in operands]
        values = [[thread.value_of(name) for name in operand] for operand in names]
        first, inputs = values[0], [value for operand in values[1:] for value in operand]
        if re.match(FOLLOWED, opcode):
            taken = shown_inputs(opcode, values, thread.images)
            lines.append(" ".join([opcode.partition(".")[0], "takes", *taken]))
            results = words_of(f"out{len(lines)}.", 0, len(first))
        else:
            results = thread.results_of(opcode, inputs, len(first))
        if operands[0].startswith(("%", "{")):
            thread.registers.update(zip(names[0], results, strict=True))
        elif opcode.startswith("st.shared"):
            thread.store_shared(first[0], inputs)
        elif opcode.startswith("st.global"):
            thread.store_global(first[0], inputs, width_of(opcode) * len(inputs))
    held = [thread.stored.get(place, 0) for place in range(max(thread.stored, default=-1) + 1)]
    return [*lines, f"{arguments[-1]} gets {shown_words(held) or 'nothing'}"]


def wiring_fault(ptx: str, arguments: list[str], right: list[str]) -> str | None:
    """What is wrong, or nothing. None if the PTX makes an operand in a way that can't be followed."""
    for got, wanted in zip_longest(wiring(ptx, arguments), right, fillvalue="nothing"):
        if not fnmatchcase(got, wanted):
            return None if "?" in got else f"the PTX is wired wrongly: {got}; right is {wanted}"
    return ""
