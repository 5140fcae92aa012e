"""Recognise the usual shapes of a wrong result. Each must explain every wrong value, or nothing is said."""

from collections.abc import Iterable

import numpy as np

from cutecheck.oracle.formats import bits

LAST_BITS = 3
NAMED_MOVES = 4


def diagnose(
    got: np.ndarray,
    expected: np.ndarray,
    wrong: np.ndarray,
    untouched: np.ndarray | None,
    axes: tuple[str, ...],
    coordinates: np.ndarray | None,
    suspects: Iterable[tuple[str, np.ndarray]],
) -> str:
    if untouched is not None and untouched[wrong].all():
        return "they were never written"
    if got.dtype != expected.dtype:
        return ""
    seen, right = bits(got), bits(expected)
    fitting = {label for label, result in suspects if np.array_equal(seen, bits(result))}
    return (
        (fitting.pop() if len(fitting) == 1 else "")
        or _transposed(seen, right, coordinates)
        or _permuted(seen, right, axes, is_fragment=coordinates is not None)
        or _last_bits(got[wrong], expected[wrong])
    )


def _transposed(got: np.ndarray, expected: np.ndarray, coordinates: np.ndarray | None) -> str:
    if coordinates is not None:
        got, expected = (_matrix(fragments, coordinates) for fragments in (got, expected))
    if got.ndim < 2 or min(got.shape[-2:]) < 2:
        return ""
    for first, second in ((got, expected), (expected, got)):
        if np.array_equal(first.ravel(), second.swapaxes(-1, -2).ravel()) and (first != second).any():
            return "the matrix is transposed"
    return ""


def _matrix(fragments: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    matrix = np.zeros(coordinates.reshape(-1, 2).max(axis=0) + 1, fragments.dtype)
    matrix[coordinates[..., 0], coordinates[..., 1]] = fragments
    return matrix


def _permuted(got: np.ndarray, expected: np.ndarray, axes: tuple[str, ...], is_fragment: bool) -> str:
    """The largest units that are each whole, but in another's place."""
    for axis, name in enumerate(axes):
        units = [(name, 1)]
        if name == "thread":
            units.insert(0, ("warp", 32))
        if name == "value" and is_fragment and got.itemsize <= 4:
            units.insert(0, ("register", 4 // got.itemsize))
        for unit, size in units:
            if got.shape[axis] % size == 0 and (
                moves := _moves(got, expected, axis, got.shape[axis] // size)
            ):
                return _described(moves, unit)
    return ""


def _moves(got: np.ndarray, expected: np.ndarray, axis: int, count: int) -> dict[int, int]:
    """For each misplaced slice, whose values it holds. Empty unless that is one unambiguous permutation."""
    held, owned = ([row.tobytes() for row in x.swapaxes(0, axis).reshape(count, -1)] for x in (got, expected))
    misplaced = [index for index in range(count) if held[index] != owned[index]]
    owners = {owned[index]: index for index in misplaced}
    if len(owners) < len(misplaced) or {held[index] for index in misplaced} != set(owners):
        return {}
    return {index: owners[held[index]] for index in misplaced}


def _described(moves: dict[int, int], unit: str) -> str:
    if all(moves[owner] == holder for holder, owner in moves.items()):
        verb, parts = (
            "swapped",
            [f"{holder} and {owner}" for holder, owner in moves.items() if holder < owner],
        )
    else:
        verb, parts = "permuted", [f"{holder} holds {owner}'s" for holder, owner in moves.items()]
    more = f", and {len(parts) - NAMED_MOVES} more" if len(parts) > NAMED_MOVES else ""
    return f"{unit}s are {verb} ({', '.join(parts[:NAMED_MOVES])}{more})"


def _last_bits(got: np.ndarray, expected: np.ndarray) -> str:
    if got.dtype.kind in "iub" or got.itemsize < 2 or not (np.isfinite(got) & np.isfinite(expected)).all():
        return ""
    x, y = bits(got), bits(expected)
    distance = int((np.maximum(x, y) - np.minimum(x, y)).max())
    if not 0 < distance < 2**LAST_BITS:
        return ""
    return f"they differ in the last bits only (by at most {distance} in the last place)"
