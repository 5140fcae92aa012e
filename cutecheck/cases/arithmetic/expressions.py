"""The tables of unary operators, builtins, the DSL's own functions, and what must be refused."""

from collections.abc import Iterator
from functools import partial

from cutecheck.cases.arithmetic.cells import Argument, Cell
from cutecheck.cases.arithmetic.table import Table
from cutecheck.oracle.scalars.edges import edges
from cutecheck.oracle.scalars.types import FLOATS, INTEGERS, TYPES

NUMBERS = [own.name for own in (*INTEGERS, *FLOATS)]
OF_TWO = [
    *("pow(a, b)", "cutlass.min(a, b)", "cutlass.max(a, b)", "cutlass.and_(a, b)", "cutlass.or_(a, b)"),
    *("any([a, b])", "all((a, b))", "cutlass.any_([a, b])", "cutlass.all_([a, b])"),
]
OF_THREE = [
    *("min(a, b, c)", "max([a, b, c])", "cutlass.min(a, [b, c])", "cutlass.max((a, b), c)"),
    *("cutlass.and_(a, b, c)", "cutlass.or_(a, b, c)", "a and b or c"),
    *("a < b <= c", "a in (b, c)", "a not in (b, c)"),
]


def unary_cells(form: str) -> Iterator[Cell]:
    for name, own in TYPES.items():
        argument = Argument(name, shape=(3,)) if form == "tensor" else Argument(name, form)
        sources = ["a", "abs(a)", *([] if name == "Boolean" else ["-a"]), *([] if own.is_float else ["~a"])]
        if form != "tensor":
            sources += ["not a", "cutlass.not_(a)"]
        yield from (Cell(source, (argument,)) for source in sources)


def widened_cells() -> Iterator[Cell]:
    """A GPU's registers have 32 bits, so a narrower result can be right as stored, and wrong as used."""
    for name in ("Int8", "Int16", "Uint8", "Uint16"):
        yield from (Cell(f"Int32({source})", (Argument(name),)) for source in ("-a", "abs(a)", "~a"))
        yield from (Cell(f"Int32(a {symbol} b)", (Argument(name),) * 2) for symbol in ("+", "-", "*", "<<"))


def builtin_cells() -> Iterator[Cell]:
    for name, own in TYPES.items():
        whole, few = Argument(name), Argument(name, values=edges(own)[:5])
        constant, condition = Argument(name, "constant"), Argument("Boolean")
        yield from (Cell(source, (whole, whole)) for source in OF_TWO)
        yield from (Cell(source, (few, few, few)) for source in OF_THREE)
        for source in ("cutlass.select_(a, b, c)", "b if a else c"):
            yield Cell(source, (condition, few, few))
            yield Cell(source, (condition, constant, few), traces=3)
        yield Cell("cutlass.select_(a, b, c)", (condition, few, constant), traces=3)
        # Python has these, and the DSL promises none of them.
        yield Cell("+a", (whole,), refusal="allowed")
        yield from (Cell(f"divmod(a, b)[{half}]", (whole, whole), refusal="allowed") for half in (0, 1))


def load_cells() -> Iterator[Cell]:
    """A value must have its tensor's type, however the tensor was made."""
    for name in TYPES:
        for form in ("register",) if name == "Boolean" else ("register", "pointed-to"):
            for shape in (None, (4,)):
                yield from (Cell(x, (Argument(name, form, shape),)) for x in ("a", "a.to(Float64)"))


def signed_zero_cells() -> Iterator[Cell]:
    for own in FLOATS:
        value = Argument(own.name, values=(1.0, -2.5))
        zero, minus_zero = (Argument(own.name, "constant", values=(x,)) for x in (0.0, -0.0))
        yield Cell("a * b", (value, minus_zero), is_alone=True)
        yield Cell("a / b - a / c", (value, zero, minus_zero), is_alone=True)
        yield Cell("a / b - a / c", (value, minus_zero, zero), is_alone=True)


def refused_cells() -> Iterator[Cell]:
    """Each is documented as an error, or has no meaning in Python either."""
    refused = partial(Cell, refusal="required")
    real, large = Argument("Float32"), Argument("Uint64", "constant", values=(2**63,))
    yield refused("-a", (Argument("Boolean"),))
    yield refused("-a", (Argument("Boolean", "constant"),))
    yield refused("a * a", (large,))
    yield refused("a.to(Int32)", (Argument("Float32", "constant", values=(float("nan"), float("inf"))),))
    for name in NUMBERS:
        yield from (
            refused(source, (Argument(name),)) for source in ("a.to(int)", "a.to(float)", "a.to(bool)")
        )
    for own in FLOATS:
        both = (Argument(own.name, values=(1.0,)),) * 2
        yield from (refused(source, both) for source in ("a & b", "a | b", "a ^ b", "a << b", "a >> b", "~a"))
    for narrow in ("Float8E4M3", "Float8E4M3B11FNUZ", "Float6E3M2FN", "Float6E2M3FN", "Float4E2M1FN"):
        yield refused(f"a.to(cutlass.{narrow})", (real,))
    for shapes in (((2,), (3,)), ((2, 3), (3, 2))):
        tensors = tuple(Argument("Float32", shape=shape) for shape in shapes)
        yield refused("a + b", tensors, is_elementwise=False)
    matrix = Argument("Float32", shape=(2, 3))
    for source in ("a.reshape((4,))", "a.broadcast_to((4, 3))", "cute.where(a, a, a)"):
        yield refused(source, (matrix,), is_elementwise=False)


EXPRESSION_TABLES = [
    *(
        Table(None, f"{name}.unary", "operators", partial(unary_cells, form))
        for name, form in {"run_time": "run-time", "folded": "constant", "tensor": "tensor"}.items()
    ),
    Table(None, "widened", "operators", widened_cells),
    Table(None, "builtins", "operators", builtin_cells),
    Table(None, "loaded", "operators", load_cells),
    Table(None, "signed_zeros", "operators", signed_zero_cells),
    Table(None, "refused", "operators", refused_cells),
]
