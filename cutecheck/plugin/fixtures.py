"""The fixtures that allocate, launch and compare. Each imports what it needs when it is first used."""

import re
import shlex
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from cutecheck.base.paths import SUITE_ROOT, cache_home
from cutecheck.check.cache import KernelCache
from cutecheck.host import fingerprint
from cutecheck.host.gpu import machine
from cutecheck.plugin.known_bugs import expect, is_present
from cutecheck.plugin.markers import check_of, parameter
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.facts import facts
from cutecheck.run.supervisor.settings import is_worker, scratch

if TYPE_CHECKING:
    from cutecheck.check.claim import Check
    from cutecheck.check.guarded import Guarded
    from cutecheck.check.workbench import Workbench

GUARDED = pytest.StashKey["Guarded"]()


@pytest.fixture
def guarded(request: pytest.FixtureRequest) -> Iterator["Guarded"]:
    """Tensors between guard bands for a kernel of your own, on the GPU if the test is marked for one."""
    from cutecheck.check.guarded import Guarded

    tensors = Guarded("cuda" if request.node.get_closest_marker("gpu") else "cpu", _guard_bytes())
    request.node.stash[GUARDED] = tensors
    yield tensors
    del request.node.stash[GUARDED]


@pytest.fixture
def workbench(request: pytest.FixtureRequest) -> "Workbench":
    from cutecheck.check.workbench import Workbench

    # A cache for this run alone still lets the compile and the run depth share one compile.
    lasting = not request.config.option.cutecheck_no_cache and not fingerprint.may_be_patched_in_memory()
    cache = KernelCache((cache_home() if lasting else scratch(request.config)) / "kernels")
    return Workbench(cache, _guard_bytes())


@pytest.fixture
def verify(request: pytest.FixtureRequest, workbench: "Workbench") -> Callable[["Check"], None]:
    """Try a check of any kind, and record what it built and compared."""
    from cutecheck.check.claim import NotTriedError
    from cutecheck.check.parts import settle

    def verify(check: "Check") -> None:
        own = facts(request.node)
        try:
            evidence = check.perform(workbench)
        except NotTriedError as reason:
            pytest.skip(str(reason))
        finally:
            own["kernels"] = {name: vars(built.resources) for name, built in workbench.built.items()}
        own["notes"] = list(evidence.notes)
        if check.depth == "run":
            own["compared"] = evidence.compared
        if met := settle(evidence.parts, lambda name: is_present(request.config, name)):
            expect(request.node, met)

    return verify


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    is_ours = item.config.rootpath == SUITE_ROOT and not item.nodeid.startswith("tests/harness/")
    if is_ours and (check_of(item) or parameter(item, "ledger_entry")):
        facts(item)["repro"] = _export_command(item)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if tensors := item.stash.get(GUARDED, None):
        facts(item)["compared"] = tensors.finish()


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
        if error.data and "repro" in facts(item):
            facts(item)["repro"] = _export_command(item, "--data", error.data)
    return report


def pytest_sessionfinish(session: pytest.Session) -> None:
    if not is_worker(session.config) and not session.config.option.cutecheck_no_cache:
        KernelCache(cache_home() / "kernels").trim()


def _export_command(item: pytest.Item, *options: str) -> str:
    """The script is named after the test, so that those of two failures can lie side by side."""
    words = re.findall(r"[^\W_]+", item.name.removeprefix("test_"))
    script = f"bug_{'_'.join(words)[:60]}_{zlib.crc32(item.nodeid.encode()) % 0x10000:04x}.py"
    target = ["--target", machine().stands_in_for] if item.config.option.cutecheck_target else []
    return shlex.join(["cutecheck", "repro", item.nodeid, *target, *options, "-o", script])


def _guard_bytes() -> int:
    """The sanitizer can't see an access that lands in a guard band."""
    from cutecheck.check.memory import GUARD_BYTES

    return 0 if attach.is_attached() else GUARD_BYTES
