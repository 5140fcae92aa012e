"""Tripwires: each trips on its script's subject, on no control and no harmless code, and changes nothing."""

import ast
import json
import sys
import types
from collections import defaultdict
from pathlib import Path

import pytest

from cutecheck.base.paths import LEDGER
from cutecheck.check.unlinked import can_round_to_bfloat16
from cutecheck.host.isolate import run_isolated
from cutecheck.host.release import release
from cutecheck.ledger.entries import read_ledger
from cutecheck.run.listener import notebook, tripwires
from cutecheck.run.listener.tripwires import TRIPWIRES, source, watching
from cutecheck.run.listener.tripwires.reading import parsed_layout

ENTRIES = read_ledger([LEDGER])
WIRED = {wire.entry for wire in TRIPWIRES}
DRIVER = Path(__file__).parents[1] / "support" / "tripping.py"
# Its control only looks like some triggers. Its subject stands in for the one script that needs a GPU.
NEIGHBOURS = """
import os
os.environ["CUTE_DSL_ARCH"] = "sm_90a"
import cutlass, cutlass.cute as cute
from cutlass import Float16, Float32, Int32, Uint8, Uint64
from cutlass.cute.nvgpu import cpasync, warp

@cute.jit
def harmless(x: cute.Tensor, n: Int32):
    mma = cute.make_tiled_mma(warp.MmaF16BF16Op(Float16, Float32, (16, 8, 16)))
    a, b = (cute.make_rmem_tensor((size, 1, 1), Float16) for size in (8, 4))
    c = cute.make_rmem_tensor((4, 1, 1, 2), Float32)
    cute.gemm(mma, c[None, None, None, 1], a, b, c[None, None, None, 1])
    byte = cute.domain_offset(1, cute.make_rmem_tensor(4, Uint8))[0]
    total = Int32(Uint8(byte)) + Int32(Uint64(cute.arch.thread_idx()[0] * 4))
    total += Int32(cute.math.min(c[0], c[1]))
    for _ in range(Uint8(n) & Uint8(3)):
        total += 1
    pair, (scratch, kept) = [n], (n, n)
    same = pair
    if n == 0 and x[0] > 0:
        scratch = n + 1
        pair[0] = scratch
    scratch = same = kept
    is_small, stages = n < 4, 2
    x[2] = x[3]
    total += Int32(stages > 1 and is_small and cute.elem_less(n, 9))
    cute.composition(cute.make_layout((4, 8), stride=(8, 1)), cute.make_layout((2, 4), stride=(4, 8)))
    x[0] = total + scratch + same + pair[0]

@cute.jit
def reduce(x: cute.Tensor):
    kinds = getattr(cute, "ReductionKind", cute.ReductionOp)
    op = cpasync.CopyReduceBulkTensorTileS2GOp(kinds.MIN)
    cpasync.make_tiled_tma_atom(op, x, cute.make_layout((32,)), (32,))

def fake(dtype):
    return cute.runtime.make_fake_compact_tensor(dtype, (32,), assumed_align=16)

class Traced(Exception): ...

def trace(function, tensor, count=0):
    @cute.jit
    def and_stop(x: cute.Tensor):
        function(x, *[x[1]] * count)
        stop()
    try:
        cute.compile(and_stop, tensor)
    except Traced:
        pass

def stop():
    raise Traced

control = [trace(harmless, fake(Int32), 1), trace(reduce, fake(Float16))]
trace(reduce, fake(Int32))
raise SystemExit(1)
"""


def test_every_silent_bug_has_a_tripwire_or_says_why_not():
    silent = {name for name, x in ENTRIES.items() if x.dsl and not x.diagnostic and not x.lookalike}
    excused = {name for name, entry in ENTRIES.items() if entry.no_tripwire}
    assert (silent - excused, excused - silent) == (WIRED, set())


def test_each_trips_on_its_subject_alone(tmp_path):
    present = {name for name in WIRED if ENTRIES[name].affects(release().version, release().cuda)}
    if not can_round_to_bfloat16():
        present.discard("bfloat16_with_int16_is_float16")  # its control can't be linked
    names = sorted(name for name in present if ENTRIES[name].gpu == "none")
    (tmp_path / "tma_int32_min_max_unsigned.py").write_text(NEIGHBOURS)
    ending = run_isolated([sys.executable, DRIVER, *names, tmp_path / "tma_int32_min_max_unsigned"], 900)
    heard = defaultdict(set)
    for script, *words in map(json.loads, ending.stdout.splitlines()):
        heard[script].add(tuple(words))
    wrong = {x: heard[x] for x in {*present, *heard} if heard[x] != {("subject", x), ("exit", 1)}}
    assert wrong == {}, ending.stderr


@pytest.fixture
def pretend(monkeypatch):
    """A DSL of one function, and the list of what is written about it."""
    dsl, written = types.ModuleType("cutlass"), []
    dsl.__path__, dsl.double = ["/nowhere"], lambda number, by=2: number * by
    monkeypatch.setitem(sys.modules, "cutlass", dsl)
    monkeypatch.setattr(notebook, "write", lambda topic, **facts: written.append(facts))
    monkeypatch.setattr(notebook, "_warned", set())
    return dsl, written


def test_a_warning_names_the_line_and_one_that_raises_changes_nothing(pretend):
    dsl, written = pretend
    entry = ENTRIES["wgmma_separate_d_lost"]
    for trips in (lambda call: 1 / 0, lambda call: (call.args, call.result) == ((3, 2), 6)):
        watching.lay(watching.Tripwire(entry.name, ("cutlass:double",), trips, harm="it rains"), entry)
    assert dsl.double(number=3) == 6
    trouble, warning = written
    assert "ZeroDivisionError" in trouble["text"] and warning["message"].endswith("if it rains")
    assert (warning["source"], warning["workaround"]) == (
        "assert dsl.double(number=3) == 6",
        entry.workaround,
    )


def test_only_the_bugs_of_the_release_are_watched_for(monkeypatch):
    laid = set()
    monkeypatch.setattr(tripwires, "release", lambda: types.SimpleNamespace(version="4.5.3", cuda="12.9"))
    monkeypatch.setattr(tripwires, "lay", lambda wire, entry: laid.add(entry.name))
    tripwires.attach()
    assert "while_else_ignored" in laid and "python_loop_name_not_carried" not in laid


def test_a_layout_is_read_from_its_text():
    assert [parsed_layout("S<1,0,1> o 0 o ((2),2):((2),1)").at(index) for index in range(4)] == [0, 3, 1, 2]
    assert parsed_layout("(4,?{div=8}):(1,4)").shape == (4, None)
    assert parsed_layout("(4,4):(1@0,1@1)") is None


AWKWARD = """\
class Kernel:
    @decorated(
        1,
    )
    def first(
        self,
    ):
        def inner():
# a comment at the margin
            return 1
        return inner
    def second(self):
        code = '''
def lookalike():
    pass
'''
        return code
async def third(): return 3
LAST = 4
"""


def test_a_function_is_parsed_alone_and_as_it_stands_in_its_file(tmp_path):
    (file := tmp_path / "awkward.py").write_text(AWKWARD)
    found = {line: source.function_at(notebook.Place(str(file), line)) for line in (2, 10, 13, 17, 18, 19)}
    kernel, third, _ = ast.parse(AWKWARD).body
    first, second = kernel.body
    for line, function in {2: first, 10: first, 13: second, 17: second, 18: third}.items():
        assert ast.dump(found[line].body[-1], include_attributes=True) == ast.dump(
            function.body[-1], include_attributes=True
        )
    assert found[19] is None
    assert source._lines_of_function(notebook.Place(str(file), 10)) == range(4, 11)
