"""The variables that a region carries: one of each type, and any number of mixed types."""

from collections.abc import Iterator
from itertools import cycle, islice, pairwise, product

from cutecheck.cases.language.program import INVALID, Program, jitted
from cutecheck.cases.language.regions import region
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.scalars.types import BOOLEAN, TYPES, Number, Type

COUNTS = (0, 1, 2, 3, 4, 5, 6, 8, 9, 17, 33)
NUMBER = ExpectedBug("while_on_number_invalid_ir", INVALID + ".*scf.condition")
LITERALS = {
    "int": ("7", "+ n"),
    "long": ("2**40", "+ n"),
    "float": ("0.5", "+ 0.25"),
    "bool": ("False", "^ True"),
}


def carried_types(kind: str) -> Iterator[Program]:
    """The comparison and the conversion show a value that kept its type's name and lost its signedness."""
    for dtype in TYPES.values():
        source = jitted(
            f"n: Int32, x: {dtype}, y: {dtype}",
            "above, replaced = x > y, x",
            region(kind, f"above = x > y\nx = x {_operator(dtype)} y\nreplaced = y"),
            "return x, replaced, above, x > y, Float64(x)",
        )
        yield Program(dtype.name, source, _rows(dtype))
    for name, (literal, change) in LITERALS.items():
        source = jitted("n: Int32", f"x = {literal}", region(kind, f"x = x {change}"), "return (x,)")
        yield Program(f"literal_{name}", source, tuple((n,) for n in range(4)))


def carried_counts(kind: str) -> Iterator[Program]:
    """With no variable, only a store shows what ran. Neighbours of one type trade values, so order counts."""
    for count in COUNTS:
        names = [f"v{place}" for place in range(count)]
        dtypes = islice(cycle(each for each in TYPES.values() for _ in range(2)), count, None)
        typed = dict(zip(names, dtypes, strict=False))
        steps = [f"{name} {_operator(dtype)}= {dtype}(n)" for name, dtype in list(typed.items())[::2]]
        steps += [f"{x}, {y} = {y}, {x}" for x, y in pairwise(names) if typed[x] is typed[y]]
        steps += [f"{name} = {dtype}(n)" for name, dtype in list(typed.items())[:1] if count % 2]
        source = jitted(
            "n: Int32",
            "cell = cute.make_rmem_tensor(1, Int32)",
            "cell[0] = 0",
            "def note(tensor): tensor[0] += 1",
            *(f"{name} = {dtype}(n + {3 * place})" for place, (name, dtype) in enumerate(typed.items())),
            region(kind, "\n".join(["note(cell)", *steps])),
            f"return {', '.join(['cell[0]', *names])},",
        )
        yield Program(f"{count}_variables", source, tuple((n,) for n in range(4)))


def chosen_types() -> Iterator[Program]:
    """Each type as a conditional expression's arms, as an operand of `and` and `or`, and as a condition."""
    for dtype in TYPES.values():
        parameters = f"n: Int32, x: {dtype}, y: {dtype}"
        source = jitted(parameters, "z = x if n > 1 else y", "return z, z > y, Float64(z), x and y, x or y")
        yield Program(f"{dtype}.chosen", source, _rows(dtype), refusable_on="<4.4")

        truths = (0.0, -0.0, 0.5, float("nan")) if dtype.is_float else (0, 1, 2 ** (dtype.width - 1))
        rows = tuple((2, dtype.convert(x), dtype.convert(y)) for x, y in product(truths, repeat=2))
        source = jitted(parameters, "if x:\n    n += 1\nelif y:\n    n += 2", "return n, not x")
        yield Program(f"{dtype}.condition_of_if", source, rows)
        source = jitted(parameters, f"while x:\n    n, x, y = n + 1, y, {dtype}(0)", "return (n,)")
        yield Program(f"{dtype}.condition_of_while", source, rows, bugs=() if dtype is BOOLEAN else (NUMBER,))


def _operator(dtype: Type) -> str:
    return "^" if dtype is BOOLEAN else "+"


def _rows(dtype: Type) -> tuple[tuple[Number, ...], ...]:
    """Values that need every bit of the type, its top one too."""
    if dtype.is_float:
        pairs = [(1 + 2.0 ** (1 - dtype.precision), -0.5), (-0.0, -0.0), (dtype.largest, dtype.lowest / 2)]
    else:
        pairs = [(dtype.largest, 1), (dtype.lowest, dtype.largest), (1, dtype.convert(-3))]
    return tuple((n, *pair) for n in range(4) for pair in pairs)
