"""`cutecheck repro`: the ids that it takes, the files that it leaves, and what it lifts."""

import builtins
import dataclasses
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from support.exported import MMA_SYNC, ONE_OF_EACH_KERNEL, WGMMA, run_script, script_of
from support.imports import imported_by

from cutecheck.base.errors import UnableError
from cutecheck.base.paths import LEDGER, SUITE_ROOT, importable_from
from cutecheck.cases.copies.warp_copies import MATRIX_CASES
from cutecheck.cases.mma.tiled_mma import TILING_CASES
from cutecheck.cases.mma.wgmma import WGMMA_CASES, WgmmaCase
from cutecheck.check.build import signature
from cutecheck.check.tables import table_source
from cutecheck.export import script_for
from cutecheck.export.lift import Lifted, used_names
from cutecheck.export.prune import pruned_kernel
from cutecheck.host import dsl
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_entry
from cutecheck.standalone.layouts import layout_offsets, layout_table
from cutecheck.standalone.tensors import compile_kernel

ID = f"tests/mma_sync/test_mma_sync.py::test_ptx[{MMA_SYNC.id}]"
EXPORT_ALL = """
import pathlib, re, sys
from cutecheck.export import script_for
from cutecheck.export.finding import every_check

sorts = {}
for test, check in every_check().items():
    row = check.case.instruction.split()[0]
    sorts.setdefault(f"{test.partition('[')[0]} {type(check.case.kernel).__name__} {row}", check)
for name, check in sorts.items():
    pathlib.Path(sys.argv[1], re.sub(r"\\W", "_", name) + ".py").write_text(script_for(check))
"""
OPTIONAL = ("cuda", "numpy", "tvm_ffi")  # the DSL itself needs the first two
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
    assert (tmp_path / "bug.py").read_text() == script_of(MMA_SYNC, "compile")
    entry = read_entry(tmp_path / "bug.py")
    assert MMA_SYNC.id in entry.title and entry.affects(release().version, release().cuda)


def test_a_relative_id_of_a_full_run_takes_its_data_and_replaces_a_file_when_told(repro, tmp_path):
    (script := tmp_path / "bug.py").write_text("mine")
    case, elsewhere = WGMMA_CASES[7], SUITE_ROOT / "tests" / "copies"
    arguments = f"../wgmma/test_wgmma.py::test_values[{case.id}]", "--data", "wide", "-o", script
    assert "--force" in refusal(repro(*arguments, cwd=elsewhere)) and script.read_text() == "mine"
    assert repro(*arguments, "--force", cwd=elsewhere).returncode == 0
    assert (
        re.findall(r"^    \('(\w+)', \(9, 0\)", script.read_text(), re.M) == ["wide"]
        and read_entry(script).gpu == "sm_90a"
    )


def test_a_script_is_for_the_target_of_its_run(repro, tmp_path):
    test = "tests/mma_sync/test_universal.py::test_ptx[fma.m1n1k1.f16]"
    assert repro(test, "--target", "sm_100a", "-o", "bug.py").returncode == 0
    text = (tmp_path / "bug.py").read_text()
    assert "TARGET = 'sm_100a'" in text and "fma.rn.f32.f16" in text
    assert run_script(text, tmp_path).status == 0


def test_a_ledger_test_gives_its_own_script(repro, tmp_path):
    assert repro("tests/bugs/test_ledger.py::test_script[wgmma_n8_layout]", "-o", "bug.py").returncode == 0
    assert (tmp_path / "bug.py").read_text() == (LEDGER / "wgmma_n8_layout.py").read_text()


@pytest.mark.parametrize("typed", [ID.replace("k16", "k61"), ID.replace("/test_mma_sync", "/test_mmasync")])
def test_an_unknown_id_gets_the_nearest(typed, repro, tmp_path):
    assert refusal(repro(typed, "-o", "bug.py")).splitlines()[1].strip() == ID
    assert not any(tmp_path.iterdir())


def test_only_a_run_has_data():
    with pytest.raises(UnableError, match="--data"):
        script_of(MMA_SYNC, "compile", "normal")


@pytest.mark.parametrize("case", [WGMMA, LONGEST_WGMMA, *ONE_OF_EACH_KERNEL[3:6:2]], ids=lambda case: case.id)
def test_a_kernel_without_its_unreached_parts_compiles_to_the_same_ptx(case, tmp_path, monkeypatch):
    if not all(map(dsl.has_api, case.api)):
        pytest.skip(f"this release lacks one of {case.api}")
    (source, construction), lifted = pruned_kernel(case.kernel, "__call__"), Lifted()
    lifted.add(type(case.kernel), source)
    assert "const_expr(self.call" not in lifted.source and "def layouts" not in lifted.source
    (tmp_path / f"{tmp_path.name}.py").write_text(f"{lifted.source}\nKERNEL = {construction}\n")
    monkeypatch.syspath_prepend(tmp_path)

    def body(kernel, folder):
        (folder := tmp_path / folder).mkdir()
        ptx = compile_kernel(kernel, signature(case), "sm_90a", str(folder))[1]
        return re.sub(r"kernel_cutlass\w+", "name", ptx)

    assert body(__import__(tmp_path.name).KERNEL, "copy") == body(case.kernel, "own")


def test_lifting_takes_what_a_name_needs_and_no_more():
    lifted = Lifted()
    lifted.add(layout_table)
    lifted.add("kernels.gemm.tuned_gemm:TUNED_THREADS")
    assert list(lifted.definitions) == [
        "LayoutTable",
        "layout_offsets",
        "layout_table",
        "TUNED_CONSUMER_WARPS",
        "TUNED_THREADS",
    ]
    exec(lifted.source, names := {})
    assert names["TUNED_THREADS"] == 384 and "ir" not in names
    with pytest.raises(ValueError, match="can't be lifted"):
        lifted.add(script_for)


def test_every_sort_of_test_has_a_script_that_is_whole_and_stands_alone(tmp_path):
    """One for each test function, kind of kernel and row of the coverage table."""
    listing = subprocess.run(
        [sys.executable, "-c", EXPORT_ALL, tmp_path], cwd=SUITE_ROOT, capture_output=True
    )
    assert listing.returncode == 0, listing.stderr.decode()
    scripts = list(tmp_path.glob("*.py"))
    assert len(scripts) > 50
    for script in scripts:
        assert imported_by(script) - sys.stdlib_module_names <= {"cutlass", "torch", *OPTIONAL}, script.name
        assert read_entry(script).title
        assert set(used_names(script.read_text(), unbound_only=True)) <= {*dir(builtins), "__file__"}, (
            script.name
        )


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
