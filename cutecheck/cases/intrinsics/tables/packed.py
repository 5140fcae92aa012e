"""The floating-point instructions of `cute.arch`: pairs in one instruction, extremes and approximations."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from cutecheck.cases.intrinsics.draws import ordinary, spread, uniform
from cutecheck.cases.intrinsics.row import Row, Table, dotted, keywords, lanewise
from cutecheck.oracle.intrinsics.floats import around, extreme, flushed, ieee

PAIRS = ("a, b", "c, d", "e, f")
LOG2_E = "0f3FB8AA3B"


def pair_ptx(opcode: str, operands: int, bits: int) -> str:
    packing = "".join(f"mov.b{bits} t{x}, {{{PAIRS[x]}}}; " for x in range(operands))
    return f"{packing}{opcode} t, {', '.join(f't{x}' for x in range(operands))}; mov.b{bits} {{x0, x1}}, t"


def pair_source(function: str, operands: int, options: dict[str, Any], maker: str = "") -> str:
    return f"{function}({', '.join(f'{maker}({x})' for x in PAIRS[:operands])}{keywords(**options)})"


def _result(name: str, dtype: str, inputs: Sequence[float], options: dict[str, Any]) -> Any:
    value = ieee(name, dtype, inputs, options.get("rnd", "rn"), bool(options.get("ftz")))
    if value is None or not (options.get("sat") or options.get("relu")):
        return value
    if math.isnan(value):
        return 0.0 if options.get("sat") else value
    return (0.0, 0.0) if value <= 0 else min(value, 1.0 if options.get("sat") else math.inf)  # either zero


def _opcode(name: str, dtype: str, options: dict[str, Any]) -> str:
    """Without `.rn`, the assembler may fuse a sum with a product. The 16-bit sums leave it that choice."""
    rounding = options.get("rnd", "rn" if name == "fma" or dtype == "f32x2" else None)
    return dotted(name, rounding, *(x for x in options if x != "rnd"), dtype)


def _needs(name: str, dtype: str) -> str:
    return "sm_100" if dtype == "f32" else "sm_90" if dtype == "bf16" and name != "fma" else "sm_80"


def pair_row(name: str, dtype: str, home: str = "arch", maker: str = "", **options: Any) -> Row:
    operands = 3 if name == "fma" else 2
    return Row(
        pair_source(f"{home}.{name}_packed_{dtype}x2", operands, options, maker),
        f"{f'{dtype} ' * 2 * operands}-> {dtype} {dtype}",
        pair_ptx(_opcode(name, f"{dtype}x2", options), operands, 64 if dtype == "f32" else 32),
        lambda thread: [_result(name, dtype, thread.inputs[half::2], options) for half in (0, 1)],
        needs=_needs(name, dtype),
        since="4.9"
        if maker or (home != "arch" and not options)
        else "4.4",  # 4.3 rounds toward zero and flushes, unless it is told not to
    )


def _scalar_fma(dtype: str, **options: Any) -> Row:
    return Row(
        f"arch.fma_{dtype}(a, b, c{keywords(**options)})",
        f"{dtype} {dtype} {dtype} -> {dtype}",
        f"{_opcode('fma', dtype, options)} x0, a, b, c",
        lambda thread: _result("fma", dtype, thread.inputs, options),
    )


def _in_one_word(name: str, dtype: str) -> Row:
    """A pair may also come, and then goes, as one Int32."""
    operands, opcode = "abc" if name == "fma" else "ab", _opcode(name, f"{dtype}x2", {})
    source = f"arch.{name}_packed_{dtype}x2({', '.join(operands)})"
    types = f"{'s32 ' * len(operands)}-> s32"
    return Row(source, types, f"{opcode} x0, {', '.join(operands)}", None, needs=_needs(name, dtype))


def _arithmetic() -> Iterator[Row]:
    for name in ("add", "sub", "mul", "fma"):
        yield from (
            pair_row(name, "f32"),
            pair_row(name, "f32", ftz=True),
            pair_row(name, "f32", maker="tensor_of"),
        )
        yield from (pair_row(name, "f32", rnd=mode) for mode in ("rz", "rm", "rp"))
    for name in ("add", "sub", "fma"):
        for dtype in ("f16", "bf16"):
            yield from (pair_row(name, dtype), pair_row(name, dtype, rnd="rn"), _in_one_word(name, dtype))
        yield from (pair_row(name, "f16", ftz=True), pair_row(name, "f16", sat=True))
    for dtype in ("f16", "bf16"):
        yield from (pair_row("fma", dtype, relu=True), _scalar_fma(dtype), _scalar_fma(dtype, relu=True))
    yield from (_scalar_fma("f16", ftz=True), _scalar_fma("f16", sat=True))


def _extreme(name: str, option: str = "") -> Row:
    def right(a: float, b: float) -> float:
        if option == "abs":
            return math.copysign(extreme(name, [abs(a), abs(b)]), a * b)
        return extreme(name, [flushed("f32", x) if option == "ftz" else x for x in (a, b)], option == "nan")

    qualifier = {"nan": "NaN", "abs": "xorsign.abs"}.get(option, option)
    return Row(
        f"arch.f{name}(a, b{f', {option}=True' * bool(option)})",
        "f32 f32 -> f32",
        f"{dotted(name, qualifier, 'f32')} x0, a, b",
        lanewise(right),
        [ordinary("f32")] * 2 if option == "abs" else [],
        "sm_89" if option == "abs" else "sm_80",
    )


def _exp2_of_pair(dtype: str, opcode: str, relative: float, needs: str) -> Row:
    return Row(
        f"arch.exp2_packed_{dtype}x2((a, b))",
        f"{dtype} {dtype} -> {dtype} {dtype}",
        pair_ptx(opcode, 1, 32),
        lambda thread: [around(dtype, 2**x, 0.5, relative * 2**x) for x in thread.inputs],
        [uniform(dtype, -13, 15)] * 2,
        needs,
    )


def fast_exp(a: float) -> Any:
    """The product with log2(e) is rounded, so the error grows with the input."""
    return around("f32", math.exp(a), 2 + math.floor(abs(1.173 * a)))


def _approximations() -> Iterator[Row]:
    one, moderate = "f32 -> f32", [uniform("f32", -80, 80)] * 2
    right = lanewise(lambda a: around("f32", 1 / a, 1))
    yield Row("arch.rcp_approx(a)", one, "rcp.approx.ftz.f32 x0, a", right, [spread("f32", -120, 120)])
    right = lanewise(lambda a: around("f32", 2**a, 2))
    yield Row("arch.exp2(a)", one, "ex2.approx.ftz.f32 x0, a", right, moderate[:1])
    yield Row(
        "arch.exp(a)",
        one,
        f"mul.f32 t, a, {LOG2_E}; ex2.approx.ftz.f32 x0, t",
        lanewise(fast_exp),
        moderate[:1],
    )
    yield Row(
        "arch.exp_packed_f32x2((a, b))",
        "f32 f32 -> f32 f32",
        f"mov.b64 t, {{a, b}}; mov.b64 u, {{{LOG2_E}, {LOG2_E}}}; mul.rn.f32x2 t, t, u; mov.b64 {{t, u}}, t; "
        "ex2.approx.ftz.f32 x0, t; ex2.approx.ftz.f32 x1, u",
        lambda thread: [fast_exp(x) for x in thread.inputs],
        moderate,
        "sm_100",
        since="4.4",
    )
    yield _exp2_of_pair("f16", "ex2.approx.f16x2", 2**-9.9, "sm_80")
    yield _exp2_of_pair("bf16", "ex2.approx.ftz.bf16x2", 2**-7, "sm_90")


PACKED = Table(
    "floats",
    [
        *_arithmetic(),
        *(_extreme(name, option) for name in ("min", "max") for option in ("", "nan", "ftz", "abs")),
        Row(
            "arch.fmax(a, b, c=c)",
            "f32 f32 f32 -> f32",
            "max.f32 x0, a, b, c",
            lambda thread: extreme("max", thread.inputs),
            needs="sm_100",
        ),
        *_approximations(),
    ],
)
