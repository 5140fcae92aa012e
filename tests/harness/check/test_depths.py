"""The run depth's checks and diagnoses, with numpy in the GPU's place."""

from itertools import combinations

import numpy as np
import pytest

from cutecheck.cases.copies.tma import TMA_CASES
from cutecheck.cases.copies.warp_copies import ASYNC_CASES, MATRIX_CASES
from cutecheck.cases.gemm.matmul import PipelineCase
from cutecheck.cases.mma.mma_sync import MMA_SYNC_CASES, UNIVERSAL_CASES, MmaSyncCase
from cutecheck.cases.mma.single_mma import PARTLY_CONFIRMED, UNCONFIRMED
from cutecheck.cases.mma.tiled_mma import TILING_CASES
from cutecheck.cases.mma.wgmma import WGMMA_CASES, WGMMA_SAMPLE, wgmma_options
from cutecheck.check.mismatch import CheckError
from cutecheck.check.trials import check_trials, memory_of, starting_images
from cutecheck.oracle.cards import A100, ADA, B200, HOPPER
from cutecheck.oracle.formats import bits
from kernels.gemm.pipeline import Pipeline
from kernels.mma.mma_sync import MmaSync

GUARD = 64
MMA = MmaSyncCase(MmaSync("f16", "f32", 16))
PIPELINE = PipelineCase(Pipeline(), (2, 40, 40, 200))
SWIZZLED = next(case for case in WGMMA_CASES if case.kernel.swizzle == 128 and case.kernel.a_from == "rmem")


def run(case, spoil=None, data="", card=HOPPER):
    """`spoil` is given the right outputs, the images that hold them, and the trial."""
    trial = next(x for x in case.trials(card) if x.name.startswith(data))

    def launch(_):
        names = [operand.name for operand in case.operands()]
        images = dict(zip(names, starting_images(case.operands(), trial, GUARD), strict=True))
        views = {x.name: memory_of(x, GUARD).elements(images[x.name]) for x in case.operands()}
        for name, values in trial.expected.items():
            views[name][...] = values
        if spoil:
            spoil(views, images, trial)
        return [image.tobytes() for image in images.values()]

    return check_trials(case.operands(), [trial], launch, GUARD)


def failure(case, spoil, **options):
    with pytest.raises(CheckError) as caught:
        run(case, spoil, **options)
    return str(caught.value)


def changed(change):
    return lambda views, *_: np.copyto(views["D"], change(views["D"].copy()))


def suspect(words):
    return lambda views, _, trial: np.copyto(
        views["D"], next(x["D"] for y, x in trial.suspects() if words in y)
    )


def test_the_table_gives_1248_variants():
    assert (len({case.id for case in WGMMA_CASES}), len({case.id for case in MMA_SYNC_CASES})) == (1232, 16)


def test_the_sample_has_every_pair_of_options():
    def pairs(cases):
        return {pair for case in cases for pair in combinations(enumerate(wgmma_options(case)), 2)}

    sample = [case for case in WGMMA_CASES if case.id in WGMMA_SAMPLE]
    assert pairs(sample) == pairs(WGMMA_CASES) and len(sample) < 300


def test_the_right_answer_passes_in_every_kind_of_case():
    kinds = {(x.kernel.types, x.kernel.swizzle): x for x in WGMMA_CASES if x.kernel.n == 48}.values()
    copies = [*TMA_CASES, *MATRIX_CASES, *ASYNC_CASES]
    for case in [*MMA_SYNC_CASES, *UNIVERSAL_CASES, *TILING_CASES, *copies, *kinds, PIPELINE]:
        assert run(case) > 0
        assert len({trial.name for trial in case.trials(HOPPER)}) == len(list(case.trials(HOPPER))), case.id


def test_a_kernel_that_writes_nothing_fails_in_every_kind_of_case():
    for case in [*MMA_SYNC_CASES, *UNIVERSAL_CASES, *TILING_CASES, *TMA_CASES, *MATRIX_CASES, *ASYNC_CASES]:
        for trial in case.trials(HOPPER):
            with pytest.raises(CheckError, match="never written"):
                check_trials(case.operands(), [trial], lambda images: images, GUARD)


@pytest.mark.parametrize(
    ("case", "spoil", "words"),
    [
        (
            MMA,
            changed(lambda d: d[:, [0, 2, 1, 3]]),
            "64 of 128 values are wrong: registers are swapped (1 and 2)",
        ),
        (MMA, changed(lambda d: np.roll(d, 1, axis=0)), "lanes are permuted (0 holds 31's, 1 holds 0's"),
        (MMA, changed(lambda d: (bits(d) + 1).view(d.dtype)), "last bits only (by at most 1"),
        (MMA, suspect("C was not added"), "C was not added"),
        (SWIZZLED, changed(lambda d: np.r_[d[32:64], d[:32], d[64:]]), "warps are swapped (0 and 1)"),
        (SWIZZLED, suspect("swizzle of 32"), "B: read with a swizzle of 32 bytes, not 128"),
        (PIPELINE, changed(lambda d: d.swapaxes(1, 2)), "the matrix is transposed"),
        (PIPELINE, suspect("K block 3"), "K block 3 (k = 192 to 199) is missing"),
    ],
)
def test_a_usual_fault_is_named(case, spoil, words):
    assert words in failure(case, spoil).splitlines()[0]


def test_any_other_fault_is_shown_and_not_guessed_at():
    lines = failure(MMA, lambda views, *_: views["D"].__setitem__((5, 2), 0.5)).splitlines()
    assert lines[0] == "D: 1 of 128 values are wrong"
    assert lines[1].startswith("  lane 5, value 2 (register 2) = D[9, 2]: got 0.5 (0x3f000000), right is ")
    assert f"       2 {'.' * 5}X{'.' * 26}" in lines


@pytest.mark.parametrize(
    ("name", "byte", "words"),
    [
        ("D", GUARD - 1, "out of bounds, from 1 bytes before its start"),
        ("D", -GUARD + 3, "out of bounds, from 3 bytes past its end"),
        ("D", GUARD + 160, "out of bounds, in the padding at byte 160"),
        ("A", GUARD + 1, "though it is an input"),
    ],
)
def test_a_stray_write_fails(name, byte, words):
    assert words in failure(PIPELINE, lambda _, images, __: images[name].__setitem__(byte, 0x11))


@pytest.mark.parametrize("card", [A100, ADA, B200])
def test_a_recorded_gpu_is_exact_on_normal_data_and_bounded_on_the_rest(card):
    nudge = changed(lambda d: (bits(d) + 1).view(d.dtype))
    assert "last bits" in failure(MMA, nudge, data="normal", card=card)
    assert run(MMA, nudge, "wide", card=card) == 128
    floats = {x.name: (x.only_on, x.note) for x in MMA.trials(card) if not x.name.startswith("integers")}
    bounded = dict.fromkeys(["wide", "subnormal", "special"], (None, PARTLY_CONFIRMED))
    assert floats == {"normal": (card, ""), **bounded}


def test_an_a100_is_held_to_its_own_bits_and_not_to_hoppers():
    hoppers = next(x for x in MMA.trials(HOPPER) if x.name == "normal").expected["D"]
    assert "wrong" in failure(MMA, changed(lambda _: hoppers), data="normal", card=A100)


def test_a_k_that_nothing_vouches_for_keeps_the_bound():
    trials = MmaSyncCase(MmaSync("e4m3", "f32", 16)).trials(B200)
    assert {(x.only_on, x.note) for x in trials if not x.name.startswith("integers")} == {(None, UNCONFIRMED)}


def test_an_unconfirmed_gpu_gets_a_bound_on_floats_alone():
    nudge = changed(lambda d: (bits(d) + 1).view(d.dtype))
    assert run(MMA, nudge, "normal", card=(7, 5)) == 128
    assert "last bits" in failure(MMA, nudge, data="integers", card=(7, 5))
    assert "wrong" in failure(MMA, changed(lambda d: d + 0.01), data="normal", card=(7, 5))
