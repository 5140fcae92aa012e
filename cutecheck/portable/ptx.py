"""The instructions of a kernel's PTX that compute, move or synchronise, each as one line."""

import re

WATCHED = r"(wg)?mma\.|(ld|st)matrix|cp\.|fence\.(proxy|mbarrier)|m?bar(rier)?\.|fma\.|setmaxnreg"


def watched_instructions(ptx: str) -> list[str]:
    """In order. An operand is its constant, `r` for a register, `{4}` for four, or `[]` for an address."""
    statement = r"(?:^|(?<=;))[\s{}]*(?:@\S+\s+)?([a-z][\w.:]*\w)(\s[^;]*)?;"
    code = re.findall(statement, re.sub(r"//.*", "", ptx), re.MULTILINE)
    code = [(opcode, re.findall(r"\{[^}]*\}|\[[^\]]*\]|[^,\s]+", rest)) for opcode, rest in code]
    written = [operands[0] for _, operands in code if operands]
    constants: dict[str, str] = {}
    lines = []
    for at, (opcode, operands) in enumerate(code):
        shown = [shown_operand(operand, constants) for operand in operands]
        if re.match(WATCHED, opcode):
            lost = re.match(r"mma\.|wgmma\.mma", opcode) and not result_is_read(code, at)
            lines.append(plain_instruction(opcode, shown) + (" (its result is never read)" if lost else ""))
        if re.match(r"mov\.|setp\.ne\.b32", opcode) and "{" not in shown[1]:
            varies = operands[0][0] == "%" and written.count(operands[0]) > 1  # as a loop's counter does
            constants[operands[0]] = "r" if varies else shown[1]
    return lines


def result_is_read(code: list[tuple[str, list[str]]], at: int) -> bool:
    loops = any(opcode.startswith("bra") for opcode, _ in code[at:])
    read = " ".join(" ".join(operands[1:]) for _, operands in code[0 if loops else at + 1 :])
    return bool(set(re.findall(r"%\w+", read)) & set(re.findall(r"%\w+", code[at][1][0])))


def shown_operand(operand: str, constants: dict[str, str]) -> str:
    group = {"{": f"{{{operand.count(',') + 1}}}", "[": "[]"}.get(operand[0])
    return group or (operand if operand[0] in "-0123456789" else constants.get(operand, "r"))


def plain_instruction(opcode: str, operands: list[str]) -> str:
    """Without the defaults, hints and names of shared memory that releases spell differently."""
    operands = operands[:3] if "try_wait" in opcode else operands[:-1] if "cache_hint" in opcode else operands
    opcode = re.sub(r"\.tile|\.L2::cache_hint|\.(release|acquire)\.cta|(?<=shared)::\w+", "", opcode)
    return " ".join([re.sub(r"\.shared(?=\.b\d)", "", opcode), *operands])
