"""CuTe's small functions on shapes and layouts, each on static numbers, run-time ones, and a mix."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from cutecheck.cases.tensors.claims import FORMS, Claim, expression_claim, in_form
from cutecheck.oracle import layout_helpers as right
from cutecheck.oracle.algebra import Layout, at, leaves, table

ROWS, ONE_MODE = Layout((3, 5), (8, 1)), Layout(7, 3)
NESTED = Layout(((2, 3), 4, (5, (1, 2))), ((60, 1), 3, (12, (7, 120))))
BROADCAST = Layout((4, (3, 2), 1), (0, (2, 0), 5))
FLAT = Layout((2, 3, 4, 5), (60, 1, 3, 12))
LAYOUTS = [ROWS, ONE_MODE, NESTED, BROADCAST]
SHAPES = [layout.shape for layout in LAYOUTS]
ONE, EXTRA = Layout(1, 0), Layout((2, 3), (500, 1000))
MODES = [(NESTED, [0]), (NESTED, [2]), (NESTED, [2, 1]), (BROADCAST, [1]), (ROWS, [1])]
MODES += [(layout, []) for layout in LAYOUTS]
DIVISIONS = [(x, y) for x in (1, 7, 8, 9, 2**31 - 64) for y in (1, 8, 3)] + [((10, 6), (3, 4))]
ORDERS: list[tuple[Any, Any]] = [
    ((4, 3), (1, 0)),
    ((2, 3, 5), (2, 0, 1)),
    ((2, 3, 5), (1, 2, 0)),
    ((2, 1, 3, 5), (3, 1, 0, 2)),
]
ORDERS += [(((2, 3), 5), (1, 0)), (((2, 3), 5), ((2, 0), 1))]
VECTORS = [Layout((8, 4), stride) for stride in ((1, 8), (1, 16), (4, 1), (2, 16))]
ATOMS = [(Layout((2, 4), (4, 1)), *x) for x in (((4, 8), (0, 1)), ((6, 8), (1, 0)), ((4, 8, 2), (1, 0, 2)))]
RECASTS = [  # the layout of elements of 16 bits, other bits, and the same memory in those
    (Layout((4, 8), (16, 1)), 8, Layout((4, 16), (32, 1))),
    (Layout((4, 8), (16, 1)), 64, Layout((4, 2), (4, 1))),
    (Layout((8, 3), (1, 0)), 32, Layout((4, 3), (1, 0))),
    (Layout(((2, 3), 2), ((1, 4), 12)), 4, Layout(((8, 3), 2), ((1, 16), 48))),
]


@dataclass(frozen=True)
class Helper:
    """In an input, a list or a string is always static."""

    call: str  # of a, b and c
    reference: Callable[..., Any]
    inputs: Iterable[Any]
    forms: Sequence[str] = FORMS


def _each(values: Iterable[Any]) -> list[tuple[Any]]:
    return [(value,) for value in values]


def _grouped(a: Layout, b: list[int]) -> Layout:
    return right.of_modes([*a.modes[: b[0]], right.of_modes(a.modes[b[0] : b[1]]), *a.modes[b[1] :]])


def _filled(a: Layout, b: Layout, rank: int) -> list[Layout]:
    return [b] * (rank - len(a.modes))


STATIC = FORMS[:1]
POINTS = [(index, layout) for layout in LAYOUTS for index in (0, 5, layout.size - 1)]
TABLE = "(lambda r: [r(i) for i in range(cute.size(r))])({})"
HELPERS = {
    "size": [
        Helper("cute.size(a, mode=b)", lambda a, b: right.mode_at(a, b).size, MODES),
        Helper("cute.size(a), cute.product(a)", lambda a: [right.product(a)] * 2, _each(SHAPES)),
        Helper("cute.product_each(a)", lambda a: [*map(right.product, a)], _each([NESTED.shape, ROWS.shape])),
    ],
    "cosize": [Helper("cute.cosize(a, mode=b)", lambda a, b: right.cosize(right.mode_at(a, b)), MODES)],
    "size_in_bytes": [
        Helper(
            f"cute.size_in_bytes(cutlass.{name}, a)",
            lambda a, bits=bits: -(-right.cosize(a) * bits // 8),
            _each([ROWS, BROADCAST]),
        )
        for name, bits in {"Float64": 64, "BFloat16": 16, "Int8": 8, "Float6E2M3FN": 6, "Int4": 4}.items()
    ],
    "structure": [
        Helper(
            "cute.rank(a), cute.depth(a), cute.shape(a), cute.flatten(a.shape)",
            lambda a: (len(a.modes), right.depth(a.shape), a.shape, leaves(a.shape)),
            _each([ROWS, NESTED]),
        ),
        Helper("cute.get(a, b)", right.mode_at, MODES[:5]),
        Helper(
            "cute.flatten(a)",
            lambda a: right.of_leaves(a.flat, (0,) * len(a.flat)),
            _each([NESTED, BROADCAST]),
        ),
        Helper("cute.is_static(a)", lambda a: "?" not in repr(a), _each([*LAYOUTS, (2, 3), 4])),
        Helper(
            "cute.is_congruent(a, b)",
            lambda a, b: right.depth(a) == right.depth(b),
            list(product(SHAPES[:3], [NESTED.stride, ROWS.stride])),
            STATIC,
        ),
        Helper(
            "[cute.leading_dim(a.shape, a.stride)]",
            lambda a: [right.leading_dim(a)],
            _each([*VECTORS, FLAT, Layout((1, 4), (1, 1))]),
            STATIC,
        ),
    ],
    "make_layout": [
        Helper("cute.make_layout(a)", lambda a: right.ordered_layout(a, 0), _each(SHAPES)),
        Helper("b(a), cute.crd2idx(a, b)", lambda a, b: [at(b, a)] * 2, POINTS),
    ],
    "make_ordered_layout": [
        Helper(
            f"cute.make_ordered_layout(a, {order})", lambda a, b=order: right.ordered_layout(a, b), [(shape,)]
        )
        for shape, order in ORDERS
    ],
    "make_layout_like": [
        Helper(call, right.layout_like, _each([ROWS, NESTED, BROADCAST]), STATIC)
        for call in (
            "cute.make_layout_like(a)",
            "cute.make_rmem_tensor_like(cute.make_tensor(source, a), cutlass.Float16).layout",
            "cute.make_fragment_like(cute.make_tensor(source, a)).layout",
        )
    ],
    "select": [
        Helper(
            "cute.select(a, b), cute.select(a.shape, b)",
            lambda a, b: (right.of_modes([a.modes[x] for x in b]), [a.shape[x] for x in b]),
            [(FLAT, [1, 3]), (FLAT, [3, 0, 2, 1]), (NESTED, [2, 0]), (NESTED, [1]), (ROWS, [1, 1, 0])],
        )
    ],
    "group_modes": [
        Helper(
            "cute.group_modes(a, *b), cute.group_modes(a.shape, *b)",
            lambda a, b: (_grouped(a, b), _grouped(a, b).shape),
            [
                *((FLAT, x) for x in ([0, 2], [1, 3], [2, 4], [0, 4], [1, 2], [1, -1], [-2, 4])),
                (NESTED, [0, 2]),
            ],
        )
    ],
    "append": [
        Helper(
            "cute.append(a, b), cute.prepend(a, b), cute.append(a.shape, b.shape)",
            lambda a, b: (x := right.of_modes([*a.modes, b]), right.of_modes([b, *a.modes]), x.shape),
            [(ROWS, EXTRA), (ONE_MODE, ONE_MODE), (NESTED, ONE_MODE)],
        ),
        Helper(
            "cute.append(a, b, *c), cute.prepend(a, b, *c)",
            lambda a, b, c: [
                right.of_modes(x) for x in (a.modes + _filled(a, b, *c), _filled(a, b, *c) + a.modes)
            ],
            [(ROWS, ONE_MODE, [rank]) for rank in (2, 3, 5)],
        ),
        Helper(
            "cute.append_ones(a, *b), cute.prepend_ones(cute.make_tensor(source, a), *b).layout",
            lambda a, b: [
                right.of_modes(x) for x in (a.modes + _filled(a, ONE, *b), _filled(a, ONE, *b) + a.modes)
            ],
            [(ROWS, [3]), (NESTED, [5])],
        ),
    ],
    "filter_zeros": [
        Helper("cute.filter_zeros(a)", right.filter_zeros, _each([ROWS, NESTED, BROADCAST]), STATIC),
        Helper(
            TABLE.format("cute.filter(a)"),
            lambda a: table(right.filter_zeros(a)).tolist(),
            _each([ROWS, BROADCAST]),
            STATIC,
        ),
    ],
    "ceil_div": [
        Helper("cute.ceil_div(a, b)", right.shape_div, DIVISIONS),
        Helper("cute.round_up(a, b)", right.round_up, DIVISIONS[3:]),
        Helper(
            "cute.shape_div(a, b)", right.shape_div, [((4, 6, 5), 12), ((8, 6), (2, 3)), (12, 4), ((4, 6), 2)]
        ),
    ],
    "elem_less": [
        Helper(
            "cute.elem_less(a, b)", right.elem_less, [((x, y), (3, 5)) for x in (2, 3) for y in (0, 4, 5)]
        ),
        Helper(
            "cute.elem_less(a, b)",
            right.elem_less,
            [(((1, x), 0), ((2, 3), 1)) for x in (2, 3)] + [(-1, 2), (2, 2)],
        ),
    ],
    "idx2crd": [
        Helper(
            f"cute.{call}",
            right.coordinate,
            [(index, layout.shape) for index, layout in POINTS[1::3] + POINTS[2::3]],
        )
        for call in ("idx2crd(a, b)", "make_identity_tensor(b)[a]", "make_identity_layout(b)(a)")
    ],
    "recast_layout": [
        Helper(
            f"cute.recast_layout({bits}, 16, a), cute.recast_layout(16, {bits}, b)(3)",
            lambda a, b: (b, at(a, 3)),
            [(old, new)],
            STATIC,
        )
        for old, bits, new in RECASTS
    ],
    "tile_to_shape": [
        Helper(
            TABLE.format(f"cute.tile_to_shape(a, b, {order})"),
            lambda a, b, c=order: right.tiled_offsets(a, b, c),
            [(atom, shape)],
            STATIC,
        )
        for atom, shape, order in ATOMS
    ],
    "max_common_vector": [
        Helper(
            "cute.max_common_vector(a, b), cute.size(cute.max_common_layout(a, b))",
            lambda a, b: [right.common_vector(a, b)] * 2,
            list(product(VECTORS, VECTORS[:3])),
            STATIC,
        )
    ],
    "make_layout_image_mask": [
        Helper(
            "cutlass.Int32(cute.make_layout_image_mask(cute.make_layout((2, 3, 2)), a, *b))",
            lambda a, b: right.line_mask((2, 3, 2), a, *b),
            [((1, 2, 1), [mode]) for mode in range(3)],
        )
    ],
}


def helper_claims(name: str) -> list[Claim]:
    return list({claim.name: claim for claim in _claims(name)}.values())


def _claims(name: str) -> Iterator[Claim]:
    for helper in HELPERS[name]:
        for arguments, form in product(helper.inputs, helper.forms):
            given = in_form(arguments, form)
            yield expression_claim(helper.call, given, helper.reference(*given))
