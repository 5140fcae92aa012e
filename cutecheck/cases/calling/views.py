"""A tensor arrives with its start, extents and strides, and the compiler assumes only what was promised.

A promise is a constant, or the width and the divisor of a run-time value. The rules are those of the
docstrings of `mark_layout_dynamic`, `mark_compact_shape_dynamic` and the fake tensors.
"""

from collections.abc import Iterator
from typing import Any

from cutecheck.cases.calling.arguments import HALF_FLOATS, SCALARS, width_of
from cutecheck.cases.calling.routes import RELOADING, ROUTES, bug_that_gives, on_routes
from cutecheck.check.claim import ExpectedBug
from cutecheck.check.kinds.questions import HostQuestions, Question, QuestionCase, TracingQuestions
from cutecheck.standalone.calling.headers import declared_scalars, received_from_c
from cutecheck.standalone.calling.views import shared_symbol_accepts, tensor_made, tensor_received
from cutecheck.standalone.questions import REFUSED

SUBJECT = "tensors as arguments"
Described = dict[str, Any]  # the arguments of `described_tensor`
NARROW, WIDE = (32, 1), (64, 1)


def view(shape: Any, strides: Any, *marks: Any, **options: Any) -> Described:
    return {"shape": shape, "strides": strides, **({"marks": marks} if marks else {}), **options}


def layout_mark(*leading: int) -> tuple[Any, ...]:
    return "mark_layout_dynamic", *leading


def compact_mark(mode: int, order: Any = None, divisor: int = 1) -> tuple[Any, ...]:
    return "mark_compact_shape_dynamic", mode, order, divisor


def fake(shape: Any, strides: Any = None, **options: Any) -> Described:
    return view(shape, strides, fake=True, **options)


# What it is compiled for, the extents and strides that it is then called with, and the promises.
MARKED: dict[str, tuple[Described, Any, Any, list[Any]]] = {
    "static": (
        view((3, 1, 4), (-40, 77, 2), dtype="Float16"),
        (3, 1, 4),
        (-40, 77, 2),
        [3, 1, 4, -40, 77, 2],
    ),
    "rows": (view((4, 8), (8, 1), layout_mark()), (2**31 - 1, 3), (2**33 + 1, 1), [NARROW, NARROW, WIDE, 1]),
    "middle": (
        view((2, 3, 4), (3, 1, 6), layout_mark(1)),
        (5, 6, 7),
        (70, 1, 9),
        [*[NARROW] * 3, WIDE, 1, WIDE],
    ),
    "no-unit-stride": (view((4, 8), (32, 2), layout_mark()), (5, 0), (3, 50), [NARROW, NARROW, WIDE, WIDE]),
    "broadcast": (view((4, 8), (0, 1), layout_mark()), (5, 6), (0, 1), [NARROW, NARROW, 0, 1]),
    "narrow-strides": (
        view((4, 8), (1, 4), layout_mark(), use_32bit_stride=True, assumed_align=64),
        (5, 6),
        (1, 2**20),
        [NARROW, NARROW, 1, NARROW],
    ),
    "compact": (
        view((3, 8, 2), (16, 2, 1), compact_mark(1, None, 4)),
        (3, 20, 2),
        (40, 2, 1),
        [3, (32, 4), 2, (64, 8), 2, 1],
    ),
    "compact-twice": (
        view((4, 3, 6), (1, 24, 4), compact_mark(0, (1, 2, 0), 2), compact_mark(2, (1, 2, 0), 3)),
        (10, 3, 9),
        (1, 90, 10),
        [(32, 2), 3, (32, 3), 1, (64, 6), (64, 2)],
    ),
    "compact-past-32-bits": (
        view((2, 2**16, 2**16), (2**32, 2**16, 1), compact_mark(0, (0, 1, 2))),
        (3, 2**16, 2**16),
        (2**32, 2**16, 1),
        [NARROW, 2**16, 2**16, 2**32, 2**16, 1],
    ),
}
# The same, and the marks that give a real tensor the fake one's type.
FAKES: dict[str, tuple[Described, Described, list[Any]]] = {
    "fake-strided": (
        fake(((None, 1), (32, 8)), ((64, 8), 1), dtype="BFloat16", assumed_align=16),
        view((5, 24), (2**32 + 8, 1), layout_mark(), dtype="BFloat16", assumed_align=16),
        [NARROW, (32, 8), (64, 8), 1],
    ),
    "fake-columns": (fake(((32, 4), 3)), view((12, 3), (1, 12), compact_mark(0)), [(32, 4), 3, 1, (64, 4)]),
    "fake-ordered": (
        fake((3, (32, 2), 5), stride_order=(2, 0, 1), use_32bit_stride=True),
        view((3, 6, 5), (30, 1, 6), compact_mark(1), use_32bit_stride=True),
        [3, (32, 2), 5, (32, 10), 1, (32, 2)],
    ),
}


def received(
    name: str, route: str, example: Described, given: Described, promises: list[Any], **options: Any
) -> Question:
    dtype, start = given.get("dtype", "Int32"), 192
    compiled_for = dtype, given.get("assumed_align", width_of(dtype) // 8), promises
    right = compiled_for, [start, *given["shape"], *given["strides"]]
    return Question(name, (route, example, given | {"start": start}), right, **options)


def view_questions(route: str) -> Iterator[Question]:
    for name, (example, shape, strides, promises) in MARKED.items():
        yield received(name, route, example, example | view(shape, strides), promises)
    offset = view((4,), (1,), start=184, byte_offset=8)
    right = ("Int32", 4, [4, 1]), [192, 4, 1]
    yield Question("byte-offset", (route, offset, offset), right, [REFUSED] * route.startswith("ffi"))
    if route == "direct":
        return
    for name, row in FAKES.items():
        yield received(name, route, *row)
    backwards = view((4, 3), (-8, 1), layout_mark())
    frozen = ExpectedBug("negative_stride_stays_static", r"-8, 1\]\), \[192, 4, 3, -8, 1\]\);|^got 'refused'")
    yield received(
        "backwards", route, backwards, backwards | {"strides": (-16, 1)}, MARKED["rows"][3], bugs=[frozen]
    )


def unlike_questions(route: str) -> Iterator[Question]:
    """Only TVM-FFI promises to check a constant. On every route, a run-time extent must arrive."""
    marked = view((8,), (1,), layout_mark())
    misread = [ExpectedBug("unmarked_tensor_misread", r"^got \(\('Int32', 4, \[\(32, 1\), 1\]\), \[192, ")]
    bugs = [] if route.startswith("ffi") else misread
    yield received(
        "unmarked", route, marked, view((1_234_537,), (1,)), [NARROW, 1], also_right=[REFUSED], bugs=bugs
    )
    if route.startswith("ffi"):
        promised = fake((4, (32, 8)), ((64, 16), 1), assumed_align=32)
        fitting = view((4, 24), (48, 1), assumed_align=32)
        yield received("fitting", route, promised, fitting, [4, (32, 8), (64, 16), 1])
        breaches: dict[str, Described] = {
            "constant-extent": {"shape": (5, 24)},
            "extent-divisor": {"shape": (4, 20)},
            "stride-divisor": {"strides": (40, 1)},
            "unit-stride": {"strides": (48, 2)},
            "rank": {"shape": (4, 24, 2), "strides": (48, 1, 192)},
            "type": {"dtype": "Float32"},
            "alignment": {"start": 16, "assumed_align": 16},
        }
        for name, breach in breaches.items():
            yield Question(name, (route, promised, fitting | breach), REFUSED)


def symbol_questions(route: str) -> Iterator[Question]:
    return (Question(f"{a}-and-{b}", (route, (a, b)), a == b) for a, b in ((5, 5), (5, 6)))


def made_questions() -> Iterator[Question]:
    for dtype in SCALARS:
        yield Question(dtype, (view((2, 3), (1, 5), dtype=dtype),), (dtype, (2, 3), (1, 5), 0))
    yield Question("no-strides", (view((2, 3, 4), None),), ("Int32", (2, 3, 4), (12, 4, 1), 0))
    ignored = bug_that_gives("data_ptr_ignores_byte_offset", ("Int32", (2,), (1,), 64))
    offset = view((2,), (1,), start=64, byte_offset=8)
    yield Question("byte-offset", (offset,), ("Int32", (2,), (1,), 72), bugs=[ignored])
    yield Question(
        "tf32",
        (view((2,), (1,), dtype="Float32", force_tf32=True),),
        ("TFloat32", (2,), (1,), 0),
        since="4.4.0",
    )
    broken_promises = {
        "misaligned": view((4,), (1,), start=8, assumed_align=16),
        "not-leading": view((4, 8), (8, 1), layout_mark(0)),
        "two-leading": view((4, 8), (1, 1), layout_mark()),
        "wrong-order": view((4, 8), (8, 1), compact_mark(0, (1, 0))),
        "not-a-divisor": view((4, 6), (6, 1), compact_mark(1, None, 4)),
        "stride-past-32-bits": view((2, 8), (2**31, 1), layout_mark(), use_32bit_stride=True),
    }
    yield from (Question(name, (described,), REFUSED) for name, described in broken_promises.items())


def header_questions() -> Iterator[Question]:
    def question(name: str, example: Described, given: Any, right: list[int], *bugs: ExpectedBug) -> Question:
        return Question(name, (example, *given), [0, *right], bugs=bugs)

    yield question("static", fake((3, 4)), ([], []), [3, 4, 1, 3])
    yield question(
        "rows", fake((NARROW, 4, NARROW), (WIDE, WIDE, 1)), ([5, 6], [2**33, 7]), [5, 4, 6, 2**33, 7, 1]
    )
    yield question(
        "narrow-strides", fake((NARROW, NARROW), use_32bit_stride=True), ([5, 6], [9]), [5, 6, 1, 9]
    )
    narrow = ExpectedBug("header_narrows_64_bit_extents", r"^got \[0, 5, (?!6,)")
    yield question("wide-extents", fake((WIDE, WIDE), (WIDE, 1)), ([5, 6], [9]), [5, 6, 9, 1], narrow)


def declaration_questions() -> Iterator[Question]:
    names = {
        "Boolean": "uint8_t",
        "Float16": "__half_raw",
        "BFloat16": "__nv_bfloat16",
        "Float32": "float",
        "Float64": "double",
    }
    yield Question("scalars", (SCALARS,), [names.get(dtype, f"{dtype.lower()}_t") for dtype in SCALARS])


FFI_ROUTES = ("ffi", "ffi-reloaded")
VIEW_CASES = [
    *on_routes(tensor_received, "views", SUBJECT, view_questions),
    *on_routes(tensor_received, "unlike", SUBJECT, unlike_questions, ROUTES[1:]),
    *on_routes(shared_symbol_accepts, "shared-symbol", SUBJECT, symbol_questions, FFI_ROUTES),
]
MADE_CASES = [QuestionCase(tensor_made, "from_dlpack", SUBJECT, TracingQuestions, made_questions)]
HEADER_CASES = [
    QuestionCase(received_from_c, "tensors", "export", HostQuestions, header_questions, since=RELOADING),
    QuestionCase(
        declared_scalars, "scalars", "export", HostQuestions, declaration_questions, since=HALF_FLOATS
    ),
]
