"""The loads and stores in PTX, as `ld.global 16`: their space and their bytes, whatever their types."""

import re
from collections import Counter

from cutecheck.standalone.probing import returned_words
from cutecheck.standalone.ptx import statements


def memory_accesses(ptx: str) -> list[str]:
    """One that a predicate or a branch can skip starts with `if`."""
    accesses, may_be_skipped = [], False
    for line in map(str.strip, ptx.splitlines()):
        if re.match(r"\$\w+:|@\S+\s+bra", line):
            may_be_skipped = line.startswith("@")
        found = re.match(r"(@\S+\s+)?(ld|st)(?:\.(global|shared|local))?\S*?(?:\.v(\d))?\.[a-z](\d+)\s", line)
        if found and ".param" not in line:
            predicate, verb, space, count, bits = found.groups()
            access = f"{verb}.{space or 'generic'} {int(count or 1) * int(bits) // 8}"
            accesses.append(f"if {access}" if predicate or may_be_skipped else access)
    return accesses


def stored_constants(ptx: str) -> list[int | str]:
    """The 64-bit words that go to global memory, by their address. A register that varies keeps its name."""
    constants: dict[str, str] = {}
    words: dict[int, int | str] = {}
    for opcode, operands in statements(ptx):
        if opcode.startswith("mov"):
            constants[operands[0]] = operands[1]
        if re.fullmatch(r"st\.global.*64", opcode):
            start = int(operands[0].strip("[]").partition("+")[2] or 0)
            for place, name in enumerate(re.findall(r"[^{}, ]+", operands[1])):
                value = constants.get(name, name)
                words[start + 8 * place] = int(value) if value.lstrip("-").isdigit() else value
    return [words[address] for address in sorted(words)]


def probe_ptx_fault(ptx: str, place: int, right: tuple[str, ...] | str) -> str:
    """What is wrong with the code between two barriers, or nothing. It must at least store something."""

    def counted(accesses: Counter[str]) -> str:
        return ", ".join(f"{count} x {access}" for access, count in sorted(accesses.items()))

    part = re.split(r"\bbar(?:rier)?\.sync\b.*", ptx)[place + 1]
    if isinstance(right, str):
        returned = returned_words(stored_constants(part))
        # Older releases leave some of it to run time.
        known = re.sub(r"%\w+", lambda _: r"-?\d+", re.escape(returned))
        return "" if re.fullmatch(known, right) else f"the PTX returns {returned}; right is {right}"
    got = Counter(memory_accesses(part))
    if not right:
        return "" if any("st." in access for access in got) else "the PTX stores nothing"
    return "" if got == Counter(right) else f"the PTX has {counted(got)}; right is {counted(Counter(right))}"


def access_kinds_fault(ptx: str, right: tuple[str, ...]) -> str:
    got = sorted(set(memory_accesses(ptx)))
    return "" if got == sorted(right) else f"the PTX has {got}; right is {sorted(right)}"


def global_accesses_fault(ptx: str, right: dict[str, int]) -> str:
    every = (access.removeprefix("if ") for access in memory_accesses(ptx))
    got = dict(Counter(access for access in every if ".shared" not in access))
    return "" if got == right else f"the PTX has {got}; right is {right}"
