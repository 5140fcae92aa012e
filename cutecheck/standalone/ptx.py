"""The instructions of a kernel's PTX that a check watches, each as one line."""

import difflib
import re
from collections import Counter
from typing import NamedTuple

STATEMENT = r"(?m)(?:^|(?<=;))[\s{}]*(?:@\S+\s+)?([a-z][\w.:]*\w)(\s[^;]*)?;"
OPERAND = r"\{[^}]*\}|\[[^\]]*\]|[^,\s]+"  # a group of registers, an address, or a single word
MAKES_A_PRODUCT = r"mma\.|wgmma\.mma"
# Releases spell these differently: defaults, hints, and the names of shared memory.
SPELLING = r"\.tile|\.L2::cache_hint|\.(release|acquire)\.cta|(?<=shared)::\w+"


class Statement(NamedTuple):
    opcode: str
    operands: list[str]


def statements(ptx: str) -> list[Statement]:
    without_comments = re.sub(r"//.*", "", ptx)
    found = re.findall(STATEMENT, without_comments)
    return [Statement(opcode, re.findall(OPERAND, rest)) for opcode, rest in found]


def watched_instructions(ptx: str, watched: str) -> list[str]:
    """In order. An operand is its constant, `r` for a register, `{4}` for four, or `[]` for an address."""
    code = statements(ptx)
    writes = Counter(operands[0] for _, operands in code if operands)
    constants: dict[str, str] = {}
    lines = []
    for position, (opcode, operands) in enumerate(code):
        shown = [shown_operand(operand, constants) for operand in operands]
        if re.match(watched, opcode):
            is_lost = re.match(MAKES_A_PRODUCT, opcode) and not result_is_read(code, position)
            lines.append(
                plain_instruction(opcode, shown) + (" (its result is never read)" if is_lost else "")
            )
        if re.match(r"mov\.|setp\.ne\.b32", opcode) and "{" not in shown[1]:
            # A register that is written twice, as a loop's counter is, holds no constant.
            varies = operands[0].startswith("%") and writes[operands[0]] > 1
            if not varies:
                constants[operands[0]] = shown[1]
    return lines


def result_is_read(code: list[Statement], position: int) -> bool:
    may_loop = any(opcode.startswith("bra") for opcode, _ in code[position:])
    later = code if may_loop else code[position + 1 :]
    read = {name for _, operands in later for name in re.findall(r"%\w+", " ".join(operands[1:]))}
    return not read.isdisjoint(re.findall(r"%\w+", code[position].operands[0]))


def shown_operand(operand: str, constants: dict[str, str]) -> str:
    if operand.startswith("{"):
        return f"{{{operand.count(',') + 1}}}"
    if operand.startswith("["):
        return "[]"
    return operand if operand[0] in "-0123456789" else constants.get(operand, "r")


def plain_instruction(opcode: str, operands: list[str]) -> str:
    if "try_wait" in opcode:
        operands = operands[:3]  # without the hint of how long to wait
    elif "cache_hint" in opcode:
        operands = operands[:-1]
    opcode = re.sub(r"\.shared(?=\.b\d)", "", re.sub(SPELLING, "", opcode))
    return " ".join([opcode, *operands])


def ptx_fault(ptx: str, watched: str, right: list[str] | set[str]) -> str:
    """What is wrong, or nothing. Against a set, order and repeats do not count."""
    got = watched_instructions(ptx, watched)
    if isinstance(right, set):
        got, right = sorted(set(got)), sorted(right)
    if got == right:
        return ""
    faults = []
    for verb, more, fewer in (("lacks", right, got), ("has an unasked", got, right)):
        if lines := Counter(more) - Counter(fewer):
            counted = [line if count == 1 else f"{count} x {line}" for line, count in lines.items()]
            faults.append(f"{verb} {'; '.join(counted)}")
    headline = f"the PTX {', and '.join(faults) or 'has its instructions in the wrong order'}"
    changes = [line for line in difflib.ndiff(right, got) if not line.startswith("?")]
    return "\n".join([headline, "(- right, + got)", *changes])
