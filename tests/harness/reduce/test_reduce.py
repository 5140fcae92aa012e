"""`cutecheck reduce`, with real processes and a small stand-in for the DSL."""

import ast
import os
import signal
import textwrap
import venv
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.fake_releases import cutecheck, dsl_folder, publish, use_index, write

from cutecheck.base.errors import UnableError
from cutecheck.cli.reduce import reduce
from cutecheck.host.isolate import run_isolated
from cutecheck.host.warm import WarmPython
from cutecheck.ledger.entries import header_lines, read_entry
from cutecheck.reduce import criterion, span
from cutecheck.reduce.criterion import criterion_for
from cutecheck.reduce.keep import entry_body
from cutecheck.reduce.reduction import Reduction
from cutecheck.reduce.tries import Runner
from cutecheck.releases.bisect import Trial, Verdict
from cutecheck.releases.environments import Imported
from cutecheck.releases.names import parse
from cutecheck.releases.script import Script
from cutecheck.releases.symptoms import parse_pattern

DSL = """
import os, time
def double(n): return n * 2 + (n == 3)
def check(n): assert n != 3, "no"
def other(n): assert n != 3, "no"
def crash(): os.abort()
def crash_too(): os.abort()
class DSLRuntimeError(Exception): pass
def refuse(thing): raise DSLRuntimeError(f"An object in an if.\\nMake {type(thing)} a dataclass.")
def hang(): time.sleep(600)
"""
WRONG = "import cutlass\nif cutlass.double(3) != 6:\n    print('WRONG')\n"


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    """One process forks for all the tests."""
    root = write(
        tmp_path_factory.mktemp("reduce"), {"site/cutlass.py": DSL, "own/.keep": "", "tmp/.keep": ""}
    )
    caches = {"TMPDIR": str(root / "tmp"), "XDG_CACHE_HOME": str(root / "cache")}
    release = SimpleNamespace(build="5.0", probe=lambda _: Imported("5.0", "12.9", ""))
    box = SimpleNamespace(environment=release, variables=caches | {"PYTHONPATH": str(root / "site")})
    venv.create(root / "bare", symlinks=True)  # in ours, the real DSL puts itself first
    python = WarmPython(root / "bare/bin/python")
    yield root, box, python
    python.close()


@pytest.fixture
def judged(warm, monkeypatch):
    root, box, python = warm
    monkeypatch.setattr(criterion, "MOST_REPEATS", 2)
    monkeypatch.chdir(root / "own")

    def judged(source, bad_if=None, seconds=60):
        source = textwrap.dedent(source)
        Path("bug.py").write_text(source)
        script = Script(["bug.py"], {}, seconds, parse_pattern(bad_if))
        return criterion_for(Runner(script, box, python), None)

    return judged


@pytest.mark.parametrize(
    ("call", "slip"), [("check(3)", "other(3)"), ("crash()", "crash_too()"), ("refuse([])", "refuse(0)")]
)
def test_the_same_failure_from_another_cause_is_another_bug(judged, call, slip):
    bug = judged(f"import cutlass\ndef main():\n    cutlass.{call}\nmain()")
    assert bug.shows(f"import cutlass\ncutlass.{call}") and not bug.shows(f"import cutlass\ncutlass.{slip}")


def test_a_print_of_the_pattern_is_not_the_bug(judged):
    bug = judged(WRONG + "print('done')", "WRONG")
    assert not bug.warnings and bug.shows(WRONG)
    assert not bug.shows("import cutlass\ncutlass.double(3)\nprint('WRONG')")


def test_the_wrong_values_stay_and_what_changes_between_runs_need_not(judged):
    source = "import cutlass, os\nprint('WRONG', {})"
    bug = judged(source.format("cutlass.double(3)"), "WRONG")
    assert not bug.warnings and not bug.shows(source.format("cutlass.double(0)"))
    assert judged(source.format("os.getpid()"), "WRONG").shows(source.format(1))


def test_the_original_is_run_in_its_own_encoding(warm):
    root, box, python = warm
    (root / "own/old.py").write_bytes("# coding: latin-1\r\nraise KeyError('é')".encode("latin-1"))
    runner = Runner(Script([str(root / "own/old.py")]), box, python)
    assert runner.run(runner.original, 60).symptom.text == "KeyError: 'é'"


def test_a_symptom_that_needs_no_dsl_gets_a_warning(judged):
    assert "--good" in judged("import cutlass\nprint('WRONG')", "WRONG").warnings[0]


def test_a_hang_is_the_dsls_and_ends_with_its_children(judged, warm):
    source = "import cutlass, os\nif not os.fork(): os.symlink(str(os.getpid()), '../child')\ncutlass.hang()"
    bug = judged(source, seconds=1.5)
    assert not bug.shows("import cutlass, time\ntime.sleep(600)")
    assert not psutil.pid_exists(int((warm[0] / "tmp/child").readlink().name))


def test_a_try_has_copies_of_the_users_files_and_removes_none_of_them(judged, warm):
    own = write(warm[0] / "own", {"data/n.txt": "3", "beside.py": "", "cache/old/x": "", "cache/dear": ""})
    source = f"""
        import cutlass, beside, os, shutil
        shutil.rmtree(os.path.join({str(own / "cache")!r}, "old"), ignore_errors=True)
        n = int(open(os.path.join("data", "n.txt")).read())
        os.remove("data/n.txt")
        open(__file__, "a").write("# edited")
        cutlass.check(n)
    """
    bug, source = judged(source), textwrap.dedent(source)
    assert bug.shows(source + "\n")
    assert not bug.shows(source.replace(', "old"', ""))
    assert not bug.shows(source.replace("cutlass.check", f"os.system('rm {own}/cache/dear'); cutlass.check"))
    assert (own / "cache/dear").exists() and (own / "data/n.txt").exists()
    assert (own / "bug.py").read_text() == source


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("print('WRONG')", "does not fail on 5.0: if its output"),
        (
            "import os\nif not os.path.exists('../once'): os.mkdir('../once'); cutlass.crash()",
            "only sometimes",
        ),
        ("cutlass.absent", "only lacks a name"),
        ("raise RuntimeError('Found no NVIDIA driver')", "no driver or GPU"),
    ],
)
def test_a_script_with_no_steady_bug_is_refused(judged, source, why):
    with pytest.raises(UnableError, match=why):
        judged(f"import cutlass\n{source}")


def test_a_step_that_fails_only_in_a_fork_is_not_the_result(judged, tmp_path):
    source = "import cutlass\nimport sys\ncutlass.check(3)\n"
    in_a_fork = "import cutlass\nimport sys\ncutlass.check(3 * ('socket' in sys.modules))\n"
    reduction = Reduction(source, judged(source), tmp_path / "small.py", 0, steps=[source, in_a_fork])
    assert reduction.criterion.shows(in_a_fork)
    reduction.write()
    assert (tmp_path / "small.py").read_text().startswith("# On DSL 5.0 it gives AssertionError: no\n")
    assert "socket" not in (tmp_path / "small.py").read_text()


@pytest.mark.parametrize(
    ("source", "options", "why"),
    [
        ("return 1", {}, "not valid Python"),
        ("f()", {"bad_if": "["}, "not a regular expression"),
        ("f()", {"output": Path("./link.py"), "force": True}, "the script itself"),
        ("f()", {"output": Path("new/../bug.py")}, "the script itself"),
        ("f()", {"output": Path("out/bug.py"), "keep": Path("new/..")}, "the script itself"),
        ("f()", {"output": Path("other.py")}, "exists"),
        ("f()", {"output": Path("new/../other.py")}, "exists"),
        ("f()", {"seconds": 0}, "positive"),
        ("f()", {"keep": Path()}, "another folder"),
        ("f()", {"keep": Path("bugs"), "output": Path("swizzled_slice_aborts.py")}, "known bug already"),
        ("def test_it(): ...", {}, "file of tests"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(source, options, why, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"bug.py": source, "other.py": "mine"}))
    Path("link.py").symlink_to("bug.py")
    with pytest.raises(UnableError, match=why):
        reduce(["bug.py"], **{"output": Path("small.py"), **options})
    assert sorted(os.listdir()) == ["bug.py", "link.py", "other.py"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("source", "bad_if", "other"),
    [
        ("cutlass.check(3)", None, "raise KeyError('no')"),
        ("cutlass.crash()", None, "cutlass.check(3)"),
        ('print(\'WRONG """\')', 'WRONG """', 'print(cutlass.absent, \'WRONG """\')'),
    ],
)
def test_an_entry_follows_our_exit_codes(judged, warm, tmp_path, source, bad_if, other):
    bug, entry = judged(f"import cutlass\n{source}", bad_if), tmp_path / "entry.py"
    for body, status in ((source, 1), ("pass", 0), (other, 125)):
        text = f"from __future__ import annotations\nimport cutlass\n{body}\n"
        entry.write_text(entry_body(text, bug.symptom, bug.runner.script))
        assert run_isolated([warm[2].python, entry], 60, env=warm[1].variables).status == status


@pytest.mark.parametrize("title", ["unknown encoding: tile", "decoding=ascii", "x " * 60 + "coding: no"])
def test_a_title_is_not_taken_for_the_entrys_encoding(title, tmp_path):
    fields = {"title": title, "dsl": ">=5", "cuda": ">=12", "gpu": "none", "symptom": "it fails"}
    (path := tmp_path / "entry.py").write_text("\n".join([*header_lines(fields), "'é'"]), "utf-8")
    assert ast.literal_eval(ast.parse(path.read_bytes(), mode="eval")) == "é"
    assert read_entry(path).title == title


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("bbbbb", ">=4.3.5"),
        ("gbbbg", ">=4.4,<4.7"),
        ("??bgg", ">=4.5,<4.6"),
        ("g?bb?", ">=4.5,<4.7"),
    ],
)
def test_the_range_holds_only_releases_between_two_bad_ones(letters, expected, monkeypatch):
    versions = [parse(name).version for name in ("4.3.5", "4.4", "4.5", "4.6", "4.7")]
    index = SimpleNamespace(
        newest=lambda *_, **__: versions[-1], releases_between=lambda *_, **__: versions[1:-1]
    )
    monkeypatch.setattr(span, "index", index)
    verdicts = {"g": Verdict.GOOD, "b": Verdict.BAD, "?": Verdict.UNKNOWN}
    found = span.span_around(parse("4.5"), lambda x: Trial(verdicts[letters[versions.index(x.version)]], ""))
    assert found == expected


def test_a_report_becomes_an_entry(monkeypatch, tmp_path):
    shelf = use_index(monkeypatch, tmp_path)
    publish(shelf, "4.3.5", "def double(n): return n * 2")
    publish(shelf, "5.0", DSL)
    write(tmp_path, {"bug.py": WRONG.replace("if ", "N = 3\nif ").replace("(3)", "(N)") + "print('done')"})
    options = ["--dsl=5.0", "--good=4.3.5", "--bad-if=WRONG", "--keep=bugs", "--title=3 is doubled wrongly"]
    done = cutecheck("reduce", "bug.py", "-o", "doubling.py", *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    heading, *lines = (tmp_path / "doubling.py").read_text().splitlines()
    assert heading == "# On DSL 5.0 it prints: WRONG (not on 4.3.5)"
    assert lines == ["import cutlass", "", "if cutlass.double(3) != 6:", '    print("WRONG")']
    entry = read_entry(tmp_path / "bugs/doubling.py")
    assert (entry.title, entry.dsl_as_written, entry.gpu) == ("3 is doubled wrongly", ">=5.0", "none")


def test_ctrl_c_keeps_the_best_so_far(monkeypatch, tmp_path):
    use_index(monkeypatch, tmp_path)
    monkeypatch.chdir(write(tmp_path, {"bug.py": "import cutlass\nunused = 1\nprint()\ncutlass.crash()"}))
    monkeypatch.setattr("cutecheck.host.isolate.unwind_on_termination", lambda: None)
    monkeypatch.setattr(criterion, "MOST_REPEATS", 1)
    shows, tried = criterion.Criterion.shows, []

    def interrupted(self, source, fresh=False):
        tried.append(source)
        if len(tried) == 3:
            signal.default_int_handler(signal.SIGINT, None)
        return shows(self, source, fresh)

    monkeypatch.setattr(criterion.Criterion, "shows", interrupted)
    with pytest.raises(KeyboardInterrupt):
        reduce(["bug.py"], Path("small.py"), dsl=str(dsl_folder(tmp_path / "dsl", source=DSL)))
    assert Path("small.py").read_text().split("\n", 1)[1] == "import cutlass\n\nprint()\ncutlass.crash()\n"
