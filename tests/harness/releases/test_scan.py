"""`scan`, against a small DSL that is planted in this process, and once through real environments."""

import json
import sys
import textwrap
from pathlib import Path

import pytest
from packaging.version import Version
from support.fake_releases import PACKAGE, cutecheck, dsl_files, use_index, wheel, write

from cutecheck.base.errors import UnableError
from cutecheck.releases.names import Indexed, Local
from cutecheck.releases.scan import answers, lookup, nearest, report
from cutecheck.releases.scan.findings import Finding, findings
from cutecheck.releases.scan.lookup import Answer
from cutecheck.releases.scan.name import Name
from cutecheck.releases.scan.sources import read_sources

CUTE = """
    import inspect, warnings

    def make(shape, /, stride=None, *, loc=None): ...
    def loose(**anything): ...
    def worn(): ...
    class Old: __deprecated__ = "use New"
    class New(Old): ...
    class Meta(type):
        @property
        def in_context(cls): raise RuntimeError("no context")
    class Int(metaclass=Meta): ...
    class Shy:
        def __init__(self, hidden): super().__init__()
        __init__.__signature__ = inspect.signature(lambda self: 0)
    worn.__deprecated__ = "use make"

    def __getattr__(name):
        if name != "Moved":
            raise AttributeError(name)
        warnings.warn("it has moved", DeprecationWarning, stacklevel=2)
        return Int
"""
DSL = {
    "cutlass/__init__.py": "from cutlass import cute\n__version__ = '5.0.0'",
    "cutlass/cute/__init__.py": CUTE,
    "cutlass/lazy.py": "from cutlass.cute import Moved\nthing = 1",
    "cutlass/with_other.py": "import no_such_package",
    "cutlass/broken.py": "raise RuntimeError('half a module')",
}


@pytest.fixture
def scanned(tmp_path, monkeypatch):
    """Gives each place as `line state name (guard)`."""
    monkeypatch.syspath_prepend(write(tmp_path / "site", DSL))
    for name in [name for name in sys.modules if name.partition(".")[0] == "cutlass"]:
        monkeypatch.delitem(sys.modules, name)

    def scan(source, **others):
        files = {"main.py": source} | {f"{name}.py": text for name, text in others.items()}
        sources = read_sources([write(tmp_path / "project", files)])
        steps = {step for name in sources.names for step in name.steps()}
        found = findings(sources, {step: lookup.answer(step) for step in steps})
        places = sorted((place, x.state, str(x.name)) for x in found for place in x.places)
        return [f"{x.line} {state} {name}" + f" ({x.guard})" * bool(x.guard) for x, state, name in places]

    yield scan
    lookup._reach.cache_clear()
    for name in [name for name in sys.modules if name.partition(".")[0] == "cutlass"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("source", "missing"),
    [
        ("import cutlass.cute as c; c.gone.further(x=1)", "cutlass.cute.gone"),
        ("from cutlass import cute as c; d = c; e, f = d.Int, 1; e.gone", "cutlass.cute.Int.gone"),
        ("from cutlass.gone.deeper import a, b; a.x", "cutlass.gone"),
        ("from cutlass.cute import gone", "cutlass.cute.gone"),
        ("from cutlass.cute.Int import in_context", "cutlass.cute.Int"),
        ("from cutlass.cute import *; make(len(gone))", "cutlass.cute.gone"),
        ("import cutlass; cutlass.cute.make(1, stride=2, loc=3, gone=4)", "cutlass.cute.make(gone=)"),
        ("from cutlass.cute import make; make(shape=1)", "cutlass.cute.make(shape=)"),
        ("import cutlass; getattr(cutlass, 'gone')", "cutlass.gone"),
        ("import importlib; importlib.import_module('cutlass.cute').gone", "cutlass.cute.gone"),
        ("import cutlass; f = lambda cute: cutlass.cute.gone", "cutlass.cute.gone"),
        ("import cutlass; cutlass.gone.patched = 1", "cutlass.gone"),
        ("from cutlass.cute import Shy; Shy(gone=1)", "cutlass.cute.Shy(gone=)"),
        ("import cutlass.broken", "cutlass.broken"),
    ],
)
def test_a_missing_name_is_found_once_however_it_is_reached(scanned, source, missing):
    assert scanned(source) == [f"1 missing {missing}"]


@pytest.mark.parametrize(
    "source",
    [
        "cutlass.lazy.thing, cute.Int.in_context.anything, cute.loose(any=1), cute.New, cute.Shy(hidden=1)",
        "def f(cute): cute.gone",
        "def f():\n    cute.gone\n    for cute in x: ...",
        "def f():\n    cute = other()\n    def g(): cute.gone",
        "[cute.gone for cute in x]",
        "def f():\n    with x as cute: cute.gone",
        "class C:\n    cute = 1\n    cute.gone",
        "cute.make(1).gone, x.cute.gone, 'cute.gone', getattr(cute, 'gone', None)",
        "kind = cute.Int if x else cute\nkind.make",
        "from .cutlass import gone\nimport cutlass_extras.gone",
    ],
)
def test_nothing_is_said_of_what_is_there_or_is_not_the_dsls(scanned, source):
    assert scanned(f"import cutlass\nfrom cutlass import cute\n{source}") == []


def test_scopes_that_do_not_hide_an_import(scanned):
    source = """\
        cute = None
        def load():
            global cute
            from cutlass import cute
        class C:
            cute = 1
            def method(self, x=None): cute.gone
        """
    assert scanned(source) == ["7 missing cutlass.cute.gone"]


def test_a_name_is_followed_through_the_projects_own_modules(scanned):
    source = "from .compat import dsl\nimport ring\ndsl.gone\nring.compat.dsl.make(gone=1)\nring.x.y"
    others = {
        "compat": "import cutlass.cute as dsl\nfrom ring import x",
        "ring": "import compat\nx = compat.x",
    }
    assert scanned(source, **others) == ["3 missing cutlass.cute.gone", "4 missing cutlass.cute.make(gone=)"]


def test_deprecations_and_what_could_not_be_checked(scanned):
    source = (
        "from cutlass import cute, with_other\ncute.Moved.in_context\ncute.Old\ncute.worn()\nwith_other.x"
    )
    assert scanned(source) == [
        "1 unchecked cutlass.with_other",
        "2 deprecated cutlass.cute.Moved",
        "3 deprecated cutlass.cute.Old",
        "4 deprecated cutlass.cute.worn",
    ]


@pytest.mark.parametrize(
    ("source", "guard"),
    [
        ("try: cute.gone\nexcept (OSError, AttributeError): pass", "try"),
        ("try: from cutlass.cute import gone\nexcept ImportError: gone = None\ngone.x", "try"),
        ("with contextlib.suppress(Exception): cute.gone", "try"),
        ("try: cute.make\nexcept AttributeError: cute.gone", "try"),
        ("if hasattr(cute, 'gone'): cute.gone", "a version test"),
        ("getattr(cute, 'make', None) or cute.gone", "a version test"),
        ("NEW = Version(cutlass.__version__) > V\nx = cute.gone if NEW else 0", "a version test"),
        (
            "def old(): return DSL_VERSION < 5\ndef f():\n    if old(): return\n    cute.gone",
            "a version test",
        ),
        ("try: import new; HAS = True\nexcept ImportError: HAS = False\nif HAS: cute.gone", "a version test"),
        ("if TYPE_CHECKING: cute.gone", "use as a type"),
        ("cute.gone = cute.make\ncute.gone()", "your own assignment"),
        ("try: cute.gone\nexcept ImportError: pass", ""),
        ("try: cute.gone\nexcept AttributeError: raise SystemExit", ""),
        ("try: cute.gone\nfinally: pass", ""),
        ("try:\n    def later(): cute.gone\nexcept Exception: pass", ""),
        ("if hasattr(self, 'gone') and version == 2: cute.gone", ""),
        ("def f(x: cute.gone): ...", ""),
        ("try: cute.gone\nexcept AttributeError: sys.exit(1)", ""),
        ("if execute_version or cute_conversion: cute.gone", ""),
        ("usual = cute.gone\ndef patch(): cute.gone = wrap(usual)", ""),
        ("def patch():\n    cute.gone = wrap(\n        cute.gone)", ""),
        ("from cutlass.cute import gone\ncute.gone = wrap(gone)", ""),
        ("def f(): cute.gone()\ncute.gone = cute.make", "your own assignment"),
        ("if hasattr(cute, 'make'): cute.gone", ""),
        ("hasattr(cute, 'make') and cute.gone", ""),
        ("0 if hasattr(cute, 'other') else cute.gone", ""),
        ("def f():\n    if not hasattr(cute, 'make'): return\n    cute.gone", ""),
        ("def f():\n    if hasattr(cute, 'make'): return\n    cute.gone", "a version test"),
        ("if hasattr(cute, 'make'): pass\nelse: cute.gone", "a version test"),
        ("hasattr(cute, 'make') or cute.gone", "a version test"),
    ],
)
def test_a_guard_is_named_only_where_it_would_help(scanned, source, guard):
    [found] = scanned(f"import cutlass\nfrom cutlass import cute\n{source}")
    assert found.split(maxsplit=1)[1] == "missing cutlass.cute.gone" + f" ({guard})" * bool(guard)


def test_a_fallback_that_is_needed_has_no_guard(scanned):
    source = "try: from cutlass.new import x\nexcept ImportError: from cutlass.old import x"
    assert scanned(source) == ["1 missing cutlass.new (try)", "2 missing cutlass.old"]


def test_source_is_read_as_python_reads_it_and_a_bad_file_loses_no_other(tmp_path):
    good = {
        "bom.py": b"\xef\xbb\xbfimport cutlass\r\n",
        "latin.py": b"# coding: latin-1\nimport cutlass  # \xe9\n",
    }
    bad = {"syntax.py": b"\ndef (", "null.py": b"\0", "bytes.py": b"'\xe9'", "deep.py": b"1" + b"+1" * 9999}
    for name, content in (good | bad).items():
        (tmp_path / name).write_bytes(content)
    write(tmp_path, {"env/pyvenv.cfg": "", "env/x.py": "def (", ".tox/x.py": "def ("})
    sources = read_sources([tmp_path, tmp_path / "bom.py"])
    assert {use.file.name for use in sources.uses} == set(good) and len(sources.files) == 6
    assert {file.name for file in sources.unread} == set(bad)
    assert sources.unread[tmp_path / "syntax.py"].startswith("line 2: ")
    assert report.Report(sources, []).exit_code == 2


@pytest.mark.parametrize(
    ("path", "words"), [("no", "does not exist"), (".", "no Python"), ("a.txt", "no Python")]
)
def test_a_path_with_nothing_to_scan_is_refused(tmp_path, path, words):
    with pytest.raises(UnableError, match=words):
        read_sources([write(tmp_path, {"a.txt": "import cutlass"}) / path])


def test_the_nearest_release_is_exact_in_both_directions(monkeypatch):
    index = list(
        map(Version, ["4.3.5", "4.4.0", "4.4.1", "4.4.2", "4.5.3", "4.6.3", "4.7.0", "4.7.1", "4.9.0"])
    )
    spans = {"new": ("4.7.0", "9"), "old": ("4", "4.4.0"), "next": ("4.6.3", "9"), "never": ("0", "0")}

    def ask(build, names):
        has = {name for name, ends in spans.items() if Version(ends[0]) <= build.version <= Version(ends[1])}
        return "", {name: Answer("present" if str(name) in has else "missing") for name in names}

    monkeypatch.setattr(nearest, "ask", ask)
    monkeypatch.setattr(nearest, "_between", lambda older, newer: [x for x in index if older < x < newer])
    missing = [Finding(Name.of_module(name), "missing", "") for name in spans]
    nearest.find_nearest(Indexed(Version("4.5.3")), missing, [])
    assert [finding.nearest for finding in missing] == ["4.7.0", "4.4.0", "4.6.3", ""]


def test_a_build_with_no_version_number_is_still_scanned(tmp_path, monkeypatch):
    def ask(build, names):
        return "@VERSION@", {step: Answer("missing") for name in names for step in name.steps()}

    monkeypatch.setattr(report, "ask", ask)
    found = report.scan(read_sources([write(tmp_path, {"a.py": "import cutlass"})]), [Local(tmp_path)], True)
    assert found.exit_code == 1 and "@VERSION@" in found.warnings[0]


def test_answers_are_kept_until_the_builds_files_change(tmp_path, monkeypatch):
    use_index(monkeypatch, tmp_path)
    asked, build = [], Local(write(tmp_path / "dsl", dsl_files("5.0.0")))

    def look_up(build, names):
        asked.append(list(map(str, names)))
        return "5.0.0", {name.key: Answer("present") for name in names}

    monkeypatch.setattr(answers, "_look_up", look_up)
    for name in ("cutlass.a", "cutlass.a", "cutlass.b"):
        assert answers.ask(build, [Name.of_module(name)])[0] == "5.0.0"
    write(build.path, {f"{PACKAGE}/new.py": ""})
    answers.ask(build, [Name.of_module("cutlass.a")])
    assert asked == [["cutlass", "cutlass.a"], ["cutlass.b"], ["cutlass", "cutlass.a"]]


def test_the_command(tmp_path, monkeypatch):
    index = use_index(monkeypatch, tmp_path)
    for version, source in (("5.0.0", ""), ("5.1.0", "new = 1")):
        wheel(index, "nvidia-cutlass-dsl", version, dsl_files(version, source=source))
    write(tmp_path, {"lib/a.py": "open('ran', 'w')\nfrom cutlass import new"})
    both = cutecheck("scan", "lib", "--dsl", "5.0.0,5.1.0", cwd=tmp_path)
    assert (both.returncode, both.stdout) == (
        1,
        textwrap.dedent("""\
        5.0.0: missing: cutlass.new; the nearest release that has it is 5.1.0
          lib/a.py:2
        Read 1 file with 2 DSL names.
        5.0.0: 1 missing
        5.1.0: nothing missing
        """),
    ), both.stderr
    clean = cutecheck("scan", "lib", "--dsl", "5.1.0", "--json", cwd=tmp_path)
    assert (clean.returncode, clean.stderr, json.loads(clean.stdout)["releases"][0]["findings"]) == (
        0,
        "",
        [],
    )
    absent = cutecheck("scan", "lib", "--dsl", "7.7.7", cwd=tmp_path)
    assert absent.returncode == 2 and "7.7.7" in absent.stderr and len(absent.stderr.splitlines()) == 1
    assert not Path(tmp_path, "ran").exists()
