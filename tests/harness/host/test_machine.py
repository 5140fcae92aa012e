"""What is learned of the cards, with a stand-in for the driver, and which target each gets."""

import platform
from types import SimpleNamespace

import cuda.bindings
import pytest
from cuda.bindings import driver as real

from cutecheck.base.errors import UnableError
from cutecheck.base.targets import REQUIREMENTS
from cutecheck.host import dsl, gpu
from cutecheck.host.driver import Card
from cutecheck.host.release import Release
from cutecheck.host.targets import choose_target
from cutecheck.standalone.as_ptx import embed_ptx
from cutecheck.standalone.controls import launch_idle
from cutecheck.standalone.tensors import compile_kernel


def stand_in(capability=(9, 0), status=0, version=13000, mode=0, cards=1):
    def start(flags):
        if status is None:
            raise RuntimeError("Failed to dlopen libcuda.so.1")
        return (real.CUresult(status),)

    attributes = {"MAJOR": capability[0], "MINOR": capability[1], "MODE": mode}
    return SimpleNamespace(
        **{name: getattr(real, name) for name in ("CUresult", "CUdevice_attribute", "CUcomputemode")},
        cuInit=start,
        cuDeviceGetCount=lambda: (0, cards),
        cuDriverGetVersion=lambda: (0, version),
        cuDeviceGet=lambda index: (0, index),
        cuDeviceGetAttribute=lambda which, card: (0, attributes[which.name.rpartition("_")[2]]),
        cuDeviceGetName=lambda size, card: (0, b"Card\0   "),
        cuDeviceGetUuid=lambda card: (0, SimpleNamespace(bytes=bytes([card] * 16))),
        cuDeviceTotalMem=lambda card: (0, 2**33),
    )


@pytest.fixture
def machine_with(monkeypatch):
    def machine(driver, torch_cuda="13.0"):
        monkeypatch.setattr(cuda.bindings, "driver", driver)
        monkeypatch.setattr(gpu, "torch_build", lambda: ("2.10.0", torch_cuda))
        monkeypatch.setattr(platform, "machine", lambda: "aarch64")
        return gpu.machine.__wrapped__()

    return machine


@pytest.mark.parametrize(
    ("driver", "torch_cuda", "words"),
    [
        (stand_in(status=None), "13.0", "no usable GPU: no NVIDIA driver is installed$"),
        (stand_in(), "", "torch 2.10.0 is a CPU-only build, so it can't use the Card: install torch 2.11"),
        (stand_in((7, 5)), "13.0", r"Card \(7.5\) is too old"),
        (stand_in(status=100), "13.0", "sees no card"),
        (stand_in(status=803), "13.0", "does not start"),
        (stand_in(version=12090), "13.0", "built for CUDA 13.0, and the driver stops at CUDA 12.9: upgrade"),
        (
            stand_in(version=12040),
            "12.4",
            "stops at CUDA 12.4, too old for the DSL: install driver 575.51.03",
        ),
    ],
)
def test_require_gpu_tells_the_causes_apart(machine_with, driver, torch_cuda, words):
    with pytest.raises(UnableError, match=words):
        machine_with(driver, torch_cuda).require()


def test_every_card_is_described(machine_with):
    first, second = machine_with(stand_in((12, 0), mode=3, cards=2)).cards
    assert first == Card(
        "Card", (12, 0), "GPU-00000000-0000-0000-0000-000000000000", 2**33, is_exclusive=True
    )
    assert second.uuid.startswith("GPU-01010101-")


@pytest.mark.parametrize(
    ("own", "needs", "compiled_for"),
    [
        ("sm_86", "sm_80", "sm_86"),
        ("sm_86", "sm_89", "sm_89"),
        ("sm_90", "sm_90a", "sm_90a"),
        ("sm_100a", "sm_90", "sm_100a"),
        ("sm_100a", "sm_90a", "sm_90a"),
        ("sm_103a", "sm_100f", "sm_103a"),
        ("sm_100f", "sm_100a", "sm_100a"),
        ("sm_103", "sm_100f", "sm_100f"),
        ("sm_120a", "sm_100f", "sm_100f"),
    ],
)
def test_a_case_is_compiled_for_the_machines_target_if_that_has_its_instructions(own, needs, compiled_for):
    assert gpu.Machine(stands_in_for=own).target_for(needs) == compiled_for


@pytest.mark.parametrize("capability", [(10, 1), (11, 0)])
@pytest.mark.parametrize(("build", "spelling"), [("12.9", "sm_101a"), ("13.1", "sm_110a")])
def test_thor_has_the_name_that_the_dsls_build_knows(monkeypatch, capability, build, spelling):
    monkeypatch.setattr(dsl, "release", lambda: Release("4.9.0", build, None))
    assert dsl.spelled_target(Card("Thor", capability).target) == spelling


@pytest.mark.parametrize(
    ("target", "runs"),
    [("sm_80", "sm_80"), ("sm_89", "sm_80 sm_89"), ("sm_90", ""), ("sm_90a", ""), ("sm_100a", "")],
)
def test_a_later_card_runs_just_what_the_target_has(machine_with, monkeypatch, target, runs):
    monkeypatch.setenv(gpu.TARGET_VARIABLE, target)
    hopper = machine_with(stand_in())
    assert [marker for marker in REQUIREMENTS if not hopper.lacks(marker)] == runs.split()


def test_the_driver_is_given_ptx_in_place_of_a_cubin(tmp_path):
    if reason := dsl.why_ptx_cannot_run():
        pytest.skip(reason)
    compiled, ptx = compile_kernel(launch_idle, [], "sm_80", str(tmp_path))
    embed_ptx(compiled, ptx)
    exported = dsl.export_object(compiled)
    assert ptx.rstrip("\0").encode() + b"\0" in exported and exported.count(b"\x7fELF") == 1


def test_a_target_is_read_as_meant():
    assert choose_target(" SM_90A") == "sm_90a"


def test_a_target_that_the_release_lacks_is_refused_with_those_that_it_has():
    with pytest.raises(UnableError, match=r"not 'sm_91': sm_80, sm_86, .*sm_90a, .*sm_100f"):
        choose_target("sm_91")
