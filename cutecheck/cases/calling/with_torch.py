"""torch's views reach a function element for element, and `cutlass.torch` makes what it says."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, product
from typing import Any

import numpy as np

from cutecheck.cases.calling.routes import on_routes
from cutecheck.check.claim import ExpectedBug
from cutecheck.check.kinds.questions import GpuQuestions, HostQuestions, Question, QuestionCase
from cutecheck.standalone.calling import with_torch as witnesses

VIEWS = {  # shape, strides and start
    "permuted-slice": ((3, 2, 4), (1, 100, 7), 13),
    "stepped": ((3, 4), (40, 3), 2),
    "broadcast": ((3, 4), (0, 1), 5),
}
TORCH_NAMES = {
    **{f"{kind}{bits}": f"{kind.lower()}{bits}" for kind in ("Int", "Uint") for bits in (8, 16, 32, 64)},
    **{name: name.lower() for name in ("Float16", "BFloat16", "Float32", "Float64")},
    **{
        "Boolean": "bool",
        "TFloat32": "float32",
        "Float8E4M3FN": "float8_e4m3fn",
        "Float8E5M2": "float8_e5m2",
    },
}


def copied_questions(device: str, route: str) -> Iterator[Question]:
    holders = ["torch", "dynamic", "static", *["numpy"] * (device == "cpu")]
    for holder, (name, (shape, strides, start)) in zip(holders, cycle(VIEWS.items())):
        offsets = start + np.tensordot(strides, np.indices(shape), 1)
        yield Question(
            f"{name}-{holder}",
            (route, holder, device, shape, strides, start),
            (1000 + offsets).ravel().tolist(),
        )


def type_questions() -> Iterator[Question]:
    for dtype, theirs in TORCH_NAMES.items():
        both_ways = dtype != "TFloat32" and "Float8" not in dtype  # older releases can't read DLPack's fp8
        yield Question(dtype, (dtype, both_ways), (f"torch.{theirs}", dtype if both_ways else None))


def matrix_questions() -> Iterator[Question]:
    """The modes are rows, columns and batches. The default values are four small integers."""
    held = {"Float16": ("float16", -2), "Uint8": ("uint8", 0), "Float8E5M2": ("int8", -2)}
    for by_columns, (dtype, (theirs, least)) in product((False, True), held.items()):
        right = (
            (20, 30, 3),
            (1, 20, 600) if by_columns else (30, 1, 600),
            f"torch.{theirs}",
            [*range(least, least + 4)],
        )
        yield Question(
            f"{dtype}-by-{'columns' if by_columns else 'rows'}", (3, 20, 30, by_columns, dtype), right
        )


def filling_questions() -> Iterator[Question]:
    fillings: dict[str, Any] = {
        "SCALAR": ("ScalarInitConfig", {"value": 7.0}, 7, 0),
        "RANDOM": ("RandomInitConfig", {"min_val": 10, "max_val": 17}, 13, 2),
        "GAUSSIAN": ("GaussianInitConfig", {"mean": 5.0, "std": 2.0, "scale": 3.0}, 15, 6),
    }
    for how, (config, settings, mean, deviation) in fillings.items():
        yield Question(how, (how, config, settings), ((30, 40, 20), (40, 1, 1200), mean, deviation))


def leading_questions() -> Iterator[Question]:
    """The stride of a mode of extent 1 means nothing, as `mark_layout_dynamic` has it."""
    yield Question("rows", ((4, 8, 2), (8, 1, 32)), 1)
    yield Question("columns", ((4, 8, 2), (1, 4, 32)), 0)
    yield Question("none", ((4, 8), (16, 2)), None)
    yield Question("one-batch-last", ((4, 8, 1), (8, 1, 1)), 1)
    first = ExpectedBug("torch_leading_dim_of_extent_one", "^got 0;")
    yield Question("one-row-first", ((1, 8, 4), (1, 1, 8)), 1, bugs=[first])


def like_questions() -> Iterator[Question]:
    """Every type holds these values exactly."""
    values = ((np.arange(16 * 32).reshape(16, 32) * 7 // 5) % 9 - 4.0).tolist()
    kinds = [("Float16", False, False), ("Int8", True, True), ("Float8E4M3FN", True, False)]
    for dtype, is_dynamic, by_columns in kinds:
        right = dtype, (1, 16) if by_columns else (32, 1), True, values
        yield Question(dtype, (dtype, is_dynamic, by_columns, values), right)


HELPER_CASES = [
    QuestionCase(witness, name, "cutlass.torch", HostQuestions, questions)
    for witness, name, questions in [
        (witnesses.torch_type, "dtype", type_questions),
        (witnesses.matrix_made, "matrix", matrix_questions),
        (witnesses.tensor_filled, "create_and_permute_torch_tensor", filling_questions),
        (witnesses.leading_mode, "get_leading_dim", leading_questions),
    ]
]
CPU_VIEW_CASES = on_routes(
    witnesses.view_copied,
    "views",
    "tensors as arguments",
    partial(copied_questions, "cpu"),
)
GPU_VIEW_CASES = [
    *on_routes(
        witnesses.view_copied,
        "views",
        "tensors as arguments",
        partial(copied_questions, "cuda"),
        kind=GpuQuestions,
    ),
    QuestionCase(
        witnesses.tensor_like, "cute_tensor_like", "cutlass.torch", GpuQuestions, like_questions, card="sm_89"
    ),
]
