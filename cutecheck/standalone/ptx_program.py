"""PTX as a list of steps, each opcode with all of its qualifiers, in one spelling."""

import re
from functools import cache
from typing import NamedTuple

from cutecheck.standalone.ptx import OPERAND

PIECE = r"([\w$]+):(?!:)|(?:@(!?[%\w$]+)\s+)?([a-z][\w.:]*)([^;]*);|\.[^;{]*;|(\{)"
DATA_TYPE = r"[subf]\d+(x\d)?|bf16(x2)?|tf32|u?e\dm\d(x\d)?|pred"
# What the manual says that an instruction means when the qualifier is left out.
IMPLIED = {
    r"atom|red\.(?!async)": {"relaxed", "gpu"},
    r"(ld|st)\.": {"weak"},
    r"mbarrier\.(expect|complete)_tx": {"relaxed", "cta"},
    r"mbarrier\.arrive": {"release", "cta"},
    r"mbarrier\.(try|test)_wait": {"acquire", "cta"},
    r"barrier\.cluster\.arrive": {"release"},
    r"barrier\.cluster\.wait": {"acquire"},
    r"barrier\.cta": {"cta"},
}
SYNONYMS = {
    r"^bar(\.cta)?\.(sync|arrive|red)": r"barrier.\2.aligned",
    r"shared::cta": "shared",
    r"^((ld|st|shfl)\..*\b)[suf](\d+)$": r"\1b\3",  # these only move bits
    r"^((atom|red)\..*\badd\b.*)s(32|64)$": r"\1u\3",
}


class Step(NamedTuple):
    guard: str  # a predicate, perhaps after a `!`
    opcode: str
    operands: list[str]


class Program(NamedTuple):
    steps: list[Step]
    labels: dict[str, int]
    writers: dict[str, int]  # of each register, the first


def read_program(ptx: str) -> Program:
    """A port is the step `port REGISTER, NAME` or `result NAME, REGISTER`. A call starts at a label."""
    text = re.sub(r"(?m)^.*// aside$", "", ptx[max(0, ptx.find(".entry")) :])
    text = re.sub(r"(?m)^.*// port (\w+) (\S+)$", r"port \2, \1;", text)
    text = re.sub(r"(?m)^.*// result (\w+) (\S+)$", r"result \1, \2;", text)
    text = re.sub(r"(?m)// end$", "end;", re.sub(r"// call (\d+)", r"$call\1:", text))
    text = re.sub(r"//.*|(?s:\A\.entry.*?\n\{)", "", text)
    program, scope = Program([], {}, {}), 0
    for label, guard, opcode, rest, brace in re.findall(PIECE, text):
        scope += bool(brace)
        if label:
            program.labels[scoped_label(label, scope)] = len(program.steps)
        elif opcode:
            operands = re.findall(OPERAND, re.sub(r"\s*\|\s*", "|", rest))
            if opcode.startswith("bra"):
                opcode, operands = "bra", [scoped_label(operands[0], scope)]
            if has_result(opcode, operands):
                for register in re.findall(r"[%\w$]+", operands[0]):
                    program.writers.setdefault(register, len(program.steps))
            program.steps.append(Step(guard, opcode, operands))
    return program


def scoped_label(label: str, scope: int) -> str:
    """Each copy of some inline assembly has the same labels, within braces of its own."""
    return label if label.startswith("$") else f"{label}#{scope}"


def has_result(opcode: str, operands: list[str]) -> bool:
    only_reads = re.match(r"bar(?!.*\.red)|bra|nanosleep|setmaxnreg|cp\.|tcgen05\.dealloc|result", opcode)
    return bool(operands) and not operands[0].startswith("[") and not only_reads


@cache
def one_spelling(opcode: str) -> str:
    """
    >>> one_spelling("atom.relaxed.cta.shared::cta.add.s32") == one_spelling("atom.shared.add.cta.u32")
    True
    """
    for pattern, plain in SYNONYMS.items():
        opcode = re.sub(pattern, plain, opcode)
    implied = {x for pattern, some in IMPLIED.items() if re.match(pattern, opcode) for x in some}
    name, *rest = opcode.split(".")
    types = [x for x in rest if re.fullmatch(DATA_TYPE, x)]
    return ".".join([name, *sorted(set(rest) - implied - set(types)), *types])


def call_text(program: Program, number: int) -> str:
    """One call's steps, with its ports' registers by their names."""
    start = program.labels[f"$call{number}"]
    end = next(x for x in range(start, len(program.steps)) if program.steps[x].opcode == "end")
    names, lines = {}, []
    for index, (guard, opcode, operands) in enumerate(program.steps[:end]):
        if opcode == "port":
            names[operands[0]] = operands[1]
        elif index >= start:
            lines.append(f"{guard and f'@{guard} '}{opcode} {', '.join(operands)}".strip())
    text = re.sub(r"%\w+", lambda found: names.get(found[0], found[0]), "; ".join(lines))
    return re.sub(r"result (\w+), ", r"\1 = ", text)
