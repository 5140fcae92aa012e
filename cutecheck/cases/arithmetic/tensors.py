"""The tables of what only a TensorSSA does: broadcasts, `where`, indexing and reductions."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from cutecheck.cases.arithmetic.cells import Argument, Cell
from cutecheck.cases.arithmetic.table import Table
from cutecheck.oracle.scalars.columns import REDUCTIONS
from cutecheck.oracle.scalars.edges import edges
from cutecheck.oracle.scalars.shapes import size
from cutecheck.oracle.scalars.types import BOOLEAN, TYPES, Type

Item = TypeVar("Item")
Drawn = partial(Cell, is_elementwise=False)

NESTED = (2, (2, 3))
BROADCASTS = [
    *(((2, 1), (1, 3)), ((1, 3), (2, 1)), ((2, 3), (1, 3)), ((3, 1), (3, 2)), ((2,), (2, 3)), ((1,), (5,))),
    *(((2, 1, 2), (1, 3, 1)), ((2, (1, 3)), (1, (2, 1))), ((2, 2), (2, 2, 3))),
]
VIEWS = [
    *(
        (NESTED, f"a[{x}]")
        for x in ("7", "1, (0, 2)", "1, None", "None, 3", "None, (None, 1)", "1, (1, None)")
    ),
    *(((3, 2, 2), f"a[{x}]") for x in ("None, 1, None", "2, None, None", "None", "2, 1, 0", "1:5", "2:11:3")),
    ((2, 3), "a.reshape((3, 2))[None, 1]"),
    ((6,), "a.reshape((2, 3)) + a.reshape((2, 3))[None, 2]"),
    ((1, 3), "a.broadcast_to((2, 3))"),
    ((2, 1), "a.broadcast_to((2, 2, 2))"),
]
WHOLE_SHAPES = [(1,), (2,), (3,), (4,), (5,), (7,), (8,), (2, 3), NESTED]
PROFILES = [
    *(((2, 3), profile) for profile in ("(None, 1)", "(1, None)")),
    *(((3, 4), profile) for profile in ("(None, 1)", "(1, None)")),
    *(
        (NESTED, x)
        for x in ("(None, 1)", "(1, None)", "(None, (None, 1))", "(1, (None, 1))", "(None, (1, None))")
    ),
    *(((2, 3, 2), profile) for profile in ("(None, 1, None)", "(1, None, 1)")),
]


def _share(items: Sequence[Item], own: Type, is_full: bool, turn: int = 0, count: int = 2) -> Sequence[Item]:
    """Float32 takes all. Without --full each other type takes a few, in turn."""
    if is_full or own.name == "Float32":
        return items
    start = (list(TYPES).index(own.name) + turn) * count
    return [items[(start + offset) % len(items)] for offset in range(count)]


def _tensor(own: Type, shape: Any) -> Argument:
    """Few of its elements are NaN or zero, which would hide the others."""
    numbers = [x for x in edges(own) if x == x and repr(x) != "-0.0"]
    return Argument(own.name, shape=shape, values=(*numbers, *numbers, *edges(own)[:4]))


def broadcast_cells(is_full: bool) -> Iterator[Cell]:
    for own in TYPES.values():
        for source in ("a - b", "a < b", "cute.where(a < b, a, b)"):
            for shapes in _share(BROADCASTS, own, is_full, count=1):
                yield Drawn(source, tuple(_tensor(own, shape) for shape in shapes))


def choice_cells(is_full: bool) -> Iterator[Cell]:
    for own in TYPES.values():
        for shape in _share([(2,), (3,), (2, 2)], own, is_full, count=1):
            tensor, scalar, condition = _tensor(own, shape), Argument(own.name), _tensor(BOOLEAN, shape)
            for choices in ((tensor, tensor), (tensor, scalar), (scalar, tensor)):
                yield Drawn("cute.where(a, b, c)", (condition, *choices))
            yield from (Drawn(f"cutlass.{word}(a, b, c)", (tensor,) * 3) for word in ("min", "max"))
            yield Drawn("cute.full_like(a, b)", (tensor, scalar))
            yield from (Drawn(f"cute.{word}_like(a)", (tensor,)) for word in ("zeros", "ones"))
        for length in (2, 3):
            truths = Argument(
                own.name, shape=(length,), values=(*edges(own)[:4], own.convert(0), own.convert(0))
            )
            yield from (Drawn(f"cute.{word}_(a)", (truths,)) for word in ("any", "all"))


def view_cells(is_full: bool) -> Iterator[Cell]:
    for own in TYPES.values():
        yield from (
            Drawn(source, (_tensor(own, shape),)) for shape, source in _share(VIEWS, own, is_full, count=4)
        )
        yield Drawn("a[b]", (_tensor(own, NESTED), Argument("Int32", values=tuple(range(size(NESTED))))))


def reduction_cells(kind: str, is_full: bool) -> Iterator[Cell]:
    for own in TYPES.values():
        if own is BOOLEAN:
            continue
        is_alone = kind in ("MIN", "MAX") and not own.is_float
        whole = [(shape, "0") for shape in WHOLE_SHAPES]
        turn, count = list(REDUCTIONS).index(kind), 1 if is_alone else 2
        for shape, profile in [
            x for some in (whole, PROFILES) for x in _share(some, own, is_full, turn, count)
        ]:
            yield _reduction(kind, own, shape, profile, is_alone)
    yield _reduction(kind, TYPES["Float32"], (2, 3), "(1, 1)", is_alone=True)


def _reduction(kind: str, own: Type, shape: Any, profile: str, is_alone: bool) -> Cell:
    exact = {"ADD": (-7.0, -2.0, 1.0, 3.0, 5.0, 12.0), "MUL": (-2.0, -1.0, 0.5, 2.0)}
    terms = _tensor(own, shape)
    if own.is_float and kind in exact:
        terms = Argument(own.name, shape=shape, values=exact[kind])
    elif kind == "MUL":  # even factors would soon leave nothing
        terms = Argument(own.name, shape=shape, values=tuple(x for x in edges(own) if x % 2))
    start = Argument(own.name, values=terms.values)
    return Drawn(f"a.reduce(cute.ReductionOp.{kind}, b, {profile})", (terms, start), is_alone=is_alone)


def _tables(is_full: bool) -> list[Table]:
    cells: dict[str, Any] = {"broadcasts": broadcast_cells, "choices": choice_cells, "views": view_cells}
    cells |= {f"reduce_{kind.lower()}": partial(reduction_cells, kind) for kind in REDUCTIONS}
    suffix = ".every_type" if is_full else ""
    return [Table(None, name + suffix, "TensorSSA", partial(make, is_full)) for name, make in cells.items()]


TENSOR_TABLES, FULL_TENSOR_TABLES = _tables(False), _tables(True)
