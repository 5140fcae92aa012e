"""The private APIs of pytest and xdist are where run/internals.py expects them, and only it uses them."""

import ast
import inspect

import pytest
from _pytest import runner
from xdist import dsession, remote, workermanage

from cutecheck.base.paths import PACKAGE, SUITE_ROOT
from cutecheck.run import internals

PUBLIC_IN_PYTHON = {"_exit", "_getframe", "_asdict", "_replace", "_fields"}
# What is only assigned to would be missed in silence.
ASSIGNED = [
    (pytest.Config, "def cwd_relative_nodeid("),
    (dsession.DSession, "self._max_worker_restart"),
    (dsession.DSession, "if self.shouldstop"),
    (workermanage.NodeManager, "terminate(self.EXIT_TIMEOUT)"),
    (remote.WorkerInteractor, 'self.sendevent("testreport"'),
    (workermanage.WorkerController, "self.sendcommand("),
    (workermanage.WorkerController, "make_reltoroot("),
]
READ = [
    (runner, "session._setupstate.teardown_exact("),
    (dsession.DSession, "self.shuttingdown"),
    (dsession.DSession, "def _handlefailures("),
    (dsession.DSession, "node.workerinfo = "),
]


@pytest.mark.parametrize(("owner", "use"), [*ASSIGNED, *READ])
def test_a_private_name_is_still_in_use(owner, use):
    assert use in inspect.getsource(owner)


def test_pytests_parser_tells_paths_from_values():
    parsed = internals.parse(["a", "-vk", "a", "--tx", "popen", "b", "--theirs", "-n2", "--", "c"])
    assert (parsed.operands, parsed.unknown[0]) == ([0, 5, 9], 6)
    assert (parsed.options.keyword, parsed.options.tx, parsed.options.numprocesses) == ("a", ["popen"], 2)


def test_no_other_module_reaches_into_them():
    paths = [*PACKAGE.glob("run/**/*.py"), *PACKAGE.glob("plugin/*.py"), SUITE_ROOT / "conftest.py"]
    private = {
        ast.unparse(node)
        for path in paths
        if path.name != "internals.py"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if is_private(node)
    }
    assert not private


def is_private(node):
    if isinstance(node, ast.ImportFrom):
        return node.module.startswith(("_pytest", "xdist.", "execnet"))
    hidden = isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.endswith("__")
    return hidden and node.attr not in PUBLIC_IN_PYTHON and ast.unparse(node.value) != "self"
