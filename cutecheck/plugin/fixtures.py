"""The fixtures that allocate, launch and compare. Each imports what it needs when it is first used."""

import shlex
import sys
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from cutecheck.base.paths import SUITE_ROOT, cache_home
from cutecheck.check.cache import KernelCache
from cutecheck.host import fingerprint
from cutecheck.plugin.markers import parameter
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.facts import facts
from cutecheck.run.supervisor.settings import is_worker, scratch

if TYPE_CHECKING:
    from cutecheck.check.build import Built
    from cutecheck.check.case import Case
    from cutecheck.check.guarded import Guarded

Check = Callable[["Case"], None]
UNCONFIRMED = (
    "This GPU's arithmetic is not confirmed to the bit: integers were exact, other data within a bound."
)


@pytest.fixture
def guarded(request: pytest.FixtureRequest) -> Iterator["Guarded"]:
    """Tensors between guard bands for a kernel of your own, on the GPU if the test is marked for one."""
    from cutecheck.check.guarded import Guarded

    tensors = Guarded("cuda" if request.node.get_closest_marker("gpu") else "cpu", _guard_bytes())
    request.node.stash[GUARDED] = tensors
    yield tensors
    del request.node.stash[GUARDED]


GUARDED = pytest.StashKey["Guarded"]()


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if tensors := item.stash.get(GUARDED, None):
        facts(item)["compared"] = tensors.finish()


@pytest.fixture
def check_layouts(request: pytest.FixtureRequest) -> Check:
    from cutecheck.check import depths

    return lambda case: facts(request.node).setdefault("notes", []).extend(depths.check_layouts(case))


@pytest.fixture
def check_ptx(built: Callable[["Case"], "Built"]) -> Check:
    from cutecheck.check import depths

    return lambda case: depths.check_ptx(case, built(case))


@pytest.fixture
def check_wiring(built: Callable[["Case"], "Built"]) -> Check:
    from cutecheck.check import depths

    def check(case: "Case") -> None:
        if not depths.check_wiring(case, built(case)):
            pytest.skip("this release makes an operand in a way that can't be followed through the PTX")

    return check


@pytest.fixture
def check_run(request: pytest.FixtureRequest, built: Callable[["Case"], "Built"]) -> Check:
    from cutecheck.check import depths

    def check(case: "Case") -> None:
        if not depths.arithmetic_confirmed():
            facts(request.node)["notes"] = [UNCONFIRMED]
        facts(request.node)["compared"] = depths.check_run(case, built(case), _guard_bytes())

    return check


@pytest.fixture
def built(request: pytest.FixtureRequest) -> Callable[["Case"], "Built"]:
    from cutecheck.check.build import build_case

    # A cache for this run alone still lets the compile and the run depth share one compile.
    lasting = not request.config.option.cutecheck_no_cache and not fingerprint.may_be_patched_in_memory()
    cache = KernelCache((cache_home() if lasting else scratch(request.config)) / "kernels")

    def build(case: "Case") -> "Built":
        result = build_case(case, cache)
        facts(request.node).setdefault("kernels", {})[case.id] = vars(result.resources)
        return result

    return build


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    is_ours = item.config.rootpath == SUITE_ROOT and not item.nodeid.startswith("tests/harness/")
    if is_ours and (parameter(item, "case") or parameter(item, "ledger_entry")):
        facts(item)["epilogue"] = _export_command(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """A failed check says all there is to say, and its traceback would only show the harness."""
    report = yield
    error: Any = call.excinfo.value if call.excinfo else None
    checks = sys.modules.get("cutecheck.check.mismatch")  # a slow import would count against the test's time
    if report.failed and checks and isinstance(error, checks.CheckError):
        report.longrepr = str(error)
        if error.picture:
            facts(item)["picture"] = vars(error.picture)
        if error.trial and "epilogue" in facts(item):
            facts(item)["epilogue"] = _export_command(item, "--data", error.trial)
    return report


def pytest_sessionfinish(session: pytest.Session) -> None:
    if not is_worker(session.config) and not session.config.option.cutecheck_no_cache:
        KernelCache(cache_home() / "kernels").trim()


def _export_command(item: pytest.Item, *options: str) -> str:
    command = shlex.join(["cutecheck", "repro", item.nodeid, *options, "-o", "bug.py"])
    return f"For a standalone script:\n{command}"


def _guard_bytes() -> int:
    """The sanitizer can't see an access that lands in a guard band."""
    from cutecheck.check.memory import GUARD_BYTES

    return 0 if attach.is_attached() else GUARD_BYTES
