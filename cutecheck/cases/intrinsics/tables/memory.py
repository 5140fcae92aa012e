"""Loads and stores with each qualifier, prefetches, and fences."""

from collections.abc import Iterator
from typing import Any

from cutecheck.cases.intrinsics.row import NO_DETAIL, Row, Table, dotted, dsl_type, keywords, nothing
from cutecheck.check.claim import ExpectedBug
from cutecheck.standalone.integer_ptx import type_bits

SPACES = {"p": "global", "s": "shared"}
SCOPES = ("cta", "cluster", "gpu", "sys")
TYPES = ("s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f16", "bf16", "f32", "f64")
EVICTIONS = {f"evict_{x}": f"L1::evict_{x}" for x in ("normal", "first", "last", "unchanged")}
EVICTIONS["evict_no_allocate"] = "L1::no_allocate"
PREFETCHES = {f"size_{size}b": f"L2::{size}B" for size in (64, 128, 256)}
SPELLED = EVICTIONS | PREFETCHES
HALF_REFUSED = ExpectedBug("arch_load_store_16_bit_float_invalid_ir", r"nvvm\.(load|store)\.ext")
NO_PREFETCH = ExpectedBug("arch_prefetch_sm80_does_not_compile", f"unsupported operation|{NO_DETAIL}")


def needs_of(scope: Any) -> str:
    return "sm_90" if scope == "cluster" else "sm_80"


def _opcode(name: str, pointer: str, dtype: str, count: int, options: dict[str, str]) -> str:
    qualifiers = [SPELLED.get(value, value) for key, value in options.items() if key != "ss"]
    space = SPACES[pointer] + (f"::{options['ss']}" if "ss" in options else "")
    return dotted(name, *qualifiers, space, count > 1 and f"v{count}", f"b{type_bits(dtype)}")


def _load(dtype: str = "s32", pointer: str = "p", count: int | None = None, **options: str) -> Row:
    results = ", ".join(f"x{index}" for index in range(count or 1))
    return Row(
        f"arch.load(at({pointer}), {dsl_type(dtype)}{keywords(num_elements=count, **options)})",
        f"-> {f'{dtype} ' * (count or 1)}@ {dtype}",
        f"{_opcode('ld', pointer, dtype, count or 1, options)} {{{results}}}, [{pointer}]",
        lambda thread: list(thread.inputs[: count or 1]),
        needs=needs_of(options.get("scope") or options.get("ss")),
        bugs=[HALF_REFUSED] if dtype in ("f16", "bf16") and not count else [],
    )


def _store(dtype: str = "s32", pointer: str = "p", count: int = 1, **options: str) -> Row:
    values = ", ".join("abcd"[:count])
    return Row(
        f"arch.store(at({pointer}), {f'tensor_of({values})' if count > 1 else values}{keywords(**options)})",
        f"{f'{dtype} ' * count}-> @ {dtype}",
        f"{_opcode('st', pointer, dtype, count, options)} [{pointer}], {{{values}}}",
        lambda thread: list(thread.inputs[:count]),
        needs=needs_of(options.get("scope") or options.get("ss")),
        bugs=[HALF_REFUSED] if dtype in ("f16", "bf16") else [],
    )


def _accesses(row: Any, orderings: tuple[str, ...], operators: tuple[str, ...]) -> Iterator[Row]:
    yield from (
        row(dtype, pointer) for dtype in TYPES for pointer in SPACES if "f16" not in dtype or pointer == "p"
    )
    yield from (
        row(dtype, pointer, count)
        for dtype, count in (("f32", 4), ("s32", 2), ("s64", 2))
        for pointer in SPACES
    )
    yield from (row("s32", x, sem=sem, scope=scope) for x in SPACES for sem in orderings for scope in SCOPES)
    yield from (row(dtype, sem=orderings[-1], scope="gpu") for dtype in ("u8", "f32", "u64"))
    yield from (row(cop=name) for name in operators)
    yield from (row(level1_eviction_priority=name) for name in EVICTIONS)
    yield row("f32", "p", 4, cop="cg")
    yield row("f32", "p", 4, sem="relaxed", scope="sys", level1_eviction_priority="evict_last")
    yield row("s32", "s", ss="cta")


def _prefetch(level: str | None, right: Any, **rest: Any) -> Row:
    source = f"arch.prefetch(at(p){keywords(cache_level=level)})"
    return Row(source, "@ s32", f"prefetch.global.{level or 'L1'} [p]", right, **rest)


def _fence(source: str, ptx: str, needs: str = "sm_90") -> Row:
    return Row(f"arch.{source}", "", ptx, nothing, needs=needs)


MEMORY = Table(
    "memory",
    [
        *_accesses(_load, ("relaxed", "acquire"), ("ca", "cg", "cs", "lu", "cv")),
        *(_load(level_prefetch_size=name) for name in PREFETCHES),
        *(_load(dtype, count=1) for dtype in ("bf16", "f32")),
        *_accesses(_store, ("relaxed", "release"), ("wb", "cg", "cs", "wt")),
        *(_prefetch(level, nothing, needs="sm_90") for level in (None, "L1", "L2")),
        *(_fence(f"fence_acq_rel_{scope}()", f"fence.acq_rel.{scope}", needs_of(scope)) for scope in SCOPES),
        _fence("fence_proxy('alias')", "fence.proxy.alias", "sm_80"),
        _fence("fence_proxy('async')", "fence.proxy.async"),
        _fence("fence_proxy('async.global')", "fence.proxy.async.global"),
        _fence("fence_proxy('async.shared', space='cta')", "fence.proxy.async.shared::cta"),
        _fence("fence_proxy('async.shared', space='cluster')", "fence.proxy.async.shared::cluster"),
        _fence("fence_view_async_shared()", "fence.proxy.async.shared::cta"),
        Row(
            "arch.store(at(s), a), arch.sync_threads(), arch.load(at(n), cutlass.Int32)",
            "s32 -> s32 @ s32",
            "st.shared.b32 [s], a; bar.sync 0; ld.shared.b32 x0, [n]",
            lambda thread: [thread.partner(32)[0], thread.inputs[0]],
        ),
    ],
)
# The manual has `prefetch` on every GPU.
ON_AMPERE = Table("ampere", [_prefetch("L2", None, bugs=[NO_PREFETCH])], target="sm_80")
