"""Scalars, constants, pointers and structures arrive as given, at the parameter that Python means."""

import math
import struct
from collections.abc import Iterator
from typing import Any

from cutecheck.cases.calling.routes import ROUTES, bug_that_gives, on_routes
from cutecheck.check.claim import ExpectedBug
from cutecheck.check.kinds.questions import Question, QuestionCase, TracingQuestions
from cutecheck.standalone.calling import arguments as witnesses
from cutecheck.standalone.calling.structures import structure_received
from cutecheck.standalone.questions import REFUSED

SUBJECT = "arguments"
# In the order of the witness's parameters. A float has its bits of exponent and of fraction.
SCALARS = "Boolean Int64 Uint8 Float64 Int16 Float16 Uint32 Int8 Uint64 BFloat16 Int32 Float32 Uint16".split()  # noqa: SIM905
FLOATS = {"Float64": (11, 52), "Float32": (8, 23), "Float16": (5, 10), "BFloat16": (8, 7)}
HALF_FLOATS = ("4.6.0", "16-bit floats as arguments of an exported or TVM-FFI function")
UNTYPED = ("Boolean", "Int32", "Float32")  # what Python's bool, int and float become


def width_of(dtype: str) -> int:
    return 1 if dtype == "Boolean" else int(dtype.lstrip("BFUIaeilnot"))


def as_int64(value: int) -> int:
    return int(struct.unpack("q", struct.pack("Q", value % 2**64))[0])


def integer_limits(dtype: str) -> dict[str, int]:
    bits, is_signed = width_of(dtype), dtype.startswith("Int")
    least, most = -(2 ** (bits - 1)) * is_signed, 2 ** (bits - is_signed) - 1
    pattern = 0x0123456789ABCDEF % 2 ** max(1, bits - 1)
    return {"least": least, "most": most, "pattern": pattern, "small": -1 if is_signed else 1}


def float_limits(dtype: str) -> dict[str, tuple[float, int]]:
    """Each as a value, and as the bits of the nearest float of the type."""
    exponent, fraction = FLOATS[dtype]
    bias, sign, ulp = 2 ** (exponent - 1) - 1, 1 << exponent + fraction, 2.0**-fraction
    one, infinity = bias << fraction, 2 * bias + 1 << fraction
    return {
        "least": (-math.inf, sign | infinity),
        "most": (math.ldexp(2 - ulp, bias), infinity - 1),
        "pattern": (-1.25 - ulp, sign | one | 1 << fraction - 2 | 1),
        "small": (math.ldexp(ulp, 1 - bias), 1),
        "zero": (-0.0, sign),
        "rounded-up": (1 + 0.75 * ulp, one + 1),
        "rounded-down": (1 + 0.25 * ulp, one),
    }


def scalar_question(route: str, level: str, is_wrapped: bool, types: Any = SCALARS) -> Question:
    texts, right = {}, {}
    for dtype in types:
        if dtype in FLOATS:
            value, bits = float_limits(dtype)[level]
        else:
            value = bits = integer_limits(dtype).get(level, 0)
            if route.startswith("ffi"):  # its integers are of 64 bits with a sign
                value = bits = min(bits, 2**63 - 1)
        texts[dtype], right[dtype] = repr(value), as_int64(bits)
    bugs = []
    if level == "rounded-up" and "BFloat16" in types:
        bugs = [bug_that_gives("bfloat16_argument_truncated", right | {"BFloat16": right["BFloat16"] - 1})]
    elif (route, level, is_wrapped) == ("direct", "most", False) and "Uint8" in types:
        bugs = [
            bug_that_gives("unsigned_argument_taken_as_signed", right | {f"Uint{n}": -1 for n in (8, 16, 32)})
        ]
    form = "wrapped" if is_wrapped else "plain" if types is SCALARS else "untyped"
    return Question(f"{level}-{form}", (route, is_wrapped, texts), right, bugs=bugs)


def scalar_questions(route: str) -> Iterator[Question]:
    for level in float_limits("Float32"):
        yield scalar_question(route, level, is_wrapped=False)
    for level in ("least", "most"):
        yield scalar_question(route, level, is_wrapped=True)
        if route != "reloaded":  # a C header needs each parameter's type
            yield scalar_question(route, level, False, UNTYPED)


def binding_questions(route: str) -> Iterator[Question]:
    """Python binds the same call to a plain function of the same signature."""

    def plain(a: int, b: int = 20, c: int = 30, *, d: int = 40, e: int = 50) -> list[int]:
        return [a, b, c, d, e]

    calls = [
        (1, ""),
        (2, "e"),
        (3, ""),
        (3, "ed"),
        (0, "ca"),
        (1, "dcb"),
        (0, "b"),
        (4, ""),
        (1, "a"),
        (1, "f"),
    ]
    for count, names in calls:
        positional, named = tuple(range(1, 1 + count)), {name: ord(name) for name in names}
        try:
            right: Any = plain(*positional, **named)
        except TypeError:
            right = REFUSED
        in_order = ExpectedBug("compiled_keywords_bound_by_order", r"^got \[")
        bugs = [in_order] * (route == "compiled" and names in ("e", "ed", "ca", "dcb", "a"))
        yield Question("-".join([str(count), *names]), (route, positional, named), right, bugs=bugs)


def constant_questions(route: str) -> Iterator[Question]:
    pairs = {"numbers": (2**70, -0.5), "true-and-one": (True, 1), "others": ("text", (None, (1, 2)))}
    return (Question(name, (route, *pair), ([5, 6], repr(pair))) for name, pair in pairs.items())


def pointer_questions(route: str) -> Iterator[Question]:
    """A step keeps as much of the alignment as divides it."""
    pointers = [("Float64", "generic", None, 0), ("Int8", "gmem", 128, 32), ("Float16", "gmem", 16, -3)]
    for dtype, space, alignment, step in pointers:
        address, size = 2**46 + 2**31 + 128, width_of(dtype) // 8
        right = [
            address + step * size,
            math.gcd(alignment or size, step * size),
            8 * size,
            int(space == "gmem"),
        ]
        yield Question(
            f"{dtype}-{space}",
            (route, dtype, space, address, alignment, step),
            right,
            since="4.5.0" if step else "0",
        )


def made_pointer_questions() -> Iterator[Question]:
    """With no alignment given, a pointer needs that of its type, and any byte will do for a narrower one."""
    divides = [ExpectedBug("make_ptr_int4_divides_by_zero", "^got ZeroDivisionError")]
    sizes = {dtype: width_of(dtype) // 8 for dtype in SCALARS[1:]} | {"Float8E4M3FN": 1, "TFloat32": 4}
    for dtype, size in sizes.items():
        yield Question(dtype, (dtype, 4096 + size, None, False), 4096 + size)
        if size > 1:
            yield Question(f"{dtype}-misaligned", (dtype, 4096 + size // 2, None, False), REFUSED)
    for dtype in ("Int4", "Float4E2M1FN", "Float6E2M3FN", "Float6E3M2FN", "Boolean"):
        yield Question(dtype, (dtype, 4097, None, False), 4097, bugs=divides)
        yield Question(f"{dtype}-aligned", (dtype, 4112, 16, False), 4112)
    yield Question("less-aligned-than-promised", ("Int8", 4112, 32, False), REFUSED)
    yield Question("ctypes", ("Int32", 2**46 + 4, None, True), 2**46 + 4)


def structure_questions(route: str) -> Iterator[Question]:
    kinds = ["tuple", "list", "nested", "with-none", "namedtuple"]
    kinds += ["dataclass"] * (route != "ffi-reloaded") + ["protocol", "adapter"] * ("ffi" not in route)
    values = -128, -(2**62) - 1, 2**31 - 1
    for kind in kinds:
        since = "4.5.0" if kind in ("namedtuple", "dataclass") else "0"
        yield Question(kind, (route, kind, values, 9), [*values, 9], since=since)


ARGUMENT_CASES = [
    *on_routes(witnesses.scalars_received, "scalars", SUBJECT, scalar_questions, ROUTES[:2]),
    *on_routes(
        witnesses.scalars_received, "scalars", SUBJECT, scalar_questions, ROUTES[2:], since=HALF_FLOATS
    ),
    # An object file keeps no names or defaults for TVM-FFI, and a C header has no form for a structure.
    *on_routes(witnesses.parameters_bound, "keywords", SUBJECT, binding_questions, ROUTES[:-1]),
    *on_routes(witnesses.constants_received, "constants", SUBJECT, constant_questions),
    *on_routes(witnesses.pointer_received, "pointers", SUBJECT, pointer_questions),
    *on_routes(
        structure_received, "structures", SUBJECT, structure_questions, [x for x in ROUTES if x != "reloaded"]
    ),
]
POINTER_CASES = [
    QuestionCase(witnesses.pointer_made, "make_ptr", SUBJECT, TracingQuestions, made_pointer_questions)
]
