"""What is recorded of a user's own processes, and that they can't tell."""

import json
import subprocess
import sys

from support.projects import Project

from cutecheck.results import ptx
from cutecheck.run.listener import notebook, with_listener
from cutecheck.run.listener.arguments import describe_call

LIBRARY = """
import cutlass
import cutlass.cute as cute
from cutlass.cute.runtime import make_fake_compact_tensor

SPACE = cute.AddressSpace

class Reverse:
    def __init__(self, count):
        self.count = count

    @cute.kernel
    def kernel(self, x):
        lane = cute.arch.thread_idx()[0]
        held = [x[lane + 32 * i] for i in range(self.count)]
        cute.arch.barrier()
        for i in cutlass.range_constexpr(self.count):
            x[lane + 32 * i] = cute.arch.exp2(held[-1 - i]) * held[i] + held[7 * i % self.count]

    @cute.jit
    def __call__(self, x, seed: cutlass.Int32):
        self.kernel(x).launch(grid=(1, 1, 1), block=(1024, 1, 1))

def build(count, seed=0, options=""):
    x = make_fake_compact_tensor(cutlass.Float32, (8192,))
    return cute.compile(Reverse(count), x, seed, options=f"--gpu-arch sm_90a {options}")
"""
TESTS = """
import contextlib, os, subprocess
import cutlass.cute as cute
from library import build

def test_lean():
    assert build(2).__ptx__ is None and build(2, seed=7).__cubin__ is None

def test_heavy(tmp_path):
    assert ".entry" in build(100, options=f"--keep-ptx --dump-dir {tmp_path}").__ptx__
    assert [path.suffix for path in tmp_path.iterdir()] == [".ptx"]

def test_the_recorder_breaks(monkeypatch):
    monkeypatch.setattr(subprocess, "run", None)
    build(3)

def test_their_cache():
    os.utime("kept.o", (0, 0))
    with contextlib.suppress(Exception):
        cute.runtime.load_module("kept.o")
"""


def test_a_librarys_kernels_and_deprecations_are_recorded_with_no_change_to_it(tmp_path):
    settings = "[pytest]\nfilterwarnings = ignore::DeprecationWarning"
    files = {"library.py": LIBRARY, "tests/test_it.py": TESTS, "pytest.ini": settings, "kept.o": ""}
    project = Project(tmp_path, files, pretend=False)
    finished = project.run("tests")
    results = finished.results
    assert finished.status == 0 and "Warning: cute.arch.exp2" not in finished.stdout, str(finished)
    kernels = {kernel.test.partition("::")[2]: kernel for kernel in results.kernels.values()}
    assert len(results.kernels) == 3 and all(name.startswith("Reverse.__call__[") for name in results.kernels)
    lean, heavy = kernels["test_lean"], kernels["test_heavy"]
    assert (lean.target, lean.stack_bytes, lean.spills, lean.mmas, lean.barriers) == ("sm_90a", 0, 0, 0, 1)
    assert heavy.registers <= 64 and heavy.stack_bytes > 0 and heavy.spills > 0 and heavy.compile_seconds > 0
    assert ptx.opcodes(ptx.read(heavy.ptx_sha256, [project.out]))["st.global.b32"] == 100
    assert "the recorder failed: TypeError" in kernels["test_the_recorder_breaks"].not_recorded
    assert "Recorded 2 kernels" in finished.summary and "Not recorded: Reverse" in finished.summary
    places = [(one.file, one.line) for one in results.code_warnings]
    assert places == [("library.py", 6), ("library.py", 18)] and "at library.py:18" in finished.summary
    [warning] = results.warnings
    assert "not seen: 1 kernel" in warning and "kept.o" in warning


OLD_DSL = {
    "cutlass/__init__.py": "from cutlass import cute\ncute.old()",
    "cutlass/cute.py": """
        import warnings
        from typing_extensions import deprecated

        @deprecated("old is deprecated")
        def old(): pass

        def helper(): old()

        def slow(): warnings.warn("this is slow", stacklevel=2)
    """,
    "cutlass/_mlir_helpers.py": "from cutlass import cute\ndef op(): cute.old()",
    "sitecustomize.py": "print('theirs')",
    "script.py": """
        import sys, warnings
        from typing_extensions import deprecated
        from cutlass import _mlir_helpers, cute
        _mlir_helpers.op()
        cute.helper()
        cute.slow()
        deprecated("their own is deprecated")(lambda: 0)()
        print(sys.path, sys.modules["sitecustomize"].__file__)
        print(warnings.warn, vars(warnings)["warn"])  # TorchScript and torch.compile know it by identity
    """.removeprefix("\n"),
}


def test_a_script_behaves_as_it_would_and_only_its_own_use_of_the_dsl_is_blamed(tmp_path):
    project = Project(tmp_path, pretend=False)
    project.write(OLD_DSL, tmp_path / "path")
    plain, heard = (
        subprocess.run(
            [sys.executable, "-Walways", tmp_path / "path/script.py"], env=env, capture_output=True
        )
        for env in (project.environment, with_listener(project.environment, tmp_path))
    )
    assert plain.stdout.startswith(b"theirs") and b"script.py:6: UserWarning: this is slow" in plain.stderr
    assert (heard.returncode, heard.stdout, heard.stderr) == (0, plain.stdout, plain.stderr)
    warnings = [facts for topic, facts in notebook.read(tmp_path) if topic == "warning"]
    assert [(one["line"], one["message"]) for one in warnings] == [(4, "old is deprecated")]


LATER_DSL = {
    "cutlass/__init__.py": "from cutlass.base_dsl.dsl import BaseDSL",
    "cutlass/base_dsl/dsl.py": "class BaseDSL:\n    def extract_dynamic_args(self, call): return call",
    "script.py": "import cutlass; print(cutlass.BaseDSL().extract_dynamic_args(7))",
}


def test_a_release_that_the_recorder_does_not_fit_still_works_and_is_named(tmp_path):
    project = Project(tmp_path, pretend=False)
    project.write(LATER_DSL, tmp_path / "path")
    command = [sys.executable, tmp_path / "path/script.py"]
    ended = subprocess.run(command, env=with_listener(project.environment, tmp_path), capture_output=True)
    assert ended.stdout == b"7\n", ended.stderr
    assert any("compile_and_cache" in facts["text"] for _, facts in notebook.read(tmp_path))


def test_a_python_that_lacks_our_dependencies_still_imports_the_dsl(tmp_path):
    project = Project(tmp_path, pretend=False)
    project.write(LATER_DSL | {"packaging.py": "raise ImportError('not here')"}, tmp_path / "path")
    command = [sys.executable, tmp_path / "path/script.py"]
    ended = subprocess.run(command, env=with_listener(project.environment, tmp_path), capture_output=True)
    assert ended.stdout == b"7\n", ended.stderr
    assert any("not here" in facts["text"] for _, facts in notebook.read(tmp_path))


def test_a_line_that_a_dying_process_left_costs_no_other(tmp_path):
    (tmp_path / notebook.FILE_NAME).write_text(f'\n["kernel", {{"ta\n{json.dumps(["compile", {}])}')
    assert list(notebook.read(tmp_path)) == [("compile", {})]


def test_a_kernel_is_described_by_what_shapes_its_code():
    def make(stages):
        class Attention:
            def __init__(self, causal):
                self.causal, self.modes, self.lock, self.itself = causal, {"b", "a"}, object(), self

            def __call__(self, length, tile: "Constexpr"):  # noqa: F821
                return stages

        return Attention

    def described(stages=2, causal=True, length=100, tile=64):
        kind = make(stages)
        return describe_call(kind.__call__, (kind(causal), length), {"tile": tile})

    assert described() == described(length=7)
    assert all(described() != described(**{name: 0}) for name in ("stages", "causal", "tile"))


CODE = """
.visible .entry kernel_b_10(.param .u64 kernel_b_10_param_0) {
    .loc 1 2 3
    // mma.sync in a comment
    {
    @p bar.sync 0; mbarrier.try_wait.parity.shared.b64 p, [%r1], 0;
}
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2}, %rd1, %rd2, p;
    @%p1 tcgen05.mma.cta_group::1.kind::f16 [%r1], %rd1, %rd2, %r2, p;
    cp.async.cg.shared.global [%r1], [%rd1], 16;
    cp.async.commit_group;
    cp.async.bulk.commit_group;
    cp.async.bulk.tensor.2d.shared::cluster.global [%r1], [%rd1, {%r2, %r3}], [%r4];
    ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r2];
}
.visible .entry kernel_a_9() { ret; }\0
"""


def test_each_kernel_of_a_module_is_counted_alone():
    first, second = ptx.entries(CODE).values()
    assert (
        first == ".visible .entry kernel() { ret; }\n" and "kernel_b" not in second and ".loc" not in second
    )
    assert ptx.count_instructions(second) == {"mmas": 2, "copies": 3, "barriers": 2}


# As FlashAttention's: the first worker lists the cards for all.
DEALING = """
import os, pathlib, time

def pytest_configure():
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        listed = pathlib.Path("cards")
        if worker == "gw0":
            pathlib.Path("draft").write_text(os.environ["CUDA_VISIBLE_DEVICES"])
            os.rename("draft", listed)
        while not listed.exists():
            time.sleep(0.02)
        cards = listed.read_text().split(",")
        os.environ["CUDA_VISIBLE_DEVICES"] = cards[int(worker[2:]) % len(cards)]
        with open("seen", "a") as file:
            print(os.environ["CUDA_VISIBLE_DEVICES"], file=file)
"""


def test_a_conftest_that_deals_the_cards_sees_them_all(tmp_path):
    files = {
        "tests/cute/conftest.py": DEALING,
        "tests/cute/test_it.py": "import library\ndef test_it(): pass",
        "library.py": "",
    }
    project = Project(tmp_path, files, cards="9.0,9.0")
    project.environment["CUDA_VISIBLE_DEVICES"] = "0,1"
    finished = project.run("tests")
    assert finished.status == 0 and sorted(project.words("seen")) == ["0", "1"], str(finished)
