"""What may import what, what the wheel holds, and that generated docs are current."""

import ast
import os
import subprocess
import sys
import zipfile
from collections import Counter

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.results import record
from tools.mutants.trial import MUTANTS, try_mutant


def imported_by(pattern):
    names = set()
    for path in SUITE_ROOT.glob(pattern):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names |= {getattr(node, "module", None) or alias.name for alias in node.names}
    return {name.partition(".")[0] for name in names} - set(sys.stdlib_module_names)


def python(*arguments, **options):
    ending = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert ending.returncode == 0, ending.stdout + ending.stderr
    return ending.stdout


def test_kernels_and_scripts_stand_alone():
    assert imported_by("kernels/**/*.py") == {"cutlass", "kernels"}
    assert imported_by("repro/*.py") == {"cutlass", "torch"}


def test_no_two_names_that_can_be_lifted_are_alike():
    paths = [*SUITE_ROOT.glob("kernels/**/*.py"), *SUITE_ROOT.glob("cutecheck/standalone/**/*.py")]
    nodes = [node for path in paths for node in ast.parse(path.read_text()).body]
    counts = Counter(node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
    assert counts and max(counts.values()) == 1, counts.most_common(3)


def test_the_public_api_needs_neither_cases_nor_kernels():
    modules = "cutecheck.plugin.fixtures, cutecheck.plugin.known_bugs, cutecheck.check.guarded"
    loaded = python("-c", f"import sys, {modules}; print(*sys.modules)", cwd=SUITE_ROOT).split()
    assert not {"kernels", "cutecheck.cases"} & set(loaded)


def test_the_tables_in_the_docs_are_current():
    assert python("-m", "tools.tables", "--check", cwd=SUITE_ROOT) == ""


@pytest.mark.parametrize(
    ("name", "depth"), [("layout: make_swizzle", "layout"), ("lowering: cp.async.cg", "compile")]
)
def test_a_planted_fault_is_caught(name, depth):
    assert try_mutant(next(x for x in MUTANTS if x.startswith(name))).outcome == depth


def test_the_wheel_holds_one_package_and_runs_in_an_empty_folder(tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=SUITE_ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {x.partition("/")[0] for x in wheel.namelist() if "dist-info" not in x} == {"cutecheck"}
        assert not [x for x in wheel.namelist() if "harness" in x]
    (empty := tmp_path / "empty").mkdir()
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    test = "tests/mma_sync/test_mma_sync.py::test_ptx[mma.m16n8k16.f32.f16.f16]"
    python("-m", "cutecheck", "run", "-n1", test, cwd=empty, env=os.environ | {"PYTHONPATH": path})
    assert [(x.id, x.outcome) for x in record.load(empty / "cutecheck-results").tests] == [(test, "passed")]
