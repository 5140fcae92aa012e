"""Atomics and reductions. Each thread has a cell of its own, but for the rows in which all meet at one."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from cutecheck.cases.intrinsics.draws import one_of, ordinary, with_edges
from cutecheck.cases.intrinsics.row import NO_DETAIL, Row, Table, dotted, dsl_type, keywords, lanewise
from cutecheck.cases.intrinsics.tables.memory import SCOPES, SPACES, needs_of
from cutecheck.cases.intrinsics.tables.warp import AS_SIGNED, COMBINE
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.intrinsics.floats import extreme, rounded
from cutecheck.oracle.intrinsics.threads import Thread

WORDS = ("s32", "u32", "s64", "u64")
ORDERINGS = ("relaxed", "acquire", "release", "acq_rel")
TYPES = {"add": (*WORDS, "f16", "bf16", "f32", "f64"), "min": WORDS, "max": WORDS}
TYPES |= dict.fromkeys(("and", "or", "xor", "exch"), ("s32", "u64"))
NEEDS_AN_ORDERING = ExpectedBug(
    "arch_red_without_sem_does_not_compile", f"Invalid memory model ordering|{NO_DETAIL}"
)
NO_NAN = with_edges((0.0, -0.0, float("inf"), -float("inf")), ordinary("f32"))


def combined(name: str, dtype: str, old: Any, value: Any) -> Any:
    if name == "exch":
        return value
    return rounded(dtype, old + value) if "f" in dtype else COMBINE[name](old, value)


def atomic_opcode(kind: str, name: str, dtype: str, pointer: str, *qualifiers: str) -> str:
    """The bitwise ones have no sign, and a 16-bit sum always keeps subnormals."""
    spelled = dtype if name in ("add", "min", "max") else f"b{dtype[1:]}"
    return dotted(kind, *qualifiers, SPACES.get(pointer, "global"), name, "f16" in dtype and "noftz", spelled)


def _needs(dtype: str, options: dict[str, str]) -> str:
    return "sm_90" if dtype == "bf16" else needs_of(options.get("scope"))


def _since(is_late_type: bool, options: dict[str, str]) -> str:
    return "4.6" if is_late_type or options.get("scope") == "cluster" else "0"


def _atomic(name: str, dtype: str, pointer: str = "p", **options: str) -> Row:
    return Row(
        f"arch.atomic_{name}(at({pointer}), a{keywords(**options)})",
        f"{dtype} -> {dtype} @ {dtype}",
        f"{atomic_opcode('atom', name, dtype, pointer, *options.values())} x0, [{pointer}], a",
        lanewise(lambda a, old, *_: [old, combined(name, dtype, old, a)]),
        [ordinary(dtype)] * 2,
        _needs(dtype, options),
        since=_since("f16" in dtype or (name, dtype) == ("exch", "f32"), options),
        bugs=[AS_SIGNED] if name in ("min", "max") and dtype[0] == "u" else [],
    )


def _swap(dtype: str, pointer: str = "p", **options: str) -> Row:
    few = one_of(3, 2 ** (int(dtype[1:]) - 2) + 3)
    return Row(
        f"arch.atomic_cas(at({pointer}), cmp=a, val=b{keywords(**options)})",
        f"{dtype} {dtype} -> {dtype} @ {dtype}",
        f"{atomic_opcode('atom', 'cas', dtype, pointer, *options.values())} x0, [{pointer}], a, b",
        lanewise(lambda a, b, old, *_: [old, b if old == a else old]),
        [few, None, few],
        _needs(dtype, options),
        since=_since(False, options),
    )


def _float_extreme(name: str, sign_bit: bool | None, **options: str) -> Row:
    """As integers, floats below 0 are in the reverse order, and unsigned they are above all the others."""
    other = {"min": "max", "max": "min"}[name]
    negative = f"{atomic_opcode('atom', other, 'u32', 'p', *options.values())} x0, [p], a"
    positive = f"{atomic_opcode('atom', name, 's32', 'p', *options.values())} x0, [p], a"
    either = f"setp.lt.s32 t, a, 0; @t {negative}; @!t {positive}"
    sign = -1 if sign_bit else 1
    return Row(
        f"arch.atomic_f{name}(at(p), a{keywords(sign_bit=sign_bit, **options)})",
        "f32 -> f32 @ f32",
        {None: either, True: negative, False: positive}[sign_bit],
        lanewise(lambda a, old, *_: [old, extreme(name, [old, a])]),
        [NO_NAN if sign_bit is None else lambda *where: sign * abs(NO_NAN(*where)), NO_NAN],
    )


def _reduction(name: str, dtype: str, pointer: str = "p", as_class: bool = False, **options: str) -> Row:
    opcode = atomic_opcode("red", name, dtype, pointer, *options.values())
    spelled = dsl_type(dtype) if as_class else repr(opcode.rpartition(".")[2])
    return Row(
        f"arch.red(at({pointer}), a, op={name!r}, dtype={spelled}{keywords(**options)})",
        f"{dtype} -> @ {dtype}",
        f"{opcode} [{pointer}], a",
        lanewise(lambda a, old, *_: combined(name, dtype, old, a)),
        [ordinary(dtype)] * 2,
        _needs(dtype, options),
        bugs=[] if "sem" in options else [NEEDS_AN_ORDERING],
    )


def _unsigned_reduction(name: str) -> Row:
    return Row(
        f"arch.red(at(p), a, op='u{name}', dtype='s32', sem='relaxed', scope='gpu')",
        "s32 -> @ s32",
        f"red.global.{name}.u32 [p], a",
        lanewise(lambda a, old, *_: COMBINE[name](a % 2**32, old % 2**32)),
    )


def _contended(name: str) -> Row:
    """The order is anyone's, so the value returned is too, but the last one left is known."""

    def right(thread: Thread) -> list[Any]:
        values = [thread.inputs[1], *(inputs[0] for inputs in thread.all_inputs)]
        return [None] if thread.index else [None, functools.reduce(COMBINE[name], values)]

    ptx = f"{atomic_opcode('atom', name, 's32', 'q')} x0, [q], a"
    return Row(f"arch.atomic_{name}(at(q), a)", "s32 -> s32 @ s32", ptx, right)


def _of_vector(dtype: str, count: int, opcode: str) -> Row:
    values, results = ", ".join("abcd"[:count]), ", ".join(f"x{x}" for x in range(count))

    def right(thread: Thread) -> list[Any]:
        added, old = thread.inputs[:count], thread.inputs[count : 2 * count]
        return [*old, *(combined("add", dtype, *pair) for pair in zip(old, added, strict=True))]

    return Row(
        f"arch.atomic_add(at(p), tensor_of({values}))",
        f"{f'{dtype} ' * count}-> {f'{dtype} ' * count}@ {dtype}",
        f"{opcode} {{{results}}}, [p], {{{values}}}",
        right,
        [ordinary(dtype)] * (count + 1),
        "sm_90",
    )


def _with_each_qualifier(row: Callable[..., Row]) -> Iterator[Row]:
    yield from (row(sem=sem) for sem in ORDERINGS)
    yield from (row(scope=scope) for scope in SCOPES)
    yield row(pointer="s", sem="release", scope="cta")


def _rows() -> Iterator[Row]:
    for name, types in TYPES.items():
        yield from (_atomic(name, dtype) for dtype in types)
        yield from _with_each_qualifier(functools.partial(_atomic, name, "s32"))
        if name != "exch":
            legal = [dtype for dtype in types if (name, dtype) != ("add", "s64")]
            yield from (_reduction(name, dtype, sem="relaxed", scope="gpu") for dtype in legal)
            yield _contended(name)
    yield from (_atomic("add", "f32", sem=sem, scope=scope) for sem in ORDERINGS for scope in SCOPES)
    yield from (_atomic("exch", "f32"), _atomic("add", "f32", "s"), _atomic("max", "u32", "s"))
    yield from (_of_vector("f32", count, f"atom.global.add.v{count}.f32") for count in (2, 4))
    yield from (_swap(dtype) for dtype in WORDS)
    yield from _with_each_qualifier(functools.partial(_swap, "s32"))
    for name in ("min", "max"):
        yield from (_float_extreme(name, sign_bit) for sign_bit in (None, False, True))
        yield _float_extreme(name, None, sem="acq_rel", scope="sys")
        yield _unsigned_reduction(name)
        yield from (_reduction(name, dtype, as_class=True, sem="relaxed", scope="gpu") for dtype in WORDS)
    yield _reduction("add", "s32")
    yield _reduction("add", "s32", scope="cta")
    yield from (_reduction("add", "s32", x, sem=sem) for x in SPACES for sem in ("relaxed", "release"))
    yield from (_reduction("add", "f32", as_class=True, sem="release", scope=scope) for scope in SCOPES)


ATOMICS = Table("atomics", list(_rows()))
