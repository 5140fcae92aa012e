"""What a kernel was compiled for, in words that no release, address, worker or earlier test changes.

The DSL's own symbol won't do: it spells types by release, and leaves out the attributes of `self`.
Their objects are only read, through `vars`, so none of their code runs.
"""

import enum
import functools
import inspect
import re
import sys
import types
from collections.abc import Iterator
from itertools import islice
from typing import Any

DEEPEST, MOST_FACTS, LONGEST_VALUE = 5, 500, 80
OPAQUE = {"cutlass", "cuda", "torch", "numpy", "jax", "tvm_ffi", "pytest", "_pytest"}
Facts = Iterator[tuple[str, str]]


def describe_call(function: Any, args: tuple[Any, ...], named: dict[str, Any]) -> dict[str, str]:
    parameters = inspect.signature(function).parameters
    found = dict(islice(_closure("", function, 0), MOST_FACTS))
    for name, value in (dict(zip(parameters, args, strict=False)) | named).items():
        is_static = name in parameters and "Constexpr" in str(parameters[name].annotation)
        found |= islice(_facts(name, value, is_static, 0), MOST_FACTS)
    return found


def _facts(name: str, value: Any, is_static: bool, depth: int) -> Facts:
    """A number that is passed at run time is no part of the code, so only its type counts."""
    if (word := _word(value, is_static)) is not None or depth == DEEPEST:
        yield name, re.sub(r"0x[0-9a-f]{6,}|[;\s]+", "", word or "...")[:LONGEST_VALUE]
        return
    parts: list[tuple[Any, Any]]
    if isinstance(value, tuple | list):
        parts = list(zip(getattr(value, "_fields", range(len(value))), value, strict=False))
        is_static = is_static or hasattr(value, "_fields")
    elif isinstance(value, dict):
        parts = [(_word(key, True), item) for key, item in value.items()]
    elif isinstance(value, functools.partial):
        parts, is_static = [("func", value.func), *enumerate(value.args), *value.keywords.items()], True
    elif isinstance(value, types.MethodType):
        parts = [("func", value.__func__), ("self", value.__self__)]
    elif isinstance(value, types.FunctionType):
        yield name, inspect.unwrap(value).__qualname__
        yield from _closure(f"{name}.", value, depth + 1)
        return
    else:
        yield name, type(value).__name__
        parts, is_static = list(getattr(value, "__dict__", {}).items()), True
    for key, item in parts:
        yield from _facts(f"{name}.{key}", item, is_static, depth + 1)


def _closure(prefix: str, function: Any, depth: int) -> Facts:
    function = inspect.unwrap(function)
    if _package(function) in OPAQUE or not isinstance(function, types.FunctionType):
        return
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            yield from _facts(f"{prefix}{name}", cell.cell_contents, True, depth)
        except ValueError:  # not yet assigned
            continue


def _word(value: Any, is_static: bool) -> str | None:
    """None for what has to be taken apart."""
    kind = type(value)
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, bool | int | float | str):
        return repr(value) if is_static or value is None else kind.__name__
    if isinstance(value, type | types.ModuleType):
        return value.__name__
    if kind in (tuple, list, set, frozenset):
        words = [_word(item, is_static) if type(item) in (int, bool, str) else None for item in value]
        if None in words:
            return None
        return f"({','.join(map(str, words if kind in (tuple, list) else sorted(map(str, words))))})"
    if isinstance(value, tuple | list | dict | functools.partial | types.FunctionType | types.MethodType):
        return None
    if _package(kind) == "cutlass":
        return _of_the_dsl(value, is_static)
    if kind.__name__ == "dtype":
        return str(value)
    if _package(kind) in OPAQUE and hasattr(value, "dtype"):  # the DSL gives it a layout of run-time sizes
        return f"{value.dtype}({','.join('?' * value.ndim)})"
    if _package(kind) in OPAQUE or _package(kind) in sys.stdlib_module_names:
        return None if kind is types.SimpleNamespace else kind.__name__
    return None


def _of_the_dsl(value: Any, is_static: bool) -> str:
    """Its classes are renamed between releases, so an object that we don't know has no word of its own."""
    cutlass = sys.modules["cutlass"]
    if hasattr(type(value), "dynamic_shapes_mask"):
        shape = _sizes(value.shape, value.dynamic_shapes_mask)
        return f"{value.element_type.__name__}{shape}:{_leading_mode(value)}"
    if isinstance(value, cutlass.Numeric):
        is_known = is_static and isinstance(value.value, int | float)
        return f"{type(value).__name__}({value.value if is_known else ''})"
    if isinstance(value, cutlass.cute.Pointer):
        return f"{value.dtype.__name__}*"
    return "object"


def _leading_mode(tensor: Any) -> str:
    """Of stride 1. Other strides are left out, since early releases have none for a compact stand-in."""
    if order := getattr(tensor, "_stride_order", None):
        is_unit = [place == 0 for place in order]
    else:
        strides = zip(tensor.stride, tensor.dynamic_strides_mask, strict=True)
        is_unit = [not is_dynamic and stride == 1 for stride, is_dynamic in strides]
    return str(is_unit.index(True)) if True in is_unit else "?"


def _sizes(sizes: Any, is_dynamic: Any) -> str:
    return (
        f"({','.join('?' if hidden else str(size) for size, hidden in zip(sizes, is_dynamic, strict=True))})"
    )


def _package(owner: Any) -> str:
    return str(getattr(owner, "__module__", "")).partition(".")[0]
