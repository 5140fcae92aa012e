"""An exported script of every kernel and depth tells the real DSL from a faulty one."""

import dataclasses
import re

import pytest
from support.exported import KINDS, MMA_SYNC, ONE_OF_EACH_KERNEL, WGMMA, run_script, script_of

from cutecheck.base.paths import LEDGER
from cutecheck.cases.algebra.partitions import CopyAtom, block_copy
from cutecheck.cases.copies.tma import tma_case
from cutecheck.cases.copies.warp_copies import MATRIX_CASES
from cutecheck.cases.gemm.matmul import OverrunningPipelineCase
from cutecheck.cases.gemm.tuned_gemm import TunedGemmCase
from cutecheck.cases.mma.mma_sync import SPARSE_CASES, MmaSyncCase
from cutecheck.cases.mma.tiled_mma import STEPS_CASE
from cutecheck.cases.mma.wgmma import WgmmaCase
from cutecheck.export import script_for
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry
from cutecheck.oracle.algebra import Layout
from kernels.gemm.pipeline import Pipeline
from kernels.gemm.tuned_gemm import TunedGemm
from kernels.mma.mma_sync import MmaSync
from kernels.mma.wgmma import Wgmma

WRONG_LAYOUTS = """
import cutlass.cute as cute

def misplace(owner, name):
    right = getattr(owner, name)
    def wrong(self):
        layout = right.__get__(self)
        return cute.make_layout(layout.shape if cute.size(layout) > 8 else (2, cute.size(layout)))
    setattr(owner, name, property(wrong))

misplace(cute.MmaAtom, "tv_layout_C")
misplace(cute.TiledMma, "tv_layout_C_tiled")
misplace(cute.CopyAtom, "layout_dst_tv")
make_swizzle = cute.make_swizzle
cute.make_swizzle = lambda bits, *rest: make_swizzle(bits + 1, *rest)
"""
LOST_MMA = "import cutlass.cute as cute; cute.gemm = lambda *operands, **options: None"
LOST_COPY = "import cutlass.cute as cute; cute.copy = cute.copy_atom_call = lambda *operands, **options: None"
SYMPTOMS = {
    "layout": r"BUG: layout .*right is",
    "compile": r"BUG: the PTX lacks",
    "wiring": r"BUG: the PTX is wired wrongly",
    "run": r"BUG: .* values differ",
}


def at(depth, case, *more):
    marks = [getattr(pytest.mark, case.needs)] if depth == "run" else []
    return pytest.param(case, depth, *more, id=f"{depth}-{type(case.kernel).__name__}-{case.id}", marks=marks)


def is_known_bug(name):
    return read_entry(LEDGER / f"{name}.py").affects(release().version, release().cuda)


EVERY_KERNEL_AND_DEPTH = [
    at("layout", STEPS_CASE),
    *(at("layout", case) for case in ONE_OF_EACH_KERNEL if hasattr(case, "expected_layouts")),
    *(at(depth, case) for depth in ("compile", "run") for case in ONE_OF_EACH_KERNEL),
    *(at("wiring", case) for case in (MMA_SYNC, WGMMA)),
]


@pytest.mark.parametrize(("case", "depth"), EVERY_KERNEL_AND_DEPTH)
def test_a_script_exits_0_on_the_real_dsl_and_1_under_a_fault(case, depth, tmp_path):
    text = script_of(case, depth)
    real = run_script(text, tmp_path)
    is_copy = type(case.kernel).__name__.endswith("Copy")
    faulty = run_script(
        text, tmp_path, WRONG_LAYOUTS if depth == "layout" else LOST_COPY if is_copy else LOST_MMA
    )
    both = f"real: {real}\n\nfaulty: {faulty}"
    assert (real.status, faulty.status) == (0, 1), both
    assert re.match(SYMPTOMS[depth], faulty.verdict), both


def test_the_script_of_a_partition_holds_every_thread(tmp_path):
    case = block_copy(CopyAtom("universal", "f32", 1), Layout((16, 4), (4, 1)), Layout((1, 2), (2, 1)))
    text = script_for(*case.partition("S", (2, 1)).checks())
    fault = "from cutlass.cute import TiledCopy as T; r = T.get_slice\n"
    fault += "T.get_slice = lambda copy, thread: r(copy, thread - (thread == 37))"
    assert run_script(text, tmp_path).status == 0
    assert run_script(text, tmp_path, fault).verdict.startswith("BUG: thread 37 has")


@pytest.mark.parametrize(
    ("case", "depth", "data"),
    [
        at("run", MmaSyncCase(MmaSync("tf32", "f32", 8)), "special"),
        at("run", WgmmaCase(Wgmma(("e4m3", "e5m2", "f32"), 256, 128, "rmem", ("k", "k"), 128)), None),
        at("run", WgmmaCase(Wgmma(("u8", "s8", "s32"), 24, 32, "smem", ("k", "k"), 32)), "saturating"),
        at("run", MATRIX_CASES[-1], None),
        at("run", tma_case("multicast", "u8", (4, 4), 128), None),
        at("run", tma_case("add", "u32", (16,), 0), None),
        at("run", TunedGemmCase(TunedGemm("e4m3", blocks=2), (2, 390, 328, 900)), "integers-2"),
        at(
            "run",
            OverrunningPipelineCase(Pipeline((64, 16, 64), 3, fault="refill_in_drain"), (1, 64, 16, 640)),
            None,
        ),
        at(
            "run",
            OverrunningPipelineCase(Pipeline((64, 16, 64), 4, fault="overfill"), (1, 64, 16, 128)),
            None,
        ),
    ],
)
def test_every_way_to_hold_the_data_passes_on_a_gpu(case, depth, data, tmp_path):
    ran = run_script(script_of(case, depth, data), tmp_path)
    assert ran.status == 0, str(ran)


@pytest.mark.parametrize(
    ("case", "depth", "symptom"),
    [
        at("compile", SPARSE_CASES[0], "MmaAtomSM80SparseType"),
        at("compile", MmaSyncCase(dataclasses.replace(MMA_SYNC.kernel, separate_d=True)), "lacks mma.sync"),
        at("run", WgmmaCase(dataclasses.replace(WGMMA.kernel, separate_d=True)), "1024 values differ"),
    ],
)
def test_a_case_that_meets_a_known_bug_shows_it_and_says_so(case, depth, symptom, tmp_path):
    (name,) = (bug.name for bug in case.check(KINDS[depth]).bugs)
    if not is_known_bug(name):
        pytest.skip(f"this release does not have {name}")
    ran = run_script(script_of(case, depth), tmp_path)
    assert ran.status == 1 and symptom in ran.output, str(ran)
    exported, known = read_entry(tmp_path / "bug.py"), read_entry(LEDGER / f"{name}.py")
    assert known.title in exported.title and exported.upstream == known.upstream


@pytest.mark.parametrize(
    ("planted", "status", "verdict"),
    [
        ("cute.gemm = lambda *_: os.abort()", 1, r"BUG: .*\(SIGABRT\)"),
        ("cute.gemm = lambda *_: (signal.alarm(1), time.sleep(99))", 1, r"BUG: .*\(SIGALRM\)"),
        ("cute.gemm = lambda *_: os._exit(0)", 1, "BUG: "),
        ("cute.gemm = lambda *_: os.kill(os.getpid(), signal.SIGKILL)", 125, "CANNOT TELL: .*killed"),
        ("cute.compile = lambda *_, **__: os.abort()", 125, "CANNOT TELL: the control failed"),
        ("sys.modules['cutlass'] = None", 125, "CANNOT TELL: .*an import failed"),
    ],
    ids=["abort", "hang", "silent exit", "killed", "no compiler", "no DSL"],
)
def test_a_script_has_a_verdict_whatever_becomes_of_its_check(planted, status, verdict, tmp_path):
    ran = run_script(
        script_of(MMA_SYNC, "compile"), tmp_path, f"import signal, time, cutlass.cute as cute\n{planted}"
    )
    assert ran.status == status and re.match(verdict, ran.verdict), str(ran)


def test_a_release_that_lacks_the_api_cannot_tell(tmp_path):
    text = script_of(MmaSyncCase(MmaSync("tf32", "f32", 8)), "layout")
    ran = run_script(text, tmp_path, "from cutlass.cute.nvgpu import warp; vars(warp).pop('MmaTF32Op', None)")
    assert ran.status == 125 and "MmaTF32Op" in ran.output, str(ran)


def test_a_run_with_no_gpu_cannot_tell(tmp_path):
    ran = run_script(script_of(WGMMA, "run"), tmp_path, "os.environ['CUDA_VISIBLE_DEVICES'] = ''")
    assert (ran.status, ran.verdict) == (
        125,
        "CANNOT TELL: it needs a GPU of compute capability 9.0 exactly",
    ), str(ran)
