"""Dataclasses from JSON, with every type checked."""

import dataclasses
import math
import types
import typing
from functools import cache
from typing import Any, Literal


def from_json(kind: Any, value: Any, where: str = "the file") -> Any:
    """Build `kind` from plain JSON values, checking each type. Fields of later releases are passed over."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        return None if value is None else from_json(parts[0], value, where)
    if origin is list and isinstance(value, list):
        return [from_json(parts[0], item, where) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: from_json(parts[1], item, key) for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = _field_types(kind)
        if lacking := [name for name in _required_fields(kind) if name not in value]:
            raise TypeError(f"`{lacking[0]}` is missing from {where}")
        return kind(**{key: from_json(fields[key], value[key], key) for key in value if key in fields})
    if value in parts if origin is Literal else _is_plain(kind, value):
        return value
    raise TypeError(f"{where} can't be {value!r:.60}")


def _is_plain(kind: Any, value: Any) -> bool:
    # A NaN is below nothing, so it would pass every check of speed.
    return type(value) in (int, float) and math.isfinite(value) if kind is float else type(value) is kind


@cache
def _field_types(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


@cache
def _required_fields(kind: type) -> list[str]:
    return [
        one.name
        for one in dataclasses.fields(kind)
        if one.default is one.default_factory is dataclasses.MISSING
    ]
