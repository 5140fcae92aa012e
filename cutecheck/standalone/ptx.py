"""The instructions of a kernel's PTX that compute, move or synchronise, each as one line."""

import re
from collections import Counter

WATCHED = r"(wg)?mma\.|(ld|st)matrix|cp\.|fence\.(proxy|mbarrier)|m?bar(rier)?\.|fma\.|setmaxnreg"


def statements(ptx: str) -> list[tuple[str, list[str]]]:
    """Each instruction's opcode and operands."""
    pattern = r"(?m)(?:^|(?<=;))[\s{}]*(?:@\S+\s+)?([a-z][\w.:]*\w)(\s[^;]*)?;"
    code = re.findall(pattern, re.sub(r"//.*", "", ptx))
    return [(opcode, re.findall(r"\{[^}]*\}|\[[^\]]*\]|[^,\s]+", rest)) for opcode, rest in code]


def watched_instructions(ptx: str) -> list[str]:
    """In order. An operand is its constant, `r` for a register, `{4}` for four, or `[]` for an address."""
    code, constants, lines = statements(ptx), dict[str, str](), []
    # A register that is written twice, as a loop's counter is, holds no constant.
    varying = {x for x, count in Counter(x[0] for _, x in code if x).items() if count > 1 and x[0] == "%"}
    for at, (opcode, operands) in enumerate(code):
        shown = [shown_operand(operand, constants) for operand in operands]
        if re.match(WATCHED, opcode):
            lost = re.match(r"mma\.|wgmma\.mma", opcode) and not result_is_read(code, at)
            lines.append(plain_instruction(opcode, shown) + (" (its result is never read)" if lost else ""))
        if re.match(r"mov\.|setp\.ne\.b32", opcode) and "{" not in shown[1] and operands[0] not in varying:
            constants[operands[0]] = shown[1]
    return lines


def result_is_read(code: list[tuple[str, list[str]]], at: int) -> bool:
    later = code if any(opcode.startswith("bra") for opcode, _ in code[at:]) else code[at + 1 :]
    read = {name for _, operands in later for name in re.findall(r"%\w+", " ".join(operands[1:]))}
    return not read.isdisjoint(re.findall(r"%\w+", code[at][1][0]))


def shown_operand(operand: str, constants: dict[str, str]) -> str:
    group = {"{": f"{{{operand.count(',') + 1}}}", "[": "[]"}.get(operand[0])
    return group or (operand if operand[0] in "-0123456789" else constants.get(operand, "r"))


def plain_instruction(opcode: str, operands: list[str]) -> str:
    """Without the defaults, hints and names of shared memory that releases spell differently."""
    operands = operands[:3] if "try_wait" in opcode else operands[:-1] if "cache_hint" in opcode else operands
    opcode = re.sub(r"\.tile|\.L2::cache_hint|\.(release|acquire)\.cta|(?<=shared)::\w+", "", opcode)
    return " ".join([re.sub(r"\.shared(?=\.b\d)", "", opcode), *operands])
