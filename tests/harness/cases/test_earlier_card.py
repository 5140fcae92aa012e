"""Under --target on a later card, each kind of check runs the target's PTX, or says that it can't."""

from functools import partial

import pytest

from cutecheck.cases.arithmetic.casts import SWEPT_CASES
from cutecheck.cases.calling.launches import SEEN_CASES
from cutecheck.cases.copies.warp_copies import ASYNC_CASES
from cutecheck.cases.intrinsics.checks import CallValuesCheck
from cutecheck.cases.intrinsics.suite import cases_with
from cutecheck.cases.language import running
from cutecheck.cases.language.checks import CONTROL, ProgramsInKernel
from cutecheck.cases.language.program import Program
from cutecheck.cases.language.tables import table
from cutecheck.cases.tensors.checks import claims_case
from cutecheck.cases.tensors.elements import type_claims
from cutecheck.check.claim import NotTriedError
from cutecheck.check.workbench import Workbench
from cutecheck.export import script_for
from cutecheck.host import dsl, gpu
from cutecheck.host.driver import Card
from cutecheck.standalone import as_ptx, programs

PROGRAMS = table("one", list, [Program("adds", CONTROL, ((1,),))])
INTRINSIC = cases_with(CallValuesCheck)[0]
TENSORS = claims_case("kept", "tensor elements", partial(type_claims, "Uint8"))


@pytest.fixture(autouse=True)
def hopper_for_ampere(monkeypatch):
    monkeypatch.setenv(gpu.TARGET_VARIABLE, "sm_80")
    monkeypatch.setattr(gpu, "_real_machine", lambda: gpu.Machine((Card("H100", (9, 0)),)))
    gpu.machine.cache_clear()
    yield
    gpu.machine.cache_clear()


def at_run_depth(case):
    return next(check for check in case.checks() if check.depth == "run")


@pytest.mark.skipif(bool(dsl.why_ptx_cannot_run()), reason="this release loads no objects")
def test_programs_are_launched_from_the_targets_ptx(monkeypatch):
    loaded, launched, load = [], [], as_ptx.loaded_as_ptx

    def noted_load(compiled, ptx):
        loaded.append((load(compiled, ptx), ptx))
        return loaded[-1][0]

    monkeypatch.setattr(as_ptx, "loaded_as_ptx", noted_load)
    monkeypatch.setattr(programs, "launch_programs", lambda code, memory: launched.append(code) or memory)
    monkeypatch.setattr(running, "host_answers", lambda some, _: [[]] * len(some))
    monkeypatch.setattr(running, "answers_apart", lambda run, texts: run(texts))
    (part,) = ProgramsInKernel(PROGRAMS).perform(Workbench()).parts
    ((function, ptx),) = loaded
    assert launched == [function] and ".target sm_80" in ptx
    assert part.fault.startswith("wrong on 1 of 1 rows")  # since nothing ran


@pytest.mark.parametrize(
    "case", [PROGRAMS, ASYNC_CASES[0], SWEPT_CASES[0], INTRINSIC, TENSORS], ids=lambda case: case.id
)
def test_a_script_runs_the_targets_ptx_after_its_control(case):
    text = script_for(at_run_depth(case))
    control, _, subject = text.partition("TARGET = 'sm_80'")
    assert "def loaded_as_ptx" in control and "launch_idle, []" in control and "loaded_as_ptx" in subject


def test_a_witness_that_compiles_for_itself_is_not_run():
    with pytest.raises(NotTriedError, match="this card's code, not the target's"):
        at_run_depth(SEEN_CASES[0]).attempt(Workbench())
