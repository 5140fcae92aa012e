"""The public fixture's tensors, and the examples of docs/api.md."""

import re

import numpy as np
import pytest
import torch
from support.projects import Project

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.check.guarded import Guarded
from cutecheck.host.gpu import machine

CONFTEST, *EXAMPLES = re.findall(r"```python\n(.*?)```", (SUITE_ROOT / "docs/api.md").read_text(), re.DOTALL)
SOFTMAX = """
import torch

def my_softmax(x, y):
    y.copy_(x.softmax(dim=1))
"""
MMA_IN_NUMPY = """
import numpy as np
from cutecheck.oracle import fragment_map, instruction, multiply_accumulate, to_fragments

def my_mma(a, b, d):
    mma, matrices = instruction("mma.m16n8k16.f32.f16.f16"), []
    for operand, fragments, columns in (("A", a, 16), ("B", b, 8)):
        matrices.append(np.zeros((16, columns), np.float16))
        matrices[-1][tuple(fragment_map(mma, operand).T)] = fragments.numpy().T
    product = multiply_accumulate(mma, *matrices, np.zeros((16, 8), np.float32))
    d.numpy()[...] = to_fragments(product, fragment_map(mma, "C"))
"""
MMA_IN_THE_DSL = f"""
import sys
from cutlass.cute.runtime import from_dlpack
sys.path.insert(0, {str(SUITE_ROOT)!r})
from kernels.mma.mma_sync import MmaSync

def my_mma(a, b, d):
    MmaSync("f16", "f32", 16)(*(from_dlpack(x, assumed_align=16) for x in (a, b, torch.zeros_like(d), d)))
"""


def run_examples(tmp_path, kernels, on_gpu):
    tests = {
        f"test_{i}.py": x if on_gpu else re.sub("@pytest.mark.*\n", "", x) for i, x in enumerate(EXAMPLES)
    }
    files = {"conftest.py": CONFTEST, "my_kernels.py": SOFTMAX + kernels, **tests}
    return Project(tmp_path, files, pretend=False).pytest()


def test_the_examples_are_short():
    assert [len(example.splitlines()) <= 15 for example in EXAMPLES] == [True, True]


@pytest.mark.parametrize("on_gpu", [False, True], ids=["cpu", "gpu"])
def test_the_examples_pass_outside_the_checkout(tmp_path, on_gpu):
    if on_gpu and (reason := machine().lacks("sm_90a")):
        pytest.skip(reason)
    finished = run_examples(tmp_path, MMA_IN_THE_DSL if on_gpu else MMA_IN_NUMPY, on_gpu)
    assert finished.outcomes == {"test_mma": "passed", "test_softmax": "passed"}, str(finished)


def test_the_example_names_swapped_registers(tmp_path):
    finished = run_examples(tmp_path, MMA_IN_NUMPY + "    d[:, [1, 2]] = d[:, [2, 1]]\n", on_gpu=False)
    assert finished.status == 1 and "registers are swapped (1 and 2)" in finished.tests["test_mma"].message


@pytest.fixture
def tensors():
    return Guarded("cpu")


@pytest.mark.parametrize(
    "dtype", [torch.float64, torch.bfloat16, torch.float8_e4m3fn, torch.int8, torch.bool]
)
def test_any_type_starts_as_poison_and_can_pass(tensors, dtype):
    ones, output = torch.ones(3, 5).to(dtype), tensors.output((3, 5), dtype)
    with pytest.raises(AssertionError, match=r"15 of 15 .* never written"):
        tensors.check(output, ones)
    output.copy_(tensors.input(ones))
    tensors.check(output, ones)
    assert tensors.finish() == 15


@pytest.mark.parametrize("tolerance", [{}, {"atol": 1.0}])
@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_poison_never_passes(tensors, value, tolerance):
    with pytest.raises(AssertionError, match="never written"):
        tensors.check(tensors.output((2,), torch.float32), torch.full((2,), value), **tolerance)


def test_a_tolerance_admits_what_is_within_it_alone(tensors):
    output = tensors.output((2,), torch.float32).copy_(torch.tensor([100.5, 0.0]))
    tensors.check(output, torch.tensor([100.0, 0.0]), rtol=0.01)
    for right, tolerance in (
        ([100.0, 0.0], {"rtol": 0.001}),
        ([100.5, -0.0], {}),
        ([100.5, torch.inf], {"rtol": 1}),
    ):
        with pytest.raises(AssertionError, match="1 of 2 values are wrong"):
            tensors.check(output, torch.tensor(right), **tolerance)


def test_an_overrun_fails_even_after_the_check(tensors):
    output = tensors.output((4,), torch.int32).zero_()
    tensors.check(output, torch.zeros(4))
    output.as_strided((5,), (1,)).zero_()
    with pytest.raises(AssertionError, match="4 bytes were written out of bounds"):
        tensors.finish()


def test_an_output_that_is_written_after_its_check_needs_another(tensors):
    output = tensors.output((4,), torch.float32, name="y").zero_()
    tensors.check(output, torch.zeros(4))
    output[2] = 1
    with pytest.raises(AssertionError, match="y was written again after its last check"):
        tensors.finish()
    tensors.check(output, torch.tensor([0, 0, 1, 0]))
    assert tensors.finish() == 8


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int32])
@pytest.mark.parametrize("side", ["past the end", "before the start"])
def test_a_read_beyond_an_input_spoils_a_max_a_sum_and_a_min(tensors, dtype, side):
    x = tensors.input(torch.arange(1, 8).to(dtype))

    def read(extra):
        start = x.storage_offset() - (extra if side == "before the start" else 0)
        return x.as_strided((7 + extra,), (1,), start).double().numpy()

    assert np.nanmax(read(1)) > 7 and read(1).sum() != 28
    assert np.nanmin(read(3)) < 1  # as a GPU's min would, it passes over a NaN


@pytest.mark.parametrize("tolerance", [{}, {"atol": 1}])
@pytest.mark.parametrize("reference", [np.int64, np.uint64, np.float64])
def test_a_long_integer_is_not_rounded(tensors, reference, tolerance):
    output = tensors.output((1,), torch.int64).fill_(2**60 + 50)
    with pytest.raises(AssertionError, match="1 of 1 values are wrong"):
        tensors.check(output, np.array([2**60], reference), **tolerance)
    tensors.check(output, np.array([2**60], reference), atol=50)


def test_a_changed_input_fails(tensors):
    tensors.input(torch.ones(4), name="x").zero_()
    with pytest.raises(AssertionError, match=r"x: .* though it is an input"):
        tensors.finish()


def test_an_unchecked_output_fails(tensors):
    tensors.output((4,), torch.float16, name="y")
    with pytest.raises(AssertionError, match="never checked y"):
        tensors.finish()


def test_misuse_is_named(tensors):
    output = tensors.output((4,), torch.float32)
    for arguments, options, words in (
        ((output.clone(), torch.ones(4)), {}, "that output"),
        ((output, torch.ones(1)), {}, "has shape"),
        ((output, torch.ones(4)), {"atol": torch.inf}, "must be finite"),
    ):
        with pytest.raises(ValueError, match=words):
            tensors.check(*arguments, **options)


def test_a_complex_output_or_reference_is_refused(tensors):
    with pytest.raises(ValueError, match=r"y is complex64.*view_as_complex"):
        tensors.output((4,), torch.complex64, name="y")
    with pytest.raises(ValueError, match="the reference is complex64"):
        tensors.check(tensors.output((4,), torch.float32).fill_(1), torch.full((4,), 1 + 1j), rtol=1e-5)


def test_complex_values_are_checked_as_pairs(tensors):
    right, output = torch.full((4,), 1 + 1j), tensors.output((4, 2), torch.float32)
    torch.view_as_complex(output).copy_(tensors.input(right).conj())
    with pytest.raises(AssertionError, match="4 of 8 values are wrong"):
        tensors.check(output, torch.view_as_real(right), rtol=1e-5)


@pytest.mark.parametrize(
    ("written", "right", "atol"),
    [(0, [165, 165], 0), (0, [165, 165], 1), (0, [166, 166], 1), (1, [7, 166], 1)],
)
def test_integer_poison_fails_if_it_is_everywhere_or_only_close(tensors, written, right, atol):
    output = tensors.output((2,), torch.uint8)
    output[:written] = 7
    with pytest.raises(AssertionError, match=r"still the poison 165, as if never written.*`initial`"):
        tensors.check(output, torch.tensor(right), atol=atol)


@pytest.mark.parametrize(
    ("initial", "written", "right", "atol"),
    [
        (None, [7, 165], [7, 165], 0),
        (None, [7, 165], [8, 165], 1),
        ([0, 0], [165, 165], [165, 166], 1),
        ([0, 165], [7, 165], [7, 166], 1),
    ],
)
def test_a_kernel_may_write_the_value_of_integer_poison(tensors, initial, written, right, atol):
    output = tensors.output((2,), torch.uint8, initial=initial and torch.tensor(initial))
    tensors.check(output.copy_(torch.tensor(written)), torch.tensor(right), atol=atol)


@pytest.mark.parametrize(
    "view",
    [lambda x: x[:1, 2], lambda x: x[1, 2], lambda x: x[1, 2].expand(1), lambda x: x[:0], lambda x: x.T],
)
def test_a_reference_may_have_any_strides(tensors, view):
    right = view(torch.arange(10.0).reshape(2, 5))
    output = tensors.output(right.shape, torch.float32).copy_(tensors.input(right))
    tensors.check(output, right)
    assert output.tolist() == right.tolist()
