"""`cutecheck repro`: the ids that it takes, the files that it leaves, and what it lifts."""

import ast
import dataclasses
import os
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from support.exported import MMA_SYNC, ONE_OF_EACH_KERNEL, WGMMA

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER, SUITE_ROOT, importable_from
from cutecheck.cases.copies.tma import TMA_CASES
from cutecheck.cases.copies.warp_copies import ASYNC_CASES, MATRIX_CASES
from cutecheck.cases.mma.mma_sync import MMA_SYNC_CASES, SPARSE_CASES, UNIVERSAL_CASES
from cutecheck.cases.mma.tiled_mma import TILING_CASES
from cutecheck.cases.mma.wgmma import WGMMA_CASES, WgmmaCase
from cutecheck.check.build import signature
from cutecheck.export import script_for
from cutecheck.export.lift import lift, lift_kernel
from cutecheck.export.tables import table_source
from cutecheck.host import dsl
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry
from cutecheck.standalone.layouts import layout_offsets, layout_table
from cutecheck.standalone.tensors import compile_kernel

ID = f"tests/mma_sync/test_mma_sync.py::test_ptx[{MMA_SYNC.id}]"
LONGEST_WGMMA = WgmmaCase(
    dataclasses.replace(WGMMA.kernel, a_from="rmem", call="mma_atom_call", separate_d=True, zero_c=True)
)


@pytest.fixture
def repro(tmp_path, tmp_path_factory):
    path = [str(importable_from(tmp_path_factory.mktemp("path"))), os.environ.get("PYTHONPATH", "")]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, path))}

    def run(*arguments, cwd=tmp_path):
        command = [sys.executable, "-m", "cutecheck", "repro", *arguments]
        return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=200)

    return run


def refusal(ended):
    assert ended.returncode == 2 and "Traceback" not in ended.stderr, ended.stderr
    return ended.stderr


def test_an_id_from_a_summary_line_becomes_a_script_that_the_ledger_reads(repro, tmp_path):
    ended = repro(f"FAILED {ID} - the PTX lacks", "-o", "bug.py")
    assert (ended.returncode, ended.stderr, [*tmp_path.iterdir()]) == (0, "", [tmp_path / "bug.py"])
    assert (tmp_path / "bug.py").read_text() == script_for(MMA_SYNC, "compile")
    entry = read_entry(tmp_path / "bug.py")
    assert MMA_SYNC.id in entry.title and entry.affects(release().version, release().cuda)


def test_a_relative_id_of_a_full_run_takes_its_data_and_replaces_a_file_when_told(repro, tmp_path):
    (script := tmp_path / "bug.py").write_text("mine")
    case, elsewhere = WGMMA_CASES[7], SUITE_ROOT / "tests" / "copies"
    arguments = f"../wgmma/test_wgmma.py::test_values[{case.id}]", "--data", "wide", "-o", script
    assert "--force" in refusal(repro(*arguments, cwd=elsewhere)) and script.read_text() == "mine"
    assert repro(*arguments, "--force", cwd=elsewhere).returncode == 0
    assert "stored_trials(DATA, ['wide']," in script.read_text() and read_entry(script).gpu == "sm_90a"


def test_a_ledger_test_gives_its_own_script(repro, tmp_path):
    assert repro("tests/bugs/test_ledger.py::test_script[wgmma_n8_layout]", "-o", "bug.py").returncode == 0
    assert (tmp_path / "bug.py").read_text() == (LEDGER / "wgmma_n8_layout.py").read_text()


@pytest.mark.parametrize("typed", [ID.replace("k16", "k61"), ID.replace("/test_mma_sync", "/test_mmasync")])
def test_an_unknown_id_gets_the_nearest(typed, repro, tmp_path):
    assert refusal(repro(typed, "-o", "bug.py")).splitlines()[1].strip() == ID
    assert not any(tmp_path.iterdir())


def test_only_a_run_has_data():
    with pytest.raises(UnableError, match="--data"):
        script_for(MMA_SYNC, "compile", "normal")


def test_a_case_may_write_its_own_script():
    class Own:
        def script(self, depth):
            return f"# at the {depth} depth"

    assert script_for(Own(), "layout") == "# at the layout depth"


@pytest.mark.parametrize("depth", ["layout", "compile", "run"])
def test_a_single_instruction_is_short_and_imports_nothing_else(depth):
    tma = {case.kernel.kind: case for case in TMA_CASES if len(case.kernel.box) < 4}
    cases = [
        MMA_SYNC_CASES[-1],
        UNIVERSAL_CASES[0],
        *MATRIX_CASES[::6],
        ASYNC_CASES[0],
        LONGEST_WGMMA,
        WGMMA_CASES[-1],
    ]
    cases += [*tma.values(), *SPARSE_CASES[: depth == "compile"]]
    for case in cases:
        text = script_for(case, depth)
        assert len(text.splitlines()) < 150 and len(text) < 65_536, case.id
        nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)]
        modules = {
            getattr(node, "module", alias.name).partition(".")[0] for node in nodes for alias in node.names
        }
        assert modules - sys.stdlib_module_names == ({"cutlass", "torch"} if depth == "run" else {"cutlass"})


@pytest.mark.parametrize("case", [WGMMA, LONGEST_WGMMA, *ONE_OF_EACH_KERNEL[3:6:2]], ids=lambda case: case.id)
def test_a_kernel_without_its_unreached_parts_compiles_to_the_same_ptx(case, tmp_path, monkeypatch):
    if not all(map(dsl.has_api, case.api)):
        pytest.skip(f"this release lacks one of {case.api}")
    lifted = lift_kernel(case.kernel, "__call__")
    assert "const_expr(self.call" not in lifted.source and "def layouts" not in lifted.source
    (tmp_path / f"{tmp_path.name}.py").write_text(f"{lifted.source}\nKERNEL = {lifted.construction}\n")
    monkeypatch.syspath_prepend(tmp_path)

    def body(kernel, folder):
        (folder := tmp_path / folder).mkdir()
        ptx = compile_kernel(kernel, signature(case), "sm_90a", str(folder))[1]
        return re.sub(r"kernel_cutlass\w+", "name", ptx)

    assert body(__import__(tmp_path.name).KERNEL, "copy") == body(case.kernel, "own")


def test_lifting_takes_what_a_name_needs_and_no_more():
    lifted = lift(layout_table, "kernels.gemm.tuned_gemm:TUNED_THREADS")
    assert list(lifted.definitions) == [
        "layout_offsets",
        "layout_table",
        "TUNED_CONSUMER_WARPS",
        "TUNED_THREADS",
    ]
    exec(lifted.source, names := {})
    assert names["TUNED_THREADS"] == 384 and "ir" not in names
    with pytest.raises(ValueError, match="can't be lifted"):
        lift(script_for)


def test_no_two_names_that_can_be_lifted_are_alike():
    files = [*SUITE_ROOT.glob("kernels/**/*.py"), *SUITE_ROOT.glob("cutecheck/standalone/**/*.py")]
    nodes = [node for file in files for node in ast.parse(file.read_text()).body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
    names.update(ast.unparse(node.targets[0]) for node in nodes if isinstance(node, ast.Assign))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_table_is_written_as_source_for_its_very_values():
    tables = [
        x
        for case in (*TILING_CASES, *WGMMA_CASES[::97], *MATRIX_CASES)
        for x in case.expected_layouts().values()
    ]
    rng = np.random.default_rng(0)
    for table in [*tables, *(rng.integers(0, 3, (2, 2)) for _ in range(200))]:
        assert (
            eval(table_source(table), {"layout_offsets": layout_offsets}) == table.ravel(order="F").tolist()
        )
    assert max(len(table_source(table)) for table in tables) < 1000
