"""The search and its edits, on scripts that run in this process."""

import ast
import contextlib
import textwrap

import pytest

from cutecheck.reduce.layout import formatted
from cutecheck.reduce.search import smaller_scripts
from cutecheck.reduce.syntax import Outline


def reduced(source, **options):
    """What is left of a script that must still call `bug(7)`."""

    def shows(text):
        got = []
        with contextlib.suppress(Exception):
            exec(text, {"bug": got.append, "compile": lambda f, *values: f(*values), "__name__": "__main__"})
        return 7 in got

    source = textwrap.dedent(source)
    assert shows(source)
    return [source, *smaller_scripts(source, shows, **options)][-1]


SCRIPTS = {
    "statements": "import os\n'Words.'\nx = 3\nprint(x)\nbug(7)\nbug(8)",
    "wrappers": """
        import contextlib
        try:
            with contextlib.nullcontext():
                for n, m in [(5, 1), (7, 2), (9, 3)]:
                    if m < 0:
                        pass
                    else:
                        bug(n)
        finally:
            print()
    """,
    "helpers": """
        A, B = 3, {"k": 4}
        def add(a, /, b=B["k"], *, c=0, d):
            total = a + b + c
            return total
        def main(*values):
            total = add(values[0], d=None)
            bug(total)
        if __name__ == "__main__":
            main(A)
    """,
    "a-helper-called-twice": "def plus(a, b): return a + b\nbug(plus(plus(1, 2), 4))",
    "classes": """
        from dataclasses import dataclass
        @dataclass
        class Config:
            rows: int
            columns: int = 4
        class Kernel:
            SCALE = 1
            def __init__(self, config):
                self.size = config.rows + config.columns
            @property
            def scaled(self): return self.size * self.SCALE
            @staticmethod
            def send(value): bug(value)
            def __call__(self, unused): self.send(self.scaled)
        Kernel(Config(3))(0)
    """,
    "options": """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("-n", "--row-count", type=int, default=7)
        parser.add_argument("--quiet", action="store_true")
        args = parser.parse_args([])
        args.quiet or bug(args.row_count)
    """,
    "globals": "def set_it():\n    global n\n    n = 7\nset_it()\nbug(n)",
}


@pytest.mark.parametrize("source", SCRIPTS.values(), ids=SCRIPTS)
def test_only_the_bug_is_left(source):
    assert reduced(source) == "bug(7)\n"


def test_what_is_passed_to_compile_is_passed_to_the_function():
    source = "def f(unused, n): bug(n)\ncompile(f, 0, 7)"
    assert reduced(source) == "def f():\n    bug(7)\ncompile(f)\n"


def test_the_dsls_settings_stay():
    source = "import os\nos.environ.get('CUTE_DSL_ARCH', 'sm_80')\nos.environ.get('OTHER')\nbug(7)"
    assert reduced(source) == "import os\nos.environ.get('CUTE_DSL_ARCH', 'sm_80')\nbug(7)\n"


def test_for_a_hang_no_loop_is_made_endless():
    loop = "while n < 2:\n    n += 1\n    hang()\n"
    tried = []
    list(smaller_scripts(f"n = 0\n{loop}", lambda text: tried.append(text), keeps_loops=True))
    assert tried and all(loop in text or "while" not in text for text in tried)


def test_no_script_with_an_undefined_name_is_run():
    tried = []
    list(smaller_scripts(textwrap.dedent(SCRIPTS["classes"]), lambda text: tried.append(text)))
    assert len(tried) > 20 and set().union(*(Outline(text).undefined for text in tried)) == {"bug"}


def test_a_member_stays_while_it_is_read_even_by_code_that_never_runs():
    source = "class C:\n    a: int\n    b: int\nf(C).a\n"
    assert list(smaller_scripts(source, lambda text: "f(C).a" in text))[-1] == source.replace(
        "    b: int\n", ""
    )


def test_names_are_resolved_by_scope():
    source = "class C:\n    a = 1\n    def f(self, b=b): return a, [c for c in b], c\nn += 1"
    assert Outline(source).undefined == {"a", "b", "c", "n"}


def test_the_layout_is_short_and_means_the_same():
    call = f"f({', '.join(['a_long_argument'] * 9)})\n"
    assert len(formatted(call).splitlines()) == 4
    with_a_text = call + 'x = """\n  a,\n  b,\n"""\n'
    assert ast.dump(ast.parse(formatted(with_a_text))) == ast.dump(ast.parse(with_a_text))
