"""The tables of binary operators: a family of them in one form, on pairs of types."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from zlib import crc32

from cutecheck.cases.arithmetic.cells import Argument, Cell
from cutecheck.cases.arithmetic.table import Table
from cutecheck.oracle.scalars.types import TYPES

FAMILIES = {
    "sums": ("a + b", "a - b", "a * b"),
    "quotients": ("a / b", "a // b", "a % b", "a ** b"),
    "bits": ("a & b", "a | b", "a ^ b", "a << b", "a >> b"),
    "comparisons": ("a == b", "a != b", "a < b", "a <= b", "a > b", "a >= b"),
    "choices": ("min(a, b)", "max(a, b)", "a and b", "a or b"),
}
# The forms of a and b.
FORMS = {
    "run_time": ("run-time", "run-time"),
    "folded": ("constant", "constant"),
    "constant_left": ("constant", "run-time"),
    "constant_right": ("run-time", "constant"),
    "literal_left": ("literal", "run-time"),
    "literal_right": ("run-time", "literal"),
    "in_place": ("run-time", "run-time"),
    "tensor": ("tensor", "tensor"),
    "tensor_in_place": ("tensor", "tensor"),
    "scalar_tensor": ("run-time", "tensor"),
    "tensor_scalar": ("tensor", "run-time"),
    "literal_tensor": ("literal", "tensor"),
    "tensor_literal": ("tensor", "literal"),
}
LITERALS = {
    "Boolean": (True, False),
    "Int32": (-7, 3, 0, 2**31 - 1, 1, -(2**31), -1, 256),
    "Int64": (2**31, -(2**31) - 1, 2**63 - 1, -(2**63)),
    "Float32": (-2.5, 0.1, 0.0, 3.0, math.inf, math.nan, 1e30),
}
SHAPES = [(2,), (3,), (4,)]
OPERATORS = [
    x for family in ("sums", "quotients", "comparisons", "choices", "bits") for x in FAMILIES[family]
]
TRACES = {
    "folded": 32,
    "literal_tensor": 2,
    "tensor_literal": 2,
}  # how many choices of constants a cell tries
# In their samples only `-` mixes types.
SLOW_FORMS = ("tensor_in_place", "scalar_tensor", "tensor_scalar", "literal_tensor", "tensor_literal")


def operator_cells(form: str, sources: tuple[str, ...], is_full: bool) -> Iterator[Cell]:
    left, right = FORMS[form]
    traces = TRACES.get(form, 3)
    for source in sources:
        written = source.replace(" b", "= b") if form.endswith("in_place") else source
        # Scalars have no __rpow__, and nothing says that they must.
        refusal = "allowed" if (source, form) == ("a ** b", "literal_left") else ""
        for a, b in _pairs(source, form) if is_full or form == "run_time" else _sample(source, form):
            shape = SHAPES[crc32(f"{a}{sources}".encode()) % len(SHAPES)]
            yield Cell(
                written, (_argument(left, a, shape), _argument(right, b, shape)), traces, refusal=refusal
            )


def _pairs(source: str, form: str) -> list[tuple[str, str]]:
    """Every pair of types that the operator takes in this form."""
    left, right = (list(LITERALS if side == "literal" else TYPES) for side in FORMS[form])
    if source in FAMILIES["bits"]:
        left, right = ([name for name in side if not TYPES[name].is_float] for side in (left, right))
    if source in ("a << b", "a >> b") and FORMS[form][1] == "literal":
        right.remove("Int64")  # every such count is too large
    if source in ("a and b", "a or b"):
        return [] if "tensor" in form else [(name, name) for name in left if name in right]
    return list(itertools.product(left, right))


def _sample(source: str, form: str) -> list[tuple[str, str]]:
    """Each type with its like, and with one other type that differs from operator to operator."""
    partners: dict[str, list[tuple[str, str]]] = {}
    side = int(FORMS[form][0] == "literal")
    for pair in _pairs(source, form):
        partners.setdefault(pair[side], []).append(pair)
    sample, turn = [], OPERATORS.index(source)
    for own, pairs in partners.items():
        literal = "Float32" if TYPES[own].is_float else "Boolean" if own == "Boolean" else "Int32"
        like = [pair[1 - side] for pair in pairs].index(
            literal if "literal" in form and len(pairs) > 1 else own
        )
        is_mixed = len(pairs) > 1 and (form not in SLOW_FORMS or source == "a - b")
        sample += [
            pairs[like],
            *([pairs[(like + 1 + turn % (len(pairs) - 1)) % len(pairs)]] if is_mixed else []),
        ]
    return sample


def _argument(form: str, dtype: str, shape: tuple[int, ...]) -> Argument:
    if form == "tensor":
        return Argument(dtype, shape=shape)
    return Argument(dtype, form, values=LITERALS[dtype] if form == "literal" else ())


def _table(form: str, family: str, is_full: bool) -> Table:
    name = f"{form}.{family}{'.every_pair' if is_full else ''}"
    return Table(None, name, "operators", partial(operator_cells, form, FAMILIES[family], is_full))


def _python_division(form: str) -> Table:
    cells = partial(operator_cells, form, ("a // b", "a % b"), False)
    return Table(None, f"{form}.python_division", "operators", cells, "python")


COMBINATIONS = [
    (form, family)
    for form in FORMS
    for family in FAMILIES
    if not (form.endswith("in_place") and family in ("comparisons", "choices"))
]
OPERATOR_TABLES = [
    *(_table(form, family, False) for form, family in COMBINATIONS),
    *map(_python_division, ("run_time", "literal_right", "tensor")),
]
FULL_OPERATOR_TABLES = [
    _table(form, family, True) for form in ("folded", "constant_right", "tensor") for family in FAMILIES
]
