"""What the wheel holds, and that generated docs are current."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.results import record
from tools.mutants.trial import MUTANTS, try_mutant

THROW_AWAY_TEST = """
from cutecheck.cases.copies.local import NoLocalMemory, RegistersOnlyCase
from cutecheck.cases.selecting import each
from kernels.copies.async_copy import AsyncCopy

@each(NoLocalMemory, [RegistersOnlyCase(AsyncCopy("ca", 4))])
def test_registers(check, verify):
    verify(check)
"""


def python(*arguments, **options):
    ending = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert ending.returncode == 0, ending.stdout + ending.stderr
    return ending.stdout


def test_the_public_api_needs_neither_cases_nor_kernels():
    modules = "cutecheck.plugin.fixtures, cutecheck.plugin.known_bugs, cutecheck.check.guarded"
    loaded = python("-c", f"import sys, {modules}; print(*sys.modules)", cwd=SUITE_ROOT).split()
    assert not {"kernels", "cutecheck.cases"} & set(loaded)


def test_no_two_test_files_have_one_name():
    """pytest imports each by its base name, and can't collect the second."""
    names = [path.name for path in (SUITE_ROOT / "tests").rglob("test_*.py")]
    assert {name for name in names if names.count(name) > 1} == set()


def test_the_tables_in_the_docs_are_current():
    assert python("-m", "tools.tables", "--check", cwd=SUITE_ROOT) == ""


@pytest.mark.parametrize(
    ("name", "depth"), [("layout: make_swizzle", "layout"), ("lowering: cp.async.cg", "compile")]
)
def test_a_planted_fault_is_caught(name, depth):
    assert try_mutant(next(x for x in MUTANTS if x.startswith(name))).outcome == depth


def test_the_manuals_kind_of_check_gets_its_test_its_script_and_its_row(tmp_path):
    for name in ("cutecheck", "kernels", "repro", "tools"):
        shutil.copytree(SUITE_ROOT / name, tmp_path / name)  # with its bytecode
    for name in ("conftest.py", "pytest.ini"):
        shutil.copy(SUITE_ROOT / name, tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (SUITE_ROOT / "docs/architecture.md").read_text(), re.DOTALL
    )
    (tmp_path / "cutecheck/cases/copies/local.py").write_text(next(x for x in examples if "(Check)" in x))
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_local.py").write_text(THROW_AWAY_TEST)
    test = "tests/test_local.py::test_registers[cp.async.ca-4]"
    assert "1 passed" in python("-m", "pytest", "--no-cache", test, cwd=tmp_path)
    python("-m", "cutecheck", "repro", test, "-o", "bug.py", cwd=tmp_path)
    assert python("bug.py", cwd=tmp_path).endswith("RIGHT: nothing differs\n")
    table = python("-c", "from tools.tables import coverage_table; print(coverage_table())", cwd=tmp_path)
    assert "| registers only | sm_80 | none | 1 | none | none |" in table


def test_the_wheel_holds_one_package_and_runs_in_an_empty_folder(tmp_path):
    pytest.importorskip("hatchling", reason="building the wheel needs the `dev` extra")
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
