"""What Hopper's helpers must choose for every legal tile, and what the DSL must know of each card.

The layouts are the PTX manual's canonical ones. Where the manual leaves a choice, it is that of C++ CUTLASS:
the widest swizzle that divides the contiguous extent, and atoms that run along the other extent first.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any

from cutecheck.check.kinds.questions import GpuQuestions, Question, QuestionCase, TracingQuestions
from cutecheck.standalone import helper_choices as witnesses

BYTES = {"Float8E4M3FN": 1, "Int8": 1, "Float16": 2, "BFloat16": 2, "Float32": 4}
MAJORS = {"ROW_MAJOR": "K", "COL_MAJOR": "MN"}
EVERY_N = range(8, 257, 8)
# The CUDA C++ Programming Guide's most shared memory for a block, in KiB.
CAPACITIES = {"sm_80": 163, "sm_86": 99, "sm_89": 99, "sm_90": 227, "sm_100": 227, "sm_120": 99}
MMA_TYPES = [
    *[
        ("Float16", "Float16", "Float16"),
        ("Float16", "Float16", "Float32"),
        ("BFloat16", "BFloat16", "Float32"),
    ],
    *product(("Float8E4M3FN", "Float8E5M2"), ("Float8E4M3FN", "Float8E5M2"), ("Float32",)),
    *product(("Int8", "Uint8"), ("Int8", "Uint8"), ("Int32",)),
]


def widest_line(contiguous_bytes: int) -> int:
    """The bytes in a row of the atom. With 16, there is no swizzle."""
    return next((line for line in (128, 64, 32) if contiguous_bytes % line == 0), 16)


def staged_reference(rows: int, columns: int, size: int, major: str, stages: int) -> Any:
    contiguous, other = (columns, rows) if major == "ROW_MAJOR" else (rows, columns)
    line = widest_line(contiguous * size)
    elements = line // size
    modes = [[(other, elements)], [(elements, 1), (contiguous // elements, other * elements)]]
    modes = [*(modes if major == "ROW_MAJOR" else modes[::-1]), [(stages, rows * columns)]]
    return [(line // 32).bit_length(), 4, 3], [witnesses.merged_runs(mode) for mode in modes]


def staged_questions(operand: str, major: str, dtype: str) -> Iterator[Question]:
    size = BYTES[dtype]
    depths = [count * 32 // size for count in (1, 2, 3, 4, 8)]
    extents = {"a": ((64, 128, 192, 256), depths), "b": (EVERY_N, depths), "epi": ((64, 128), EVERY_N)}
    for number, (rows, columns) in enumerate(product(*extents[operand])):
        if (columns if major == "ROW_MAJOR" else rows) * size % 16 == 0:
            tile = {"a": (rows, 40, columns), "b": (320, rows, columns), "epi": (rows, columns)}[operand]
            stages = 1 + number % 8
            right = staged_reference(rows, columns, size, major, stages)
            yield Question(f"{rows}x{columns}", (operand, major, dtype, tile, stages), right)


def atom_questions() -> Iterator[Question]:
    for major, dtype, extent in product(MAJORS, ("Int8", "Float16", "Float32"), EVERY_N):
        line = widest_line(extent * BYTES[dtype])
        right = f"{MAJORS[major]}_{f'SW{line}' if line > 16 else 'INTER'}"
        yield Question(f"{major}-{dtype}-{extent}", (major, dtype, extent), right)


def mma_questions() -> Iterator[Question]:
    sizes = list(product([(1, 1, 1), (2, 1, 1), (1, 2, 1), (2, 2, 1), (3, 1, 1)], (8, 24, 128, 256, 96)))
    for number, (types, a, b, source) in enumerate(product(MMA_TYPES, MAJORS, MAJORS, ("SMEM", "RMEM"))):
        is_wide, (groups, n) = "16" in types[0], sizes[7 * number % len(sizes)]
        if (is_wide or a == b == "ROW_MAJOR") and (source == "SMEM" or a == "ROW_MAJOR"):
            tile = [64 * groups[0], n * groups[1], 16 if is_wide else 32]
            right = [*types, MAJORS[a], MAJORS[b], source], tile, 128 * groups[0] * groups[1]
            yield Question("-".join([*types, a, b, source]), (types, (a, b), groups, n, source), right)


def store_questions() -> Iterator[Question]:
    """stmatrix moves only 16-bit elements, and an accumulator's rows run along N."""
    for major, dtype in product(MAJORS, BYTES):
        matrices = ("StMatrix8x8x16bOp", major == "COL_MAJOR", 4)
        right = matrices if BYTES[dtype] == 2 else ("CopyUniversalOp", None, None)
        yield Question(f"{major}-{dtype}", (major, dtype), (*right, dtype))


def epilogue_questions() -> Iterator[Question]:
    for m, n, dtype, is_cooperative in product((64, 128, 256), (8, 32, 48, 64, 256), BYTES, (False, True)):
        most = (128, 32) if is_cooperative else (64, 64 if BYTES[dtype] == 1 else 32)
        name = f"{m}x{n}-{dtype}" + "-cooperative" * is_cooperative
        yield Question(name, ((m, n, 64), dtype, is_cooperative, None), (min(m, most[0]), min(n, most[1])))
    yield Question("override", ((128, 128, 64), "Float16", True, (32, 16)), (32, 16))


def order_questions() -> Iterator[Question]:
    """A is (M, K), B is (N, K) and C is (M, N)."""
    by_rows = "ROW_MAJOR", "K", "K", ["is_k_major_a", "is_k_major_b", "is_n_major_c"]
    by_columns = "COL_MAJOR", "MN", "MN", ["is_m_major_a", "is_m_major_c", "is_n_major_b"]
    layouts = {
        "rows": ((4, 8), (8, 1), by_rows),
        "columns": ((4, 8), (1, 4), by_columns),
        "batched-rows": ((4, 8, 3), (16, 1, 64), by_rows),
        "batched-columns": ((4, 8, 3), (1, 4, 32), by_columns),
        "one-row": ((1, 8), (1, 1), by_rows),
        "one-column": ((8, 1), (1, 1), by_columns),
        "nested-rows": ((4, (2, 4)), (8, (1, 2)), by_rows),
        "nested-columns": (((2, 2), 8), ((2, 1), 4), by_columns),
    }
    return (Question(name, row[:2], row[2]) for name, row in layouts.items())


def capacity_questions() -> Iterator[Question]:
    return (Question(target, (target,), 1024 * size) for target, size in CAPACITIES.items())


def hardware_questions(*clusters: int) -> Iterator[Question]:
    return (Question(f"cluster{size}", (size,), (True, True, True)) for size in clusters)


def choice(
    witness: Any, name: str, questions: Callable[[], Iterable[Question]], **options: Any
) -> QuestionCase:
    return QuestionCase(witness, name, "layout and tile helpers", TracingQuestions, questions, **options)


STAGED_CASES = [
    choice(
        witnesses.staged_layout,
        f"{operand}-{major}-{dtype}",
        partial(staged_questions, operand, major, dtype),
    )
    for operand, major, dtype in product(("a", "b", "epi"), MAJORS, BYTES)
    if operand == "epi" or BYTES[dtype] == 2 or (BYTES[dtype] == 1 and major == "ROW_MAJOR")
]
CHOICE_CASES = [
    choice(witnesses.chosen_layout_atom, "get_smem_layout_atom", atom_questions),
    choice(witnesses.chosen_mma, "make_trivial_tiled_mma", mma_questions),
    choice(witnesses.chosen_store, "get_smem_store_op", store_questions),
    choice(witnesses.chosen_epilogue_tile, "compute_tile_shape_or_override", epilogue_questions),
    choice(witnesses.order_of_tensor, "LayoutEnum", order_questions),
    choice(witnesses.shared_capacity, "get_smem_capacity_in_bytes", capacity_questions),
]
HARDWARE_CASES = [
    QuestionCase(
        witnesses.hardware_beside_torch,
        "HardwareInfo",
        "HardwareInfo",
        GpuQuestions,
        partial(hardware_questions, 1, 2, 4),
        card="sm_90",
    )
]
