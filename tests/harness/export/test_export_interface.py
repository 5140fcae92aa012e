"""The scripts of the simulation and of each kind of question stand alone, and tell right from wrong."""

import pytest
from support.exported import run_script

from cutecheck.cases.assumptions import ASSUMPTION_CASES
from cutecheck.cases.calling.compiling import COMPILE_CASES
from cutecheck.cases.calling.launches import SEEN_CASES
from cutecheck.cases.calling.views import VIEW_CASES
from cutecheck.cases.helpers.choices import CHOICE_CASES
from cutecheck.cases.staging.rings import RING_CASES
from cutecheck.cases.staging.staged import SimulationCheck
from cutecheck.check.kinds.questions import QuestionCheck
from cutecheck.export import script_for
from cutecheck.host.dsl import why_host_code_cannot_run


def check_of(cases, name, kind=QuestionCheck):
    return next(case for case in cases if case.id == name).check(kind)


FAULTS = {
    "simulation": (
        check_of(RING_CASES, "PipelineTmaStore-s2", SimulationCheck),
        None,
        "from cutlass import pipeline; pipeline.TmaStoreFence.wait = lambda *_, **__: None",
        "words are wrong",
    ),
    "tracing": (
        check_of(CHOICE_CASES, "LayoutEnum"),
        None,
        "from cutlass import utils; utils.LayoutEnum.is_k_major_b = lambda _: True",
        "columns: got",
    ),
    "compiling": (
        check_of(COMPILE_CASES, "options"),
        "assertions",
        "import cutlass.cute.testing as testing; testing.assert_ = lambda _: None",
        "assertions: got",
    ),
    "assuming": (
        check_of(ASSUMPTION_CASES, "limits"),
        "lane_idx",
        "import cutlass.cute as cute; real = cute.arch.lane_idx; cute.arch.lane_idx = lambda: real() & 15",
        "31 is False",
    ),
    "host": (
        check_of(VIEW_CASES, "views-compiled"),
        "rows",
        "from cutlass.cute import runtime; runtime._Tensor.mark_layout_dynamic = lambda self: self",
        "rows: got",
    ),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_script_exits_0_on_the_real_dsl_and_1_under_a_fault(kind, tmp_path):
    check, part, fault, symptom = FAULTS[kind]
    if check.depth == "host" and (reason := why_host_code_cannot_run()):
        pytest.skip(reason)
    text = script_for(check, part)
    right, wrong = run_script(text, tmp_path), run_script(text, tmp_path, fault)
    assert right.status == 0, right
    assert wrong.status == 1 and symptom in wrong.verdict, wrong


def test_the_script_of_a_question_for_a_gpu_needs_one(tmp_path):
    text = script_for(check_of(SEEN_CASES, "shapes-compiled"), "three-axes")
    ran = run_script(text, tmp_path)
    assert ran.status == 0 or ran.verdict.startswith("CANNOT TELL: it needs a GPU"), ran
