"""What a run's script holds, and how it compares, with a stand-in for the GPU."""

import re

import numpy as np
import pytest
from support.exported import MMA_SYNC, ONE_OF_EACH_KERNEL, run_script, script_of

from cutecheck.base.errors import UnableError
from cutecheck.cases.copies.warp_copies import ASYNC_CASES
from cutecheck.cases.gemm.matmul import OverrunningPipelineCase
from cutecheck.cases.gemm.tuned_gemm import TunedGemmCase
from cutecheck.cases.mma.wgmma import WgmmaCase
from cutecheck.check.kinds.values import HOPPER, ValuesCheck
from cutecheck.check.memory import GUARD_BYTES
from cutecheck.check.packing import BLOB_LIMIT, image_sizes
from cutecheck.check.trials import check_trials
from cutecheck.oracle.formats import FORMATS
from cutecheck.standalone.stored import stored_trials
from kernels.gemm.pipeline import Pipeline
from kernels.gemm.tuned_gemm import TunedGemm
from kernels.mma.wgmma import Wgmma

WIDEST = WgmmaCase(Wgmma(("e4m3", "e5m2", "f32"), 256, 128, "rmem", ("k", "k"), 128))
# The kernel is really compiled, and then `launch` does its work on the CPU.
STAND_IN = """
os.environ["CUTE_DSL_ARCH"] = "sm_89"
import torch, cutlass.cute as cute, cutlass.cute.runtime as runtime
torch.cuda.is_available, torch.cuda.get_device_capability = lambda: True, lambda: CARD
torch.Tensor.cuda = lambda tensor: tensor.clone()
given, from_dlpack, compile = [], runtime.from_dlpack, cute.compile
runtime.from_dlpack = lambda tensor, **options: (given.append(tensor), from_dlpack(tensor, **options))[1]
launcher = lambda *tensors: tensors and launch(*given[-len(tensors):])
cute.compile = lambda *arguments, **options: (compile(*arguments, **options), launcher)[1]
"""
COPY = "def launch(slots, source, shared):\n    shared[slots.long()] = source\n"
PRODUCT = """
def launch(a, b, d):
    a, b = (x.view(torch.float8_e4m3fn).float() for x in (a, b))
    assert len(a.unique()) == len(b.unique()) == 4 and a.all() and b.all()
    d.view(torch.bfloat16).copy_(a @ b.mT)
"""


def on_a_stand_in(case, launch, folder, card=(9, 0), data=None):
    return run_script(script_of(case, "run", data), folder, f"CARD = {card}\n{STAND_IN}\n{launch}")


def pack_trials(case, data):
    return case.check(ValuesCheck).packed(data)


def unpacked(case, packed):
    contents = [(trial.name, None, False) for trial in packed.trials]
    types = [FORMATS[operand.dtype].storage for operand in case.operands()]
    return stored_trials(packed.blob, contents, image_sizes(case), types, HOPPER)


@pytest.mark.parametrize("case", ONE_OF_EACH_KERNEL[:8], ids=lambda case: case.id)
def test_a_script_starts_from_the_suites_memory_and_expects_what_the_suite_accepts(case):
    packed = pack_trials(case, None)
    launches = {b"".join(before): after for before, after, _ in unpacked(case, packed).values()}
    trials = [trial for trial in case.trials(HOPPER) if trial.name in [kept.name for kept in packed.trials]]
    assert check_trials(case.operands(), trials, lambda images: launches[b"".join(images)], GUARD_BYTES) > 0


def test_data_that_is_named_is_held_exactly_whatever_its_size():
    held, _ = pack_trials(WIDEST, "wide").trials
    (own,) = (trial for trial in WIDEST.trials(HOPPER) if trial.name == "wide")
    assert held.expected["D"].tobytes() == own.expected["D"].tobytes()
    with pytest.raises(UnableError, match=r"no data named 'tall': it has integers-1, .*wide"):
        pack_trials(WIDEST, "tall")


def test_the_widest_instruction_fits_with_smaller_integers():
    packed = pack_trials(WIDEST, None)
    assert len(packed.blob) <= BLOB_LIMIT and "smaller" in packed.remark
    assert len(np.unique(packed.trials[0].expected["D"])) > 30


@pytest.mark.parametrize(
    ("stages", "k", "fault", "loads"), [(3, 640, "refill_in_drain", 13), (4, 128, "overfill", 4)]
)
def test_a_pipeline_that_is_faulty_on_purpose_expects_its_extra_loads(stages, k, fault, loads):
    case = OverrunningPipelineCase(Pipeline((64, 16, 64), stages, fault=fault), (1, 64, 16, k))
    record = pack_trials(case, "integers-1").trials[0].expected["loads issued"].ravel().tolist()
    assert record == [1] * loads + [0] * (len(record) - loads)


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ("", "RIGHT"),
        ("    shared[2, 1] ^= 1", r"BUG: shared: with data distinct, 1 values .* at offset 5, got"),
        (
            "    source.as_strided((1,), (1,), 512 + 64).zero_()",
            r"BUG: source: .* 1 values .* offset 64, got 0.0, right is inf",
        ),
    ],
    ids=["right", "one bit", "past an input's end"],
)
def test_a_script_compares_every_bit_and_the_guard_bands(more, verdict, tmp_path):
    ran = on_a_stand_in(ASYNC_CASES[0], COPY + more, tmp_path)
    assert re.match(verdict, ran.verdict) and ran.status == bool(more), str(ran)


def test_a_product_that_is_too_large_to_hold_is_drawn_again(tmp_path):
    case = TunedGemmCase(TunedGemm("e4m3", (128, 128), (1, 1)), (2, 390, 328, 900), "b")
    ran = on_a_stand_in(case, PRODUCT, tmp_path, data="integers-2")
    assert ran.status == 0, str(ran)
    assert "draw_product" in (text := (tmp_path / "bug.py").read_text()) and len(text) < 65_536


@pytest.mark.parametrize(
    ("card", "error", "status"), [((9, 0), 0, 0), ((9, 0), 1, 1), ((8, 7), 1, 0), ((8, 7), 2**14, 1)]
)
def test_hoppers_bits_are_asked_of_hopper_and_a_bound_of_another_card(card, error, status, tmp_path):
    right = next(trial for trial in MMA_SYNC.trials(HOPPER) if trial.name == "normal").expected["D"]
    launch = f"def launch(a, b, c, d):\n    d.copy_(torch.tensor({(right.view(np.int32) + error).tolist()}))"
    ran = on_a_stand_in(MMA_SYNC, launch, tmp_path, card, data="normal")
    assert ran.status == status and (not status or "values differ" in ran.verdict), str(ran)
