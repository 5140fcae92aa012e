"""A PTX instruction as people paste it, and the rule that it breaks if it is not legal."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from cutecheck.base.errors import UnableError
from cutecheck.oracle.families.family import FP8, INT8, Row
from cutecheck.oracle.families.warpgroup import INTEGER_N
from cutecheck.oracle.instructions import Mma, every_mma
from cutecheck.show.charts import Chart, matrix_copy_chart, mma_chart, spelled

OPCODE = re.compile(
    r"(?<![\w.])((?:wg)?mma|(?:ld|st)matrix)(?!\.(?:fence|commit_group|wait_group)\b)((?:\.[\w:]*)+|$)"
)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
SHAPE, TYPE = re.compile(r"m(\d{1,9})n(\d{1,9})k(\d{1,9})"), re.compile(r"(?:bf|tf|[fsub])\d+|e\dm\d")
ROUNDINGS = ("rn", "rz", "rm", "rp")
INT4, SMALL_FLOATS = ("s4", "u4"), (*FP8, "e3m2", "e2m3", "e2m1")
# Legal PTX that the oracle has no map of: the small shapes, the types below 8 bits, and most sparse forms.
BEYOND_THE_TABLE = (
    ("mma", Row(8, [8], [4], ["f16"], ["f16", "f32"], "sm_70")),
    ("mma", Row(8, [8], [16], INT8, ["s32"], "sm_75")),
    ("mma", Row(8, [8], [32], INT4, ["s32"], "sm_75")),
    ("mma", Row(16, [8], [32, 64], INT4, ["s32"], "sm_80")),
    ("mma", Row(8, [8], [128], ["b1"], ["s32"], "sm_75")),
    ("mma", Row(16, [8], [128, 256], ["b1"], ["s32"], "sm_80")),
    ("mma", Row(16, [8], [32], SMALL_FLOATS, ["f16", "f32"], "sm_120a")),
    ("mma", Row(16, [8], [64], ["e2m1"], ["f32"], "sm_120a")),
    ("mma.sp", Row(16, [8], [8, 16], ["tf32"], ["f32"], "sm_80")),
    ("mma.sp", Row(16, [8], [32, 64], INT8, ["s32"], "sm_80")),
    ("mma.sp", Row(16, [8], [64, 128], INT4, ["s32"], "sm_80")),
    ("mma.sp", Row(16, [8], [64], SMALL_FLOATS, ["f16", "f32"], "sm_120a")),
    ("mma.sp", Row(16, [8], [128], ["e2m1"], ["f32"], "sm_120a")),
    ("wgmma", Row(64, INTEGER_N, [256], ["b1"], ["s32"], "sm_90a")),
)
EXAMPLES = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 or ldmatrix.sync.aligned.m8n8.x4.shared.b16"
NEAREST = 3


@dataclass(frozen=True)
class Asked:
    family: str
    shapes: list[tuple[int, ...]]  # there should be one
    types: list[str]  # D, A, B and perhaps C
    others: list[str]


def chart_of_mnemonic(typed: str) -> Chart:
    """It may have operands, a predicate, comments, or the quotes of inline assembly around it."""
    whole = typed.lower().replace(r"\n", "\n").replace(r"\t", " ")
    for kept in (COMMENT.sub(" ", whole), whole):  # the instruction itself may be in a comment
        text = re.sub(r'"\s*"', "", kept).replace('"', " ").strip()
        if found := OPCODE.search(text):
            break
    else:
        what = f"{typed.strip()[:80]!r} is not an mma, wgmma.mma_async, ldmatrix or stmatrix instruction"
        raise UnableError(f"{what}, nor one of tcgen05 or a descriptor; try {_guessed(text)}")
    words = [word for word in found[2].split(".") if word not in ("", "sync", "aligned")]
    if found[1].endswith("matrix"):
        return _matrix_copy(found[0], found[1], words)
    asked = _sorted_out(found[1], words)
    if rule := _broken_rule(asked):
        raise UnableError(f"{found[0]}: {rule}. The nearest legal ones are {_listed(_nearest(asked))}")
    (m, n, k), types = asked.shapes[0], ".".join(asked.types[:3])
    mma = every_mma()[f"{asked.family}.m{m}n{n}k{k}.{types}"]
    return mma_chart(mma, _source_of_a(mma, text[found.end() :]))


@cache
def _unmapped() -> dict[str, Mma]:
    """A sparse WGMMA is a dense one with twice the K."""
    forms = [replace(x, family="wgmma.sp", k=2 * x.k) for x in every_mma().values() if x.family == "wgmma"]
    for family, row in BEYOND_THE_TABLE:
        choices = product(row.ns, row.ks, row.inputs, row.inputs, row.accumulators)
        forms += [Mma(family, row.m, *choice, row.needs, in_dsl=False) for choice in choices]
    return {mma.name: mma for mma in forms if mma.name not in every_mma()}


def _sorted_out(family: str, words: list[str]) -> Asked:
    sparse = [word for word in words if word in ("sp", "sp::ordered_metadata")]
    shapes = [tuple(map(int, shape.groups())) for shape in map(SHAPE.fullmatch, words) if shape]
    others = [x for x in words if not (SHAPE.fullmatch(x) or TYPE.fullmatch(x) or x in sparse)]
    return Asked(family + ".sp" * bool(sparse), shapes, list(filter(TYPE.fullmatch, words)), others)


def _broken_rule(asked: Asked) -> str:
    name = {"mma": "mma.sync"}.get(asked.family, asked.family)
    if len(asked.shapes) != 1:
        return f"{name} takes one shape, such as {'m64n8k16' if 'wg' in name else 'm16n8k16'}"
    if len(asked.types) not in ((3,) if "wg" in name else (3, 4)):
        return f"{name} takes the types of {'D, A and B' if 'wg' in name else 'D, A, B and C'}, in that order"
    (m, n, k), (d, a, b, *c) = asked.shapes[0], asked.types
    c_fits = c in ([], [d]) or (d, a, c) == ("f32", "f16", ["f16"])  # m8n8k4 may widen its C
    if c_fits and f"{asked.family}.m{m}n{n}k{k}.{d}.{a}.{b}" in _unmapped():
        return "PTX has such forms, but cutecheck has no map of them"
    legal = [mma for mma in every_mma().values() if mma.family == asked.family]
    if all(mma.a != a for mma in legal):
        legal += [mma for mma in _unmapped().values() if mma.family == asked.family]
    choices = (
        (a, "a", f"A of {name}"),
        (b, "b", f"with {a} for A, B"),
        (d, "accumulator", f"with {a} inputs, the accumulator"),
        (m, "m", f"M of {a} {name}"),
        (k, "k", f"K of {a} {name}{f' with M = {m}' * (a in ('f64', 'b1', *INT4))}"),
        (n, "n", f"N of {a} {name}"),
    )
    for value, field, subject in choices:
        allowed = list(dict.fromkeys(getattr(mma, field) for mma in legal))
        if value not in allowed:
            return f"{subject} must be {_allowed(allowed)}, not {value}"
        legal = [mma for mma in legal if getattr(mma, field) == value]
    return (
        f"C must have D's type, {d}, not {c[0]}"
        if c and c != [d]
        else _broken_by_a_qualifier(asked, legal[0])
    )


def _broken_by_a_qualifier(asked: Asked, mma: Mma) -> str:
    majors = [word for word in asked.others if word in ("row", "col")]
    if majors and mma.family != "wgmma" and majors != ["row", "col"]:
        return f"its layouts must be .row.col, not .{'.'.join(majors)}"
    if "satfinite" in asked.others and mma.accumulator != "s32":
        return ".satfinite is for integers alone"
    known = [
        "satfinite",
        *(["mma_async"] if mma.family == "wgmma" else majors),
        *ROUNDINGS * (mma.a == "f64"),
    ]
    return next((f"up to sm_90a it takes no .{word}" for word in asked.others if word not in known), "")


def _allowed(values: list[int] | list[str]) -> str:
    """A long list of N ends in equal steps."""
    if len(values) < 10:
        return _listed(map(str, values), "or")
    ns = list(map(int, values))
    step = ns[-1] - ns[-2]
    return _listed([*(str(n) for n in ns if n % step), f"a multiple of {step} from {step} to {ns[-1]}"], "or")


def _nearest(asked: Asked) -> list[str]:
    """The inputs' types matter most, as they are what the user has."""

    def distance(mma: Mma) -> tuple[float, int]:
        types = zip((mma.accumulator, mma.a, mma.b), asked.types, (0.75, 2, 1.5), strict=False)
        sides = list(zip((mma.m, mma.n, mma.k), asked.shapes[0] if asked.shapes else (), strict=False))
        wrong = sum(weight for ours, theirs, weight in types if ours != theirs)
        wrong += sum(
            0.5 + abs(math.log2(ours / max(1, theirs))) / 8 for ours, theirs in sides if ours != theirs
        )
        return wrong + 3 * (mma.family != asked.family.replace("wgmma.sp", "wgmma")), mma.n

    return [spelled(mma) for mma in sorted(every_mma().values(), key=distance)[:NEAREST]]


def _guessed(text: str) -> str:
    """For a bare shape, or a misspelled name."""
    asked = _sorted_out("mma", re.findall(r"\w+", text))
    if not asked.shapes:
        return EXAMPLES
    family = "wgmma" if asked.shapes[0][0] == 64 else "mma"
    return _listed(_nearest(Asked(family, asked.shapes, asked.types, [])), "or")


def _source_of_a(mma: Mma, operands: str) -> str:
    """Registers come in braces, or as the manual's `a`. It is "" where the operands don't tell."""
    text = re.sub(r"\{\w*\}", "?", operands.partition(";")[0])  # a format string's field may be anything
    listed = [operand.strip() for operand in re.sub(r"\{+[^{}]*\}+", "{}", text).split(",")]
    if len(listed) < 3:
        return ""
    if listed[1] in ("{}", "a"):
        return "rmem"
    # A shell expands braces away, which leaves D without them, or more operands than the descriptor form has.
    most = 4 if mma.accumulator == "s32" else 8 if mma.input_bits == 16 else 6
    intact = listed[0] == "{}" and len(listed) <= most
    return "smem" if re.fullmatch(r"[%$]?[\w-]+", listed[1]) and (intact or "desc" in listed[1]) else ""


def _matrix_copy(opcode: str, family: str, words: list[str]) -> Chart:
    counts = [int(word[1:]) for word in words if re.fullmatch(r"x\d{1,9}", word)]
    known = r"x\d+|m8n8|b16|trans|shared(::cta)?"
    stray = next((word for word in words if not re.fullmatch(known, word)), "")
    if counts in ([1], [2], [4]) and not stray:
        return matrix_copy_chart(family, counts[0], "trans" in words)
    rule = "it moves 1, 2 or 4 matrices, as .x1, .x2 or .x4"
    if stray:
        rule = f"up to sm_90a it takes .m8n8 matrices of .b16 in .shared, and no .{stray}"
    forms = sorted(
        product((1, 2, 4), (False, True)),
        key=lambda form: (form[1] != ("trans" in words), abs(form[0] - (counts or [4])[0])),
    )
    nearest = _listed(matrix_copy_chart(family, *form).title for form in forms[:NEAREST])
    raise UnableError(f"{opcode}: {rule}. The nearest legal ones are {nearest}")


def _listed(words: Iterable[str], last_joint: str = "and") -> str:
    *most, last = words
    return f"{', '.join(most)} {last_joint} {last}" if most else last
