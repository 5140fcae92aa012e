"""The functions of `cute.math` that have one right answer."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from cutecheck.cases.intrinsics.draws import Draw, anything, between, one_of, spread, with_edges
from cutecheck.cases.intrinsics.row import Reference, Routine, Row, Table, dotted, keywords, lanewise
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.formats import FORMATS
from cutecheck.oracle.intrinsics.floats import extreme, flushed, ieee, rounded

ARITY = {"add": 2, "sub": 2, "mul": 2, "div": 2, "fma": 3, "sqrt": 1, "rcp": 1}
MODES = {"rn": "NEAREST_EVEN", "rz": "ZERO", "rp": "UP", "rm": "DOWN"}
ROUNDINGS: dict[str, tuple[str, Callable[[float], int]]] = {
    "ceil": ("rpi", math.ceil),
    "floor": ("rmi", math.floor),
    "trunc": ("rzi", math.trunc),
    "roundeven": ("rni", round),
    "round": ("rzi", lambda x: math.floor(abs(Fraction(x)) + Fraction(1, 2))),
}
HALVES = {
    x: lambda rng, thread, x=x: rng.choice((anything(x)(rng, thread), rng.randint(-9, 9) / 2))
    for x in ("f32", "f64")
}
ZEROS_UNORDERED = ExpectedBug("math_min_max_ignore_sign_of_zero", r"x0 is -?0\.0; right is -?0\.0")
ROUNDS_TWICE = ExpectedBug("math_fma_16_bit_rounds_twice", r"fma\.rn\.f32|x0 is")
ISNORMAL_FAILS = ExpectedBug("math_isnormal_does_not_compile", "NVVM")


def of_tensors(row: Row) -> Row:
    """The same call on TensorSSAs of two elements. All of their first elements come before the second."""
    count, (function, _, rest) = len(row.call.takes.split()), row.source.partition("(")
    firsts, seconds = "abcdef"[:count], "abcdef"[count : 2 * count]
    tensors = ", ".join(f"tensor_of({x}, {y})" for x, y in zip(firsts, seconds, strict=True))

    def twice(reference: Reference | None) -> Reference | None:
        if not reference:
            return None
        return lambda t: [reference(t.alone_with(t.inputs[x : x + count])) for x in (0, count)]

    renamed = dict(zip(firsts, seconds, strict=True)) | {"x0": "x1"}
    forms = [x + "; " + re.sub(r"\b(x0|[abc])\b", lambda found: renamed[found[0]], x) for x in row.forms]
    if paired := re.fullmatch(
        r"((add|sub|mul|fma)\S*f32) x0, [abc, ]+", "".join(row.forms)
    ):  # one instruction on Blackwell
        packing = "".join(f"mov.b64 t{x}, {{{x}, {renamed[x]}}}; " for x in firsts)
        forms.append(f"{packing}{paired[1]}x2 t, t{', t'.join(firsts)}; mov.b64 {{x0, x1}}, t")
    return replace(
        row,
        source=f"{function}({tensors}{rest[3 * count - 2 :]}",
        types=f"{row.call.takes} {row.call.takes} -> {row.call.gives} {row.call.gives}",
        ptx=row.ptx if isinstance(row.ptx, Routine) else tuple(forms),
        right=twice(row.right),
        draws=[*row.draws, *[None] * count][:count] * 2,
    )


def math_row(
    name: str, takes: str, ptx: Any, right: Callable[..., Any], *draws: Draw, options: str = "", **rest: Any
) -> Row:
    """Its result has the type of its first input, unless `takes` says otherwise."""
    types = takes if "->" in takes else f"{takes} -> {takes.split()[0]}"
    inputs = ", ".join("abc"[: len(types.partition("->")[0].split())])
    return Row(f"math.{name}({inputs}{options})", types, ptx, lanewise(right), draws, **rest)


def _arithmetic(name: str, dtype: str, mode: str | None = None, ftz: bool | None = None) -> Row:
    """Unless a rounding is asked for, a sum or a product is left for the assembler to fuse."""
    fuses = name in ("add", "sub", "mul") and not (mode or ftz)
    opcode = dotted(name, not fuses and (mode or "rn"), ftz and "ftz", dtype)
    return math_row(
        name,
        " ".join([dtype] * ARITY[name]),
        f"{opcode} x0, {', '.join('abc'[: ARITY[name]])}",
        lambda *inputs: ieee(name, dtype, inputs, mode or "rn", bool(ftz)),
        options=(f", rounding=math.RoundingMode.{MODES[mode]}" if mode else "") + keywords(ftz=ftz),
        needs="sm_90" if dtype == "bf16" else "sm_80",
    )


def _rounding(name: str, dtype: str) -> Row:
    mode, whole = ROUNDINGS[name]
    ptx = Routine() if name == "round" else f"cvt.{mode}.{dtype}.{dtype} x0, a"

    def right(a: float) -> float:
        return math.copysign(whole(a), a) if math.isfinite(a) else a

    return math_row(name, dtype, ptx, right, HALVES[dtype])


def _chosen(name: str, dtype: str, ptx: str, choose: Callable[..., float], **options: Any) -> Row:
    """Only with `ftz` is it sure to be an instruction. Either zero will do here."""

    def right(*inputs: float) -> Any:
        return choose(*(flushed(dtype, x) if options.get("ftz") else x for x in inputs)) or (0.0, 0.0)

    def often_nan(rng: Any, thread: int) -> Any:
        return math.nan if rng.random() < 0.3 else anything(dtype)(rng, thread)

    count = 3 if name == "clamp" else 2
    end = dotted("ftz", options.get("propagate_nan") and "NaN", dtype)
    form = ptx.format(end) if options.get("ftz") else Routine("ftz")
    return math_row(
        name, " ".join([dtype] * count), form, right, *[often_nan] * count, options=keywords(**options)
    )


def _extremes(dtype: str, **options: Any) -> Iterator[Row]:
    def least(*values: float) -> float:
        return extreme("min", values, bool(options.get("propagate_nan")))

    def most(*values: float) -> float:
        return extreme("max", values, bool(options.get("propagate_nan")))

    yield _chosen("min", dtype, "min.{} x0, a, b", least, **options)
    yield _chosen("max", dtype, "max.{} x0, a, b", most, **options)
    ptx = "min.{0} t, a, c; max.{0} x0, b, t"
    yield _chosen("clamp", dtype, ptx, lambda a, b, c: most(b, least(a, c)), **options)


def _of_zeros(name: str) -> Row:
    """The docstring promises IEEE's `minimum` and `maximum`, in which -0 is less than +0."""
    zeros = [one_of(0.0, -0.0)] * 2
    options, bugs = ", propagate_nan=True, ftz=False", [ZEROS_UNORDERED]
    return math_row(
        name, "f32 f32", Routine(), lambda *x: extreme(name, x), *zeros, options=options, bugs=bugs
    )


def _narrow_fma(dtype: str) -> Row:
    """Each product lies halfway between two values, and the addend is too small for f32 to see."""
    step = 2.0 ** -FORMATS[dtype].fraction_bits
    draws = [one_of(96.0), lambda rng, _: 1 + step * rng.randrange(1, 40, 2), one_of(2.0**-24, -(2.0**-24))]
    return replace(_arithmetic("fma", dtype), draws=draws, bugs=[ROUNDS_TWICE])


def _predicates(dtype: str) -> Iterator[Row]:
    def is_normal(a: float) -> bool:
        return math.isfinite(a) and abs(a) >= 2.0 ** FORMATS[dtype].min_exponent

    kinds = one_of(math.nan, math.inf, -math.inf, 0.0, -1.5, 2.0 ** (FORMATS[dtype].min_exponent - 1))
    for test in (math.isnan, math.isinf, math.isfinite):
        yield math_row(test.__name__, f"{dtype} -> pred", Routine(), test, kinds)
    yield math_row("isnormal", f"{dtype} -> pred", Routine(), is_normal, kinds, bugs=[ISNORMAL_FAILS])


def _of_floats(dtype: str) -> Iterator[Row]:
    yield from (_arithmetic(name, dtype) for name in ARITY)
    yield from (_rounding(name, dtype) for name in ROUNDINGS)
    yield from _extremes(dtype)
    yield from (math_row(name, dtype, f"abs.{dtype} x0, a", abs) for name in ("abs", "absf"))
    yield math_row("neg", dtype, f"neg.{dtype} x0, a", operator.neg)
    signs = with_edges((0.0, -0.0, math.inf), spread(dtype, -9, 9))
    yield math_row(
        "copysign", f"{dtype} {dtype}", f"copysign.{dtype} x0, b, a", math.copysign, signs, signs, since="4.6"
    )
    # The quotients stay small enough to be exact.
    divisions = {"rem": math.fmod, "mod": lambda a, b: rounded(dtype, a % b), "floordiv": operator.floordiv}
    for name, right in divisions.items():
        draws = (
            with_edges((0.0, 6.0, -6.0), spread(dtype, -4, 12)),
            with_edges((3.0, -3.0), spread(dtype, -4, 6)),
        )
        yield math_row(name, f"{dtype} {dtype}", Routine(), right, *draws)


def _of_integers(dtype: str) -> Iterator[Row]:
    two, bits = f"{dtype} {dtype}", dtype[1:]
    yield from (math_row(x.__name__, two, f"{x.__name__}.{dtype} x0, a, b", x) for x in (min, max))
    clamp = f"min.{dtype} t, a, c; max.{dtype} x0, b, t"
    yield math_row("clamp", f"{two} {dtype}", clamp, lambda a, b, c: max(b, min(a, c)))
    divisors = with_edges((1, 2, 7), between(2, 999))
    both = f"div.{dtype} t, a, b; rem.{dtype} r, a, b; mov.pred below, 0; "
    if dtype[0] == "s":
        yield from (math_row(name, dtype, f"abs.{dtype} x0, a", abs) for name in ("abs", "absi"))
        divisors = with_edges((1, -2, 7), lambda rng, _: rng.choice((1, -1)) * rng.randint(2, 999))
        both += f"xor.b{bits} u, r, b; setp.ne.{dtype} left, r, 0; @left setp.lt.{dtype} below, u, 0; "
    rows = {
        "rem": ("mov.b64 x0, r", lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1)),
        "mod": (f"mov.b64 x0, r; @below add.{dtype} x0, r, b", operator.mod),
        "floordiv": (f"mov.b64 x0, t; @below sub.{dtype} x0, t, 1", operator.floordiv),
    }
    for name, (last, right) in rows.items():
        yield math_row(name, two, both + last, right, anything(dtype), divisors, since="4.9")


def _rows() -> Iterator[Row]:
    singles = list(_of_floats("f32"))
    yield from (
        *singles,
        *map(of_tensors, singles),
        *_of_floats("f64"),
        *_predicates("f32"),
        *_predicates("f64"),
    )
    for name in (x for x in ARITY if x != "sub"):
        yield from (_arithmetic(name, dtype, mode) for dtype in ("f32", "f64") for mode in MODES)
        yield from (_arithmetic(name, "f32", mode, ftz=True) for mode in (None, "rz"))
    for dtype in ("f16", "bf16"):
        yield from (*(_arithmetic(name, dtype) for name in ("add", "sub", "mul")), _narrow_fma(dtype))
    yield from (*_extremes("f32", propagate_nan=True), *_extremes("f32", ftz=True))
    yield from (*_extremes("f32", propagate_nan=True, ftz=True), _of_zeros("min"), _of_zeros("max"))
    yield math_row("abs", "f32", "abs.ftz.f32 x0, a", lambda a: abs(flushed("f32", a)), options=", ftz=True")
    for dtype in ("s32", "u32", "s64", "u64"):
        rows = list(_of_integers(dtype))
        yield from (*rows, *(map(of_tensors, rows) if dtype[1:] == "32" else ()))


EXACT_MATH = Table("exact", list(_rows()))
