"""Every type of element: in each address space, through each kind of view, and recast to each other."""

from dataclasses import replace
from itertools import product
from typing import Any

from cutecheck.cases.tensors.claims import Claim, as_returned, expression_claim
from cutecheck.cases.tensors.programs import BITS, BY_VECTOR, MOVES, Program, step_lines, tensor_source
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.algebra import Layout, run_time
from cutecheck.standalone.probing import SOURCE_BYTES, probe_source

PADDED, SECOND_ROW = Layout((3, 8), (16, 1)), ("index", (run_time(1), None))
STEP_OF_EACH_KIND: list[tuple[Any, ...]] = [
    ("index", (None, 0)),
    ("slice_", (None, 0)),
    ("domain_offset", (0, 0)),
    ("local_tile", (2, 2), (0, 0)),
    ("local_partition", Layout((2, 2), (1, 2)), 0),
    *((f"{style}_divide", (2, 2)) for style in ("logical", "zipped", "tiled", "flat")),
    ("composition", (2, 2)),
    ("group_modes", 0, 2),
    *((name,) for name in ("append_ones", "prepend_ones", "filter_zeros", "coalesce", "flatten")),
]
LOSES_THE_TYPE = ("domain_offset", "composition", "append_ones", "prepend_ones", "flatten")


def move_claims(dtype: str, every_access: bool = False) -> list[Claim]:
    """A row of a padded matrix is read and written."""
    if BITS[dtype] < 8:
        return _narrow_claims(dtype)
    accesses = [*MOVES] if every_access else ["by_index", "load"]
    spaces = ("gmem", "generic", "rmem", "smem") if every_access else ("gmem", "smem")
    forms = [
        *product(accesses, (False, True), spaces),
        ("fill", True, "rmem"),
        ("copy_if", False, "generic"),
        ("autovec_copy", True, "gmem"),
    ]
    is_boolean = dtype == "Boolean"
    forms = [form for form in forms if not (is_boolean and form[0] in BY_VECTOR)]
    claims = [Program(dtype, PADDED, (SECOND_ROW,), *form).claim() for form in forms]
    return claims + _boolean_vector_claims() if is_boolean else claims


def _boolean_vector_claims() -> list[Claim]:
    """A vector of them loads as what memory holds, and is stored as the bytes 0 and 1, as a scalar is."""
    stored = probe_source()[SOURCE_BYTES:][:8]
    loading = f"vector = {tensor_source(f'source + {SOURCE_BYTES}', 'Boolean', '8')}.load()"
    storing = [
        "r = cute.make_rmem_tensor(8, cutlass.Boolean)",
        "r.store(vector)",
        f"cute.autovec_copy(r, {tensor_source('target', 'Boolean', '8')})",
    ]
    bugs = [ExpectedBug("boolean_vector_stored_as_all_ones", "is 0xff; right is 0x1$")]
    return [
        Claim(
            "Boolean-load",
            (loading, "return [vector[i] for i in range(8)]"),
            (),
            as_returned([*stored]),
            since_4_5=True,
        ),
        Claim("Boolean-store", (loading, *storing), (), stored, bugs=bugs, depths=("host",), since_4_5=True),
    ]


def _narrow_claims(dtype: str) -> list[Claim]:
    """The DSL moves only whole bytes of them, and no fp6. What else it accepts must be right too."""
    forms = product(("load", "autovec_copy"), (False, True), ("gmem", "rmem", "smem"))
    claims = [Program(dtype, PADDED, (SECOND_ROW,), *form).claim() for form in forms]
    if BITS[dtype] == 6:
        return [replace(claim, may_refuse=True, depths=("host",)) for claim in claims[::3]]
    parts = [(Layout((8,), (2,)), ()), (Layout((3,), (1,)), ())]
    odd = [Program(dtype, *part, "autovec_copy", writes) for part in parts for writes in (False, True)]
    return claims + [replace(x.claim(), may_refuse=True, depths=("host",)) for x in odd]


def type_claims(dtype: str) -> list[Claim]:
    """However a tensor is made or viewed, it has its type. The element that is read has all its bits set."""
    first = 1 if dtype == "Boolean" else -1
    ones = [f"cute.make_tensor(typed(target, cutlass.Int64), 1)[0] = cutlass.Int64({first})"]
    reading = f"return t.element_type is cutlass.{dtype}, cutlass.Int64(t[0])"
    right = as_returned((True, 1 if dtype == "Boolean" else 2 ** BITS[dtype] - 1))
    whole = f"t = {tensor_source('target', dtype, 'cute.make_layout((4, 4))')}"

    def claim(name: str, lines: list[str], bug: str = "") -> Claim:
        bugs = [ExpectedBug(bug, r"got \(0 -?1\)")] if bug else []
        depths = ("host",) if bug else Claim.depths
        return Claim(
            f"{dtype}-{name}", (*ones, *lines, reading), (), right, bugs=bugs, depths=depths, since_4_5=True
        )

    claims = [
        claim(
            name,
            [whole, *step_lines([(name, *rest)], [])],
            "view_loses_element_type" * (name in LOSES_THE_TYPE),
        )
        for name, *rest in STEP_OF_EACH_KIND
    ]
    atom = f"cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.{dtype})"
    copy = f"cute.make_tiled_copy_tv({atom}, cute.make_layout((2, 2)), cute.make_layout((1, 1)))"
    for name, made in {
        "make_rmem_tensor": f"cute.make_rmem_tensor(4, cutlass.{dtype})",
        "make_fragment_like": "cute.make_fragment_like(t)",
    }.items():
        claims.append(claim(name, [whole, f"first, t = t[0], {made}", "t[0] = first"]))
    claims.append(
        claim("partition_S", [whole, f"t = {copy}.get_slice(0).partition_S(t)"], "view_loses_element_type")
    )
    if dtype != "Boolean":
        for name, start in {
            "recast_ptr": f"cute.recast_ptr(target, dtype=cutlass.{dtype})",
            "make_ptr": f"cute.make_ptr(cutlass.{dtype}, target.toint())",
        }.items():
            claims.append(claim(name, [f"t = cute.make_tensor({start}, 4)"], "pointer_forgets_unsigned"))
    return claims


def recast_claims() -> list[Claim]:
    """Between every two widths. A tensor with no contiguous mode must keep its bytes, or be refused."""
    types = ("Int4", "Uint8", "Float16", "Int32", "Float64")
    wide = Layout((2, 16), (run_time(32, divisor=16), 1))
    claims = [
        Program(
            old,
            layout,
            (
                ("recast_tensor", new),
                ("index", (1, None)),
                ("local_tile", (1 if new == "Float64" else 2,), (0,)),
            ),
            "autovec_copy",
        ).claim()
        for old, new in product(types, types)
        for layout in [wide if types.index(old) % 2 else Layout((2, 16), (32, 1))]
        if old != new
    ]
    lost = [ExpectedBug("recast_without_unit_stride_loses_bytes", r"got \d; right")]
    for layout in (Layout((1, 1), (0, 0)), Layout(3, 2)):
        doubles = tensor_source("source", "Float64", "a")
        narrower = f"cute.size(cute.recast_tensor({doubles}, cutlass.Float16))"
        claims.append(
            expression_claim(
                narrower, [layout], 4 * layout.size, may_refuse=True, bugs=lost, depths=("host",)
            )
        )
    return claims


def storage_claims() -> list[Claim]:
    """For each type: how far a pointer moves, and how many bytes so many elements take."""
    claims = []
    for dtype, bits in BITS.items():
        moved = f"(typed(source, cutlass.{dtype}) + a).toint() - source.toint()"
        if bits != 6:  # releases differ on whether fp6 is packed
            claims += [expression_claim(moved, [count], bits) for count in (8, run_time(8, divisor=8))]
        bugs = [ExpectedBug("boolean_size_counts_bits", "got 3; right is 24")] * (dtype == "Boolean")
        claims.append(
            expression_claim(
                f"cute.size_in_bytes(cutlass.{dtype}, a)",
                [Layout(24, 1)],
                3 * bits,
                bugs=bugs,
                depths=("host",),
            )
        )
        bugs = [ExpectedBug("make_ptr_int4_divides_by_zero", "ZeroDivisionError")] * (
            bits < 8 or dtype == "Boolean"
        )
        on_host = f"cute.runtime.make_ptr(cutlass.{dtype}, 1024).dtype is cutlass.{dtype}"
        claims.append(expression_claim(on_host, [], True, bugs=bugs, depths=("host",)))
    return claims
