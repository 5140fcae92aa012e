"""A PTX instruction as people paste it, and the rule that it breaks if it is not legal."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from cutecheck.errors import UnableError
from cutecheck.oracle.instructions import Mma, every_mma
from cutecheck.show.charts import Chart, matrix_copy_chart, mma_chart, spelled

OPCODE = re.compile(r"(?<![\w.])((?:wg)?mma|(?:ld|st)matrix)((?:\.[\w:]*)+|$)")
SHAPE, TYPE = re.compile(r"m(\d{1,9})n(\d{1,9})k(\d{1,9})"), re.compile(r"(?:bf|tf|[fsub])\d+|e\dm\d")
ROUNDINGS = ("rn", "rz", "rm", "rp")
# Legal PTX that the oracle has no map of: the small shapes, the types below 8 bits, and most sparse forms.
BEYOND_THE_TABLE = re.compile(
    r"mma m8n8k4 f(16|32)\.f16\.f16|mma m8n8k16 s32(\.[su]8){2}|.*\.([su]4|b1|e2m1|e2m3|e3m2)\b.*"
    r"|mma\.sp \S+ \w+\.(tf32|[su]8|e\dm\d)\..*|wgmma\.sp .*"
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
    """It may have operands, a predicate, or the quotes of inline assembly around it."""
    text = re.sub(r"\\[nt]", " ", re.sub(r'"\s*"', "", typed.lower())).replace('"', " ").strip()
    if not (found := OPCODE.search(text)):
        what = f"{typed.strip()[:80]!r} is not an mma, wgmma, ldmatrix or stmatrix instruction"
        raise UnableError(f"{what}, which are those with fragments to show; try {_guessed(text)}")
    words = [word for word in found[2].split(".") if word not in ("", "sync", "aligned")]
    if found[1].endswith("matrix"):
        return _matrix_copy(found[0], found[1], words)
    asked = _sorted_out(found[1], words)
    if rule := _broken_rule(asked):
        raise UnableError(f"{found[0]}: {rule}. The nearest legal ones are {_listed(_nearest(asked))}")
    (m, n, k), types = asked.shapes[0], ".".join(asked.types[:3])
    return mma_chart(every_mma()[f"{asked.family}.m{m}n{n}k{k}.{types}"], _source_of_a(text[found.end() :]))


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
    if BEYOND_THE_TABLE.fullmatch(f"{asked.family} m{m}n{n}k{k} {d}.{a}.{b}"):
        return "PTX has such forms, but cutecheck has no map of them"
    legal = [mma for mma in every_mma().values() if mma.family == asked.family]
    choices = (
        (a, "a", f"A of {name}"),
        (b, "b", f"with {a} for A, B"),
        (d, "accumulator", f"with {a} inputs, the accumulator"),
        (m, "m", f"M of {a} {name}"),
        (k, "k", f"K of {a} {name}{f' with M = {m}' * (a == 'f64')}"),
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


def _source_of_a(operands: str) -> str:
    """Registers come in braces, or as the manual's `a`. Anything else is a descriptor."""
    listed = re.sub(r"\{[^{}]*\}", "a", operands.partition(";")[0]).split(",")
    return "" if len(listed) < 3 else "rmem" if listed[1].strip() == "a" else "smem"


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
