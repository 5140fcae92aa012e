"""The functions of `cute.math` that are right within a bound.

The DSL states none. A plain function is CUDA's, whose bounds are in the Programming Guide's "Mathematical
Functions", and an approximate one is an instruction, whose bound is in the PTX manual.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cutecheck.cases.intrinsics.draws import Draw, between, spread, uniform, with_edges
from cutecheck.cases.intrinsics.row import Routine, Row, Table, dotted, keywords
from cutecheck.cases.intrinsics.tables.exact_math import math_row, of_tensors
from cutecheck.cases.intrinsics.tables.packed import LOG2_E, fast_exp
from cutecheck.oracle.intrinsics.floats import around

SPECIAL = (0.0, -0.0, 1.0, -1.0, math.inf, -math.inf, math.nan)


class Function(NamedTuple):
    exact: Callable[..., Any]  # of long doubles
    ulps: tuple[int, int]  # of f32, and of f64
    sizes: tuple[int, int]  # of its inputs, as powers of two
    signs: tuple[int, ...] = (1, -1)
    inputs: int = 1


POSITIVE = (1,) * 15 + (-1,)
# Python has `erf` and `erfc` in double precision only, so their f64 bounds are 2 ulps wider than CUDA's.
PLAIN = {
    "sin": Function(np.sin, (2, 2), (-10, 24)),
    "cos": Function(np.cos, (2, 2), (-10, 24)),
    "tan": Function(np.tan, (4, 2), (-10, 24)),
    "asin": Function(np.arcsin, (2, 2), (-8, 0)),
    "acos": Function(np.arccos, (2, 2), (-8, 0)),
    "atan": Function(np.arctan, (2, 2), (-10, 10)),
    "atan2": Function(np.arctan2, (3, 2), (-6, 6), inputs=2),
    "sinh": Function(np.sinh, (3, 2), (-10, 6)),
    "cosh": Function(np.cosh, (2, 1), (-10, 6)),
    "tanh": Function(np.tanh, (2, 1), (-10, 5)),
    "asinh": Function(np.arcsinh, (3, 3), (-10, 14)),
    "acosh": Function(np.arccosh, (4, 3), (0, 14), POSITIVE),
    "atanh": Function(np.arctanh, (3, 2), (-8, 0)),
    "exp": Function(np.exp, (2, 1), (-8, 7)),
    "exp2": Function(np.exp2, (2, 1), (-8, 8)),
    "expm1": Function(np.expm1, (1, 1), (-20, 6)),
    "log": Function(np.log, (1, 1), (-20, 14), POSITIVE),
    "log2": Function(np.log2, (1, 1), (-20, 14), POSITIVE),
    "log10": Function(np.log10, (2, 1), (-20, 14), POSITIVE),
    "log1p": Function(np.log1p, (1, 1), (-20, 6)),
    "erf": Function(math.erf, (2, 4), (-10, 3)),
    "erfc": Function(math.erfc, (4, 7), (-10, 3)),
    "rsqrt": Function(lambda x: 1 / np.sqrt(x), (2, 1), (-20, 14), POSITIVE),
    "cbrt": Function(np.cbrt, (1, 1), (-20, 14)),
    "pow": Function(np.power, (4, 2), (-4, 4), POSITIVE, inputs=2),
}
# These two are one instruction even without fastmath.
SINGLE = {"exp2": "ex2.approx.f32 x0, a", "rsqrt": "rsqrt.approx.f32 x0, a"}
APPROXIMATE = r"\b(sin|cos|tanh)\.approx"
# What the fast form has, and the plain one must not, where the two may well agree on a few values.
FAST_SIGNS = {**dict.fromkeys(("log", "log2", "log10", "pow"), r"lg2\.approx"), "erf": r"rcp\.approx"}


def _exact(name: str, *inputs: float) -> float:
    with np.errstate(all="ignore"):
        return float(PLAIN[name].exact(*map(np.longdouble, inputs)))


def _plain(name: str, dtype: str, options: str = "") -> Row:
    """A 16-bit value goes through f32, whose error can move the last rounding by one step."""
    own = PLAIN[name]
    ulps = {"f32": own.ulps[0], "f64": own.ulps[1]}.get(dtype, 1)
    ptx: Any = Routine(lacks=FAST_SIGNS.get(name, APPROXIMATE) if dtype != "f64" else "")
    if name in SINGLE:
        through = f"cvt.f32.{dtype} t, a; {SINGLE[name][:-5]}t, t; cvt.rn.{dtype}.f32 x0, t"
        ptx = {"f32": SINGLE[name], "f64": Routine()}.get(dtype, through)
    return math_row(
        name,
        " ".join([dtype] * own.inputs),
        ptx,
        lambda *inputs: around(dtype, _exact(name, *inputs), ulps),
        *[with_edges(SPECIAL, spread(dtype, *own.sizes, own.signs))] * own.inputs,
        options=options,
        needs="sm_90" if dtype == "bf16" else "sm_80",
    )


def _relative(value: float, exponent: float) -> Any:
    return around("f32", value, 0.5, abs(value) * 2**exponent)


def _logarithm(function: Callable[[float], float], exponent: float, ulps: int) -> Callable[[float], Any]:
    return lambda a: around("f32", function(a), *((0.5, 2**exponent) if 0.5 <= a <= 2 else (ulps, 0)))


def _lg2(a: float) -> Any:
    return around("f32", math.log2(a), 0.5, 2**-22 * (1 if 0.5 < a < 2 else abs(math.log2(a))))


class Instruction(NamedTuple):
    opcode: str
    right: Callable[..., Any]
    draw: Draw


# The manual gives its bound out to 2 pi, but an H100's `cos.approx` is 3 % over it at -4.82444953918457.
ANGLES, SIZES = uniform("f32", -math.pi, math.pi), spread("f32", -30, 30, (1,))
INSTRUCTIONS = {
    "sin": Instruction("sin", lambda a: around("f32", math.sin(a), 0.5, 2**-20.5), ANGLES),
    "cos": Instruction("cos", lambda a: around("f32", math.cos(a), 0.5, 2**-20.5), ANGLES),
    "exp2": Instruction("ex2", lambda a: around("f32", 2**a, 2), uniform("f32", -125, 127)),
    "log2": Instruction("lg2", _lg2, SIZES),
    "tanh": Instruction("tanh", lambda a: _relative(math.tanh(a), -11), spread("f32", -10, 5)),
    "sqrt": Instruction("sqrt", lambda a: _relative(math.sqrt(a), -23), SIZES),
    "rsqrt": Instruction("rsqrt", lambda a: _relative(a**-0.5, -22.9), SIZES),
    "rcp": Instruction("rcp", lambda a: around("f32", 1 / a, 1), spread("f32", -120, 120)),
}
FAST_SINCE = {"tanh": "4.6", "sqrt": "4.5", "rsqrt": "4.5", "rcp": "4.9"}  # before, fastmath changes nothing
FAST_FLUSHES = ("exp2", "log2", "sqrt", "rsqrt", "rcp")


def _instruction(name: str, flushes: Any, **options: Any) -> Row:
    own = INSTRUCTIONS[name]
    ptx = f"{dotted(own.opcode, 'approx', flushes and 'ftz', 'f32')} x0, a"
    since = FAST_SINCE.get(name, "0") if "fastmath" in options else "0"
    return math_row(name, "f32", ptx, own.right, own.draw, options=keywords(**options), since=since)


def _division(kind: str, ftz: bool | None) -> Row:
    ptx, sizes = f"{dotted('div', kind, ftz and 'ftz', 'f32')} x0, a, b", spread("f32", -50, 50)
    options = keywords(**{kind: True}, ftz=ftz)
    return math_row(
        "div", "f32 f32", ptx, lambda a, b: around("f32", a / b, 2), sizes, sizes, options=options
    )


def _fast() -> Iterator[Row]:
    def row(name: str, ptx: Any, right: Callable[..., Any], *draws: Draw) -> Row:
        return math_row(name, " ".join(["f32"] * len(draws)), ptx, right, *draws, options=", fastmath=True")

    yield from (_instruction(name, name in FAST_FLUSHES, fastmath=True) for name in INSTRUCTIONS)
    yield row("exp", f"mul.f32 t, a, {LOG2_E}; ex2.approx.ftz.f32 x0, t", fast_exp, uniform("f32", -80, 80))
    yield row(
        "log", "lg2.approx.ftz.f32 t, a; mul.f32 x0, t, 0f3F317218", _logarithm(math.log, -21.41, 3), SIZES
    )
    yield row(
        "log10", "lg2.approx.f32 t, a; mul.f32 x0, t, 0f3E9A209B", _logarithm(math.log10, -24, 3), SIZES
    )
    # The bounds of these two are the sums of their steps' bounds, on these inputs.
    ptx = "sin.approx.f32 t, a; cos.approx.f32 u, a; div.approx.f32 x0, t, u"
    yield row("tan", ptx, lambda a: around("f32", math.tan(a), 2, 2**-18), uniform("f32", -1, 1))
    ptx = "lg2.approx.f32 t, a; mul.f32 t, t, b; ex2.approx.f32 x0, t"
    yield row(
        "pow", ptx, lambda a, b: _relative(a**b, -17.5), spread("f32", -4, 4, (1,)), uniform("f32", -4, 4)
    )
    # No bound is stated for this one. That of the polynomial is 1.5e-7, and each of its steps adds to it.
    yield row("erf", Routine(), lambda a: around("f32", math.erf(a), 0, 2**-19), spread("f32", -10, 3))


def _rows() -> Iterator[Row]:
    plain, fast = [_plain(name, "f32") for name in PLAIN], list(_fast())
    yield from (*plain, *fast, *(_plain(name, "f64") for name in PLAIN))
    for row in map(of_tensors, plain + fast):
        # fastmath allows an approximation, and does not demand it.
        yield (
            replace(row, ptx=(*row.forms, "rcp.rn.f32 x0, a; rcp.rn.f32 x1, b"))
            if row.function == "math.rcp"
            else row
        )
    yield from (
        _plain(name, dtype) for name in ("exp", "exp2", "log2", "tanh", "rsqrt") for dtype in ("f16", "bf16")
    )
    # With fastmath the others are the same routines, but may take every value to be finite.
    for name in sorted(set(PLAIN) - {row.function.removeprefix("math.") for row in fast}):
        own = PLAIN[name]
        finite = spread("f32", own.sizes[0], own.sizes[1] - (name == "log1p") * 7, own.signs[:2])
        yield replace(_plain(name, "f32", ", fastmath=True"), draws=[finite] * own.inputs)
    for name in INSTRUCTIONS:
        yield from (
            _instruction(name, ftz, approx=True, ftz=ftz) for ftz in (None, True)[: 1 + (name != "tanh")]
        )
    yield from (_division(kind, ftz) for kind in ("approx", "full") for ftz in (None, True))
    for row in plain + fast:
        if row.function in ("math.exp", "math.log", "math.log1p", "math.rsqrt"):
            yield replace(row, source=row.source.replace("math.", "cute."), subject=row.function)

    def both(a: float) -> list[Any]:
        return [around("f32", _exact(name, a), 2) for name in ("sin", "cos")]

    yield math_row("sincos", "f32 -> f32 f32", Routine(APPROXIMATE), both, spread("f32", -10, 24))
    whole = between(-9, 9)
    yield math_row(
        "fpowi", "f32 s32", Routine(), pow, lambda rng, _: rng.choice((0.5, -2.0, 4.0)), whole, since="4.9"
    )
    yield math_row("ipowi", "s32 s32", Routine(), pow, whole, between(0, 9), since="4.9")


FUNCTIONS = Table("functions", list(_rows()))
