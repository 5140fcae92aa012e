"""Whether a call's PTX does what some other PTX does: the same instructions, on the same operands.

Both are walked for a few threads. Integer glue is computed. Any other instruction gives a hash of its opcode
and its operands, so it has the same result in both only if those agree. One that acts is logged too.
"""

import hashlib
import re
from functools import cache

from cutecheck.standalone.integer_ptx import integer_instruction, type_bits
from cutecheck.standalone.ptx_program import (
    DATA_TYPE,
    Program,
    Step,
    call_text,
    has_result,
    one_spelling,
    read_program,
)

ACTS = (
    r"ld\.|st\.|atom|red|bar|mbarrier|fence|membar|cp\.|shfl|vote|match|elect|movmatrix|[ls][dt]matrix"
    r"|griddep|nanosleep|setmaxnreg|prefetch|.*try_cancel|addc|subc|madc|.*\.cc\."
)
COMMUTES = r"(add|addc|mul|mul24|min|max|fma|mad|madc|mad24)\."  # in its first two operands
MOST_STEPS = 2000


class Walk:
    """`given` holds the bits of the inputs, the pointers and some special registers."""

    def __init__(self, program: Program, start: int, given: dict[str, int]) -> None:
        self.program, self.start, self.given, self.salt = program, start, given, sum(given.values())
        self.registers: dict[str, int] = {}
        self.results: dict[str, int] = {}
        self.log: list[tuple[str, list[int]]] = []

    def run(self) -> None:
        position = self.start
        for _ in range(MOST_STEPS):
            step = self.program.steps[position]
            position += 1
            if step.opcode == "end":
                return
            if not step.guard or self.value(step.guard) & 1:
                if step.opcode == "bra":
                    position = self.program.labels[step.operands[0]]
                else:
                    self.perform(step)
        self.log.append(("a loop with no end", []))

    def value(self, word: str) -> int:
        if word in self.registers:
            return self.registers[word]
        if word[0] == "!":
            return self.value(word[1:]) ^ 1
        if word[0] in "-0123456789":
            return int(word[2:], 16) if word[:2] in ("0f", "0d") else int(word.rstrip("U"), 0) % 2**64
        if word[0] == "[":
            return sum(self.value(term.strip()) for term in word[1:-1].split("+")) % 2**64
        if self.program.writers.get(word, self.start) < self.start:
            self.registers[word] = 0
            self.perform(self.program.steps[self.program.writers[word]])  # it was made before the call
            return self.registers[word]
        return self.given[word] if word in self.given else self.hashed(word) % 2**32

    def hashed(self, *things: object) -> int:
        return int.from_bytes(
            hashlib.blake2b(repr((self.salt, things)).encode(), digest_size=8).digest(), "big"
        )

    def perform(self, step: Step) -> None:
        _, opcode, operands = step
        if opcode == "result":
            self.results[operands[0]] = self.value(operands[1])
            return
        targets, words = written_and_read(opcode, *operands)
        values = [self.given[words[0]]] if opcode == "port" else [self.value(word) for word in words]
        if opcode == "port" or opcode.startswith(("mov.", "cvta.")):
            results = moved(opcode, values, len(targets))
        elif computed := integer_instruction(opcode.replace("selp.f", "selp.b")):
            results = [computed(*values)]
        else:
            results = self.opaque(opcode, values, len(targets))
        self.registers.update(zip(targets, results, strict=False))

    def opaque(self, opcode: str, values: list[int], count: int) -> list[int]:
        values = [x % 2**32 if x >= 2**64 - 2**31 else x for x in values]  # -1 is the same at any width
        opcode = one_spelling(opcode)
        acts, commutes, bits = traits(opcode)
        if commutes:
            values[:2] = sorted(values[:2])
        if "try_wait" in opcode:
            values = values[:2]  # without the hint of how long to wait
        if opcode.startswith("mbarrier.arrive") and len(values) == 1:
            values.append(1)  # the count, where it is left out
        if acts:
            self.log.append((opcode, values))
        return [self.hashed(opcode, values, acts and len(self.log), x) % 2**bits for x in range(count)]


@cache
def written_and_read(opcode: str, *operands: str) -> tuple[list[str], list[str]]:
    split = has_result(opcode, list(operands))
    read = [re.findall(r"[^{},\s]+", x) if x[0] == "{" else [x] for x in operands[split:]]
    return re.findall(r"[%\w$]+", operands[0]) if split else [], [word for some in read for word in some]


def moved(opcode: str, values: list[int], count: int) -> list[int]:
    """`mov` also packs and unpacks."""
    if len(values) == count:
        return values
    bits = type_bits(opcode.rpartition(".")[2]) // max(len(values), count)
    if count == 1:
        return [sum(value % 2**bits << bits * index for index, value in enumerate(values))]
    return [(values[0] >> bits * index) % 2**bits for index in range(count)]


@cache
def traits(opcode: str) -> tuple[bool, bool, int]:
    """Whether it acts, whether it commutes, and the bits of its result."""
    types = [x for x in opcode.split(".") if re.fullmatch(DATA_TYPE, x)]
    bits = type_bits(types[0]) if types and not re.match(r"match|bfind|mapa", opcode) else 32
    return bool(re.match(ACTS, opcode)), bool(re.match(COMMUTES, opcode)), bits


def call_fault(
    program: Program, number: int, gives: str, forms: list[str], threads: list[dict[str, int]]
) -> str:
    """What is wrong, or nothing. `forms` are the right PTX, which leaves its results in x0, x1 and so on."""
    sizes = [2 ** type_bits(dtype) for dtype in gives.split()]

    def outcome(walked: Program, start: int, given: dict[str, int]) -> object:
        walk = Walk(walked, start, given)
        walk.run()
        return walk.log, [walk.results.get(f"x{index}", -1) % size for index, size in enumerate(sizes)]

    got = [outcome(program, program.labels[f"$call{number}"], given) for given in threads]
    for form in forms:
        results = "".join(f"result x{index}, x{index};" for index in range(len(sizes)))
        right = read_program(f"{form}; {results} end;")
        if all(outcome(right, 0, given) == own for given, own in zip(threads, got, strict=True)):
            return ""
    return f"the PTX is `{call_text(program, number)[:600]}`; right is `{forms[0]}`"
