"""Work out a kernel's integer instructions once, in order, as thread 0 would, on numbered words.

Argument n lies at the address n * 2^32, and shared array n at n * 2^16.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from cutecheck.standalone.words import WORD_NAMES, Value, regrouped, words_of

ARGUMENT_SPAN, SHARED_SPAN = 2**32, 2**16
INTEGER_OPERATIONS: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "neg": operator.neg,
    "abs": abs,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
KEEPS_THE_BITS = r"mov|cvta|ld\.param|cvt\.[us]\d+\.[us]"
MAKES_A_NEW_WORD = r"selp|(?!ld\.).*f\d\d"  # these kernels do no arithmetic on their data, and make no choice


def width_of(opcode: str) -> int:
    """The bits of its last type."""
    numbers = re.findall(r"\d+", opcode)
    return int(numbers[-1]) if numbers else 32


@dataclass
class ThreadZero:
    arguments: list[str]  # their names
    registers: dict[str, Value] = field(default_factory=lambda: {"%tid.x": 0})
    images: dict[int, str] = field(default_factory=lambda: {0: "?"})  # where each begins in shared memory
    stored: dict[int, Value] = field(default_factory=dict)  # the words of the last argument

    def value_of(self, text: str) -> Value:
        """Of a constant, a register or a symbol, perhaps with `+offset`."""
        base, _, offset = re.sub(r"^0f", "0x", text).partition("+")
        value: Value
        if symbol := re.fullmatch(r"\w+_(\d+)", base):
            value = int(symbol[1]) * (ARGUMENT_SPAN if "param" in base else SHARED_SPAN)
        elif base[0] in "-0123456789":
            value = int(base, 0)
        else:
            value = self.registers.get(base)
        return None if value is None else value + int(offset or 0)

    def results_of(self, opcode: str, inputs: list[Value], count: int) -> list[Value]:
        bits, operation = width_of(opcode), INTEGER_OPERATIONS.get(opcode.partition(".")[0])
        if re.match(KEEPS_THE_BITS, opcode):
            return regrouped(inputs, bits, count)
        if opcode.startswith("ld.global") and inputs[0] is not None and bits * count >= 32:
            argument, byte = divmod(inputs[0], ARGUMENT_SPAN)
            loaded = words_of(self.arguments[argument], byte // 4, bits * count // 32)
            return regrouped(loaded, bits * count, count)
        if re.match(MAKES_A_NEW_WORD, opcode):
            return words_of(f"{opcode}#", 0, count)
        if None in inputs or not operation:
            return [None] * count
        return [operation(*inputs) % 2 ** (64 if "wide" in opcode else bits)]

    def store_shared(self, address: Value, values: list[Value]) -> None:
        """An argument's image begins where its first word goes."""
        source, place = WORD_NAMES.get(values[0], ("", None))
        if address is not None and place == 0:
            self.images[address] = source

    def store_global(self, address: Value, values: list[Value], bits: int) -> None:
        if address is not None and address // ARGUMENT_SPAN != len(self.arguments) - 1:
            return
        is_known = address and bits >= 32
        words = regrouped(values, bits, bits // 32) if is_known else [None]
        self.stored.update(enumerate(words, start=(address or 0) % ARGUMENT_SPAN // 4))
