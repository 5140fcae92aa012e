"""Kept host code gives what a new compile gives, and never answers for other code."""

import pytest

from cutecheck.check.cache import KernelCache
from cutecheck.check.host_code import HostCode
from cutecheck.host import dsl, fingerprint
from cutecheck.host.dsl_machine_code import can_keep_machine_code
from cutecheck.standalone.cells import Given, evaluate_cells, run_on_host
from kernels.arithmetic.expressions import Record

pytestmark = pytest.mark.skipif(
    not can_keep_machine_code() or bool(dsl.why_host_code_cannot_run()),
    reason="this release's code is not kept",
)


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Gives the answer for an expression of one Int32, and whether it was traced."""
    monkeypatch.setattr(fingerprint, "STARTED", float("inf"))
    traced, usual = [], Record.evaluate
    monkeypatch.setattr(Record, "evaluate", lambda *given: traced.append(1) or usual(*given))

    def evaluate(source, rows=(3, -4), stamp="one", describe=lambda kernel: kernel.steps, since=float("inf")):
        traced.clear()
        with HostCode(KernelCache(tmp_path), stamp, since).keeping(describe, noted=["traced"]):
            (got,) = evaluate_cells([(source, [Given("run-time", "Int32", None, rows)], 1)], run_on_host)
        return getattr(got, "rows", got), bool(traced)

    return evaluate


def test_kept_code_runs_on_new_inputs_and_other_code_is_compiled(evaluate):
    assert evaluate("a * 2") == ([6, -8], True)
    assert evaluate("a * 2", rows=(5, 7)) == ([10, 14], False)
    assert evaluate("a * 3") == ([9, -12], True)
    assert evaluate("a * 2", stamp="another DSL") == ([6, -8], True)


def test_a_refusal_is_kept_unless_the_machine_caused_it(evaluate):
    refusal, _ = evaluate("a.nothing")
    assert "nothing" in refusal and evaluate("a.nothing") == (refusal, False)
    assert [evaluate("open('/no/such/file')")[1] for _ in range(2)] == [True, True]


@pytest.mark.parametrize("doubt", [{"stamp": None}, {"since": 0}, {"describe": lambda _: evaluate_cells}])
def test_any_doubt_is_a_miss(evaluate, doubt):
    assert [evaluate("a + 1", **doubt) for _ in range(2)] == [([4, -3], True)] * 2
