"""A fork must end as a new interpreter would. A small module stands in for the DSL."""

import os
import sys
import textwrap

import psutil
import pytest

from cutecheck.base.paths import LEDGER
from cutecheck.host.isolate import Ending, run_isolated
from cutecheck.host.opening import opening_of
from cutecheck.host.warm import WarmPython

DSL = """
import os, sys
ARCH, IMPORTER, FOLDER = os.environ.get("CUTE_DSL_ARCH"), os.getpid(), os.getcwd()
print("imported", file=sys.stderr)
exec(os.environ.get("AT_IMPORT", ""))
"""
DROP = "for x in [name for name in os.environ if name.startswith('CUTE_DSL_')]:\n    del os.environ[x]\n"


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "dsl.py").write_text(DSL)
    python = WarmPython()
    yield python, {**os.environ, "PYTHONPATH": str(site), "CUTE_DSL_ARCH": "inherited"}, site
    python.close()


@pytest.fixture
def run(place, tmp_path, monkeypatch):
    monkeypatch.setattr("cutecheck.host.opening.SLOW_PACKAGES", ("dsl",))
    python, environment, _ = place

    def run(text, timeout=60, cwd=None, **variables):
        (script := tmp_path / "script.py").write_text("import os, sys\n" + textwrap.dedent(text))
        return python.run(script, ["word"], timeout=timeout, cwd=cwd, env=environment | variables)

    return run


@pytest.mark.parametrize(
    ("before", "after", "forks"),
    [
        ("", "print(sys.argv, __name__, __file__, sys.path, sys.stdin.read(), dsl.FOLDER)", True),
        ("", "import atexit; atexit.register(print, 'last'); sys.exit('why')", True),
        ("", "def f(): 1 / 0\nf()", True),
        ("", "os.abort()", True),
        ("", "os.environ['CUTE_DSL_ARCH'] = 'too late'", True),
        (DROP, "", True),
        (DROP + "os.environ.setdefault('CUTE_DSL_ARCH', 'a')", "", True),
        ("os.environ.setdefault('CUTE_DSL_ARCH', 'a')", "", True),
        ("os.environ['CUTE_DSL_ARCH'] = 'a'", "", True),
        ("os.environ.update(CUTE_DSL_ARCH='a')", "", True),
        ("os.environ.update(CUTE_DSL_ARCH=str(1))", "", False),
        ("def choose(): os.environ['CUTE_DSL_ARCH'] = 'b'\nx = choose()", "", False),
        ("try: import fcntl, nothing\nexcept ImportError: os.environ['CUTE_DSL_ARCH'] = 'b'", "", False),
    ],
)
def test_it_ends_as_a_new_interpreter_does(run, place, tmp_path, before, after, forks):
    _, environment, folder = place
    ran = run(f"{before}\nimport dsl\nprint(dsl.ARCH, flush=True)\n{after}", cwd=folder)
    fresh = run_isolated([sys.executable, tmp_path / "script.py", "word"], 60, folder, environment)
    assert Ending(status=ran.status, stdout=ran.stdout, stderr=ran.stderr) == fresh
    assert forks == (not ran.why_fresh)


def test_scripts_share_an_import_and_nothing_else(run):
    text = """
        import dsl
        print(dsl.IMPORTER, dsl.FOLDER == os.getcwd(), os.listdir(), hasattr(dsl, "mark"))
        dsl.mark = open("left", "w")
    """
    first, second = run(text, PYTEST_CURRENT_TEST="a"), run(text, PYTEST_CURRENT_TEST="b")
    assert first.stdout == second.stdout and first.stdout.endswith(" True [] False\n")


def test_a_hang_ends_with_all_that_it_started(run):
    run("import dsl")
    ran = run(
        """
        import dsl, time
        if not os.fork():
            os.setsid()
            print(os.getpid(), flush=True)
        time.sleep(600)
        """,
        timeout=1,
    )
    assert ran.fault == "time-out" and not psutil.pid_exists(int(ran.stdout))


def test_the_next_script_runs_after_one_killed_the_warm_process(run):
    assert run("import dsl, time\nos.kill(dsl.IMPORTER, 9); time.sleep(600)").fault == "SIGKILL"
    assert run("import dsl").status == 0


@pytest.mark.parametrize(
    ("at_import", "why"),
    [
        ("raise OSError('broken')", "can't be imported: broken"),
        ("os.abort()", "did not end"),
        ("os.environ['X'] = ''", "change the environment"),
        ("import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()", "start a thread"),
        ("import ctypes, unittest.mock as m; ctypes.CDLL = m.MagicMock()", "start CUDA"),
    ],
)
def test_an_import_that_a_fork_would_spoil_gets_a_new_interpreter(run, at_import, why):
    assert why in run("import dsl", AT_IMPORT=at_import).why_fresh


def test_a_variable_that_python_reads_only_as_it_starts_is_set_too_late(run):
    ran = run("import os\nos.environ['PYTHONOPTIMIZE'] = '1'\nimport dsl\nassert False")
    assert ran.status == 1


def test_a_module_beside_the_script_comes_first(run, tmp_path):
    (tmp_path / "dsl.py").write_text("print('mine')")
    assert run("import dsl").stdout == "mine\n"


def test_the_ledger_s_scripts_open_in_a_way_that_can_be_forked():
    """But for those that ask the driver for a card first."""
    fresh = [x for x in LEDGER.glob("*.py") if not opening_of(x.read_bytes(), {}).packages]
    assert [x.name for x in fresh if "cuInit" not in x.read_text()] == []
