"""Read the result of a layout operation as plain numbers, and hold it against what it must do."""

import ast
import ctypes
import math
import re
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_ptr


def numbers_of(result: Any) -> tuple[Any, ...]:
    """(start, swizzle, offset, shape, stride), for the function start + swizzle(offset + layout)."""
    start, swizzle, offset = 0, (0, 0, 0), 0
    if isinstance(result, tuple):
        result, start = result
    spelled = str(getattr(result, "type", ""))
    if re.search(r"\bx\b", spelled):
        raise NotImplementedError(f"the DSL marks its result as an error: {spelled}")
    if isinstance(result, cute.Tensor):
        result, start = result.layout, result.iterator
    if isinstance(result, cute.ComposedLayout):
        for found in re.findall(r"S<(\d+),(\d+),(-?\d+)>", str(result.type)):
            swizzle = int(found[0]), int(found[1]), int(found[2])
        result, offset = result.outer, result.offset
    if not isinstance(result, cute.Layout):
        return result, swizzle, offset, (), ()
    return start, swizzle, offset, result.shape, result.stride


def on_leaves(change: Any, nested: Any) -> Any:
    return tuple(on_leaves(change, part) for part in nested) if isinstance(nested, tuple) else change(nested)


def leaves_of(nested: Any) -> list[Any]:
    return [leaf for part in nested for leaf in leaves_of(part)] if isinstance(nested, tuple) else [nested]


@cute.jit
def on_host(start: cute.Pointer, trace: cutlass.Constexpr) -> None:
    trace(cute.make_tensor(start, cute.make_layout(256)))


def numbers_at_run_time(tried: Any, inputs: tuple[int, ...]) -> tuple[Any, ...]:
    """`numbers_of`, by host code. Then each (number, divisor) that the compiler believes to divide evenly."""
    array, places, divisors = (ctypes.c_int64 * 256)(*inputs), [], {}

    def trace(memory: cute.Tensor) -> None:
        free = iter(range(len(inputs), len(array)))

        def store(number: Any) -> int:
            place = next(free)
            if isinstance(number, int):
                array[place] = number
            else:
                memory[place] = cutlass.Int64(number)
                divisors[place] = getattr(getattr(number, "value", None), "divisibility", 1) or 1
            return place

        places.append(on_leaves(store, numbers_of(tried(memory))))

    start = make_ptr(cutlass.Int64, ctypes.addressof(array))
    cute.compile(on_host, start, trace)(start)
    beliefs = [(array[place], divisor) for place, divisor in divisors.items() if divisor > 1]
    return *on_leaves(array.__getitem__, places[0]), *beliefs


def value_table(shape: Any, stride: Any) -> list[Any]:
    values = [0]
    for extent, step in zip(leaves_of(shape), leaves_of(stride), strict=True):
        values = [value + index * step for index in range(extent) for value in values]
    return values


def has_sizes(shape: Any, sizes: Any) -> bool:
    """The shape may split a mode further. In `sizes`, None is any mode, and `...` any more modes."""
    if not isinstance(sizes, tuple):
        return sizes in (None, ..., math.prod(leaves_of(shape)))
    modes = shape if isinstance(shape, tuple) else (shape,)
    return (len(modes) == len(sizes) or ... in sizes) and all(map(has_sizes, modes, sizes))


def result_fault(
    numbers: Any,
    sizes: Any,
    values: list[Any],
    through: Any = None,
    most_modes: Any = None,
    relative: bool = False,
) -> str:
    """What is wrong, or nothing. A value of None is free. With `sizes` None the result may end early, and
    with `...` late. `through` is a layout to apply after it."""
    start, (bits, base, shift), offset, shape, stride, *beliefs = numbers
    swizzled = f"S<{bits},{base},{shift}> o {offset} o " if bits or offset else ""
    spelled = f"{f'{start} + ' if start else ''}{swizzled}" + f"{shape}:{stride}".replace(" ", "")
    size = math.prod(leaves_of(shape))
    fits = (
        size == len(values) or (sizes is None and size < len(values)) or (sizes is ... and size > len(values))
    )
    if not fits or size > 2**20 or min(leaves_of((1, shape))) < 1 or not has_sizes(shape, sizes):
        return f"the result {spelled} has the wrong shape; right is {len(values)} points, as {sizes}"
    if most_modes and len(leaves_of(shape)) > most_modes:
        return f"the result {spelled} has too many modes; right is {most_modes}"
    got = [offset + value for value in value_table(shape, stride)]
    if bits:
        mask = (1 << bits) - 1 << base + max(shift, 0)
        got = [x ^ ((x & mask) >> shift if shift > 0 else (x & mask) << -shift) for x in got]
    start = values[0] - got[0] if relative else start
    after = dict(enumerate(value_table(*through))) if through else {}
    for index, (x, right) in enumerate(zip(got, values, strict=False)):
        if right is not None and (after.get(start + x) if through else start + x) != right:
            wanted = f"an index of {right}" if through else right
            return f"the result {spelled} takes {index} to {start + x}; right is {wanted}"
    mistaken = (f"{number} to be a multiple of {divisor}" for number, divisor in beliefs if number % divisor)
    return next((f"in the result {spelled}, the compiler takes {belief}" for belief in mistaken), "")


def shares_of(tensors: list[cute.Tensor]) -> tuple[Any, list[tuple[complex, list[complex]]]]:
    """The sizes of a share's modes, and each thread's first coordinate and steps, as row + column * 1j."""
    steps: dict[str, list[complex]] = {}
    shares = []
    for tensor in tensors:
        spelling = str(tensor.layout)
        if spelling not in steps:
            shape, stride = map(ast.literal_eval, spelling.replace("@0", "").replace("@1", "j").split(":"))
            steps[spelling], sizes = value_table(shape, stride), tuple(math.prod(leaves_of(x)) for x in shape)
        shares.append((complex(*tensor.iterator), steps[spelling]))
    return (len(tensors), *sizes), shares


def share_fault(
    found: Any, sizes: tuple[int, ...], coordinates: dict[tuple[int, int], tuple[int, int]]
) -> str:
    """What is wrong, or nothing. `coordinates` are by (thread, value)."""
    got_sizes, shares = found
    if got_sizes != sizes:
        return f"the threads and a share's modes have the sizes {got_sizes}; right is {sizes}"
    for (thread, value), right in coordinates.items():
        got = shares[thread][0] + shares[thread][1][value]
        if got != complex(*right):
            return (
                f"thread {thread} has ({got.real:.0f}, {got.imag:.0f}) as its value {value}; right is {right}"
            )
    return ""
