"""The kernel cache never answers for other code, and never gets in the way."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from support.projects import Project

from cutecheck.base.paths import SUITE_ROOT
from cutecheck.check import build, cache
from cutecheck.check.cache import Artifact, KernelCache
from cutecheck.host import dsl, fingerprint
from cutecheck.host.release import release
from cutecheck.results.record import KernelResult
from cutecheck.standalone.tensors import TensorSpec
from kernels.sanitizer.faulty import Faulty

KERNEL, SPEC = Faulty("unwritten"), TensorSpec("s32", (64,), (1,))
ARTIFACT = Artifact("ptx", KernelResult("sm_80", "digest", 8, 0, 0), b"\x00code")


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "STARTED", float("inf"))
    cache._digest_of_sources.cache_clear()
    yield KernelCache(tmp_path / "kernels")
    cache._digest_of_sources.cache_clear()


@pytest.fixture
def compiles(monkeypatch):
    """The kernels that were compiled, by a compiler that takes no time."""
    asked = []
    monkeypatch.setattr(
        build, "_compile", lambda kernel, *_, **__: asked.append(kernel) or build.Built(ARTIFACT)
    )
    monkeypatch.setattr(dsl, "can_load_objects", lambda: True)
    return asked


def build_in(kept):
    assert build.build(KERNEL, (SPEC,), "sm_80", kept).artifact == ARTIFACT


def entries(kept):
    return [path for path in kept.folder.iterdir() if path.is_file()]


def test_all_that_shapes_the_code_is_in_the_key(kept, compiles, monkeypatch):
    for _ in range(2):
        build_in(kept)
        build.build(Faulty("race"), (SPEC,), "sm_80", kept)
        build.build(KERNEL, (SPEC._replace(shape=(128,)),), "sm_80", kept)
        build.build(KERNEL, (SPEC,), "sm_89", kept)
    assert len(compiles) == 4
    monkeypatch.setenv("CUTE_DSL_CACHE_DIR", "/where/matrix/puts/it")
    build_in(kept)
    assert len(compiles) == 4
    monkeypatch.setenv("CUTE_DSL_ENABLE_ASSERTIONS", "1")
    build_in(kept)
    other_compiler = replace(release(), cuda="99.0")
    monkeypatch.setattr(cache, "release", lambda: other_compiler)
    build_in(kept)
    assert len(compiles) == 6


def test_a_kernel_that_we_cannot_vouch_for_has_no_key(kept, monkeypatch):
    @dataclass(frozen=True)
    class Foreign(Faulty):
        pass

    assert kept.key(KERNEL) and not kept.key(Foreign("unwritten"))
    monkeypatch.setattr(fingerprint, "STARTED", 0)  # as if its source was edited since
    cache._digest_of_sources.cache_clear()
    assert not kept.key(KERNEL)


@pytest.mark.parametrize("saved", ["before the first key", "during the compile"])
def test_code_is_not_kept_once_a_file_of_the_dsl_has_been_saved(kept, compiles, monkeypatch, tmp_path, saved):
    (module := tmp_path / "module.py").write_text("old")
    monkeypatch.setattr(fingerprint, "dsl_files", lambda: [module])
    monkeypatch.setattr(fingerprint, "STARTED", module.stat().st_ctime)

    def save():
        while module.stat().st_ctime == fingerprint.STARTED:
            module.write_text("new")

    if saved == "before the first key":
        save()
    compile_at_once = build._compile
    monkeypatch.setattr(build, "_compile", lambda *x, **y: (save(), compile_at_once(*x, **y))[1])
    build_in(kept)
    assert not [path for path in kept.folder.glob("*") if path.is_file()]


@pytest.mark.parametrize(
    "damage",
    [lambda x: b"", lambda x: x[:-1], lambda x: x[:40] + bytes([x[40] ^ 1]) + x[41:], lambda x: b"junk" * 99],
    ids=["empty", "truncated", "one-bit", "junk"],
)
def test_a_damaged_entry_is_rebuilt(kept, compiles, damage):
    build_in(kept)
    [entry] = entries(kept)
    entry.write_bytes(damage(entry.read_bytes()))
    build_in(kept)
    build_in(kept)
    assert len(compiles) == 2


def test_an_entry_under_another_name_is_a_miss(kept):
    kept.put("one", ARTIFACT)
    shutil.copy(kept.folder / "one", kept.folder / "other")
    assert (kept.get("one"), kept.get("other")) == (ARTIFACT, None)


def test_a_cache_that_cannot_be_written_only_costs_time(kept, compiles):
    kept.folder.write_text("a file, which stops even root")
    build_in(kept)
    build_in(kept)
    kept.trim()
    assert len(compiles) == 2


def test_concurrent_builders_compile_once(kept, compiles, monkeypatch):
    compile_at_once = build._compile
    monkeypatch.setattr(
        build, "_compile", lambda *x, **y: (subprocess.run("true"), compile_at_once(*x, **y))[1]
    )
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(build_in, [kept] * 8))
    assert len(compiles) == 1


def test_readers_never_see_half_an_entry(kept):
    large = replace(ARTIFACT, code=os.urandom(100_000))
    kept.put("key", large)
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: (kept.put("key", large), kept.get("key"))[1], range(40)))
    assert seen == [large] * 40 and len(entries(kept)) == 1


def test_trimming_drops_what_was_used_longest_ago(kept):
    for age, key in enumerate("abcd"):
        kept.put(key, ARTIFACT)
        os.utime(kept.folder / key, (1000 - age, 1000 - age))
    kept.get("d")
    kept.trim(2 * (kept.folder / "a").stat().st_size)
    assert sorted(path.name for path in entries(kept)) == ["a", "d"]


def test_an_edited_kernel_is_not_answered_from_the_cache(tmp_path):
    """In a copy of the suite. The edit is to a module that the kernel imports, and keeps size and date."""
    project = Project(tmp_path, pretend=False)
    project.environment["CUDA_VISIBLE_DEVICES"] = ""
    for name in ("cutecheck", "kernels"):  # with their bytecode, or each run would compile them
        shutil.copytree(SUITE_ROOT / name, project.root / name)
    (project.root / "repro").mkdir()
    files = {
        "conftest.py": (SUITE_ROOT / "conftest.py").read_text(),
        "kernels/constant.py": "VALUE = 1234",
        "kernels/store.py": """
            from dataclasses import dataclass
            import cutlass.cute as cute
            from kernels.constant import VALUE

            @dataclass(frozen=True)
            class Store:
                @cute.jit
                def __call__(self, mX):
                    self.kernel(mX).launch(grid=(1, 1, 1), block=(1, 1, 1))

                @cute.kernel
                def kernel(self, mX):
                    mX[0] = VALUE
        """,
        "test_it.py": """
            from cutecheck.check.case import Case, Operand
            from kernels.store import Store

            class StoreCase(Case):
                id = "store"
                instruction = "st"
                def checks(self): return []
                def operands(self): return (Operand("x", "s32", (4,)),)

            def test_it(workbench):
                result = workbench.build(StoreCase(Store()))
                print("cached" if result.compiled is None else "compiled", file=open("how", "a"))
                assert "1234" in result.ptx
        """,
    }
    project.write(files)
    project.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    for options in ([], [], ["--no-cache"]):
        finished = project.pytest(*options)
        assert finished.status == 0, str(finished)
    constant = project.root / "kernels/constant.py"
    before = constant.stat()
    constant.write_text("VALUE = 4321")
    os.utime(constant, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.pytest().outcomes == {"test_it": "failed"}
    assert project.words("how") == ["compiled", "cached", "compiled", "compiled"]


KEY_OF = """
import json, os, sys
sys.path[:0] = os.environ["PYTHONPATH"].split(os.pathsep)  # an install's .pth file puts itself first
from cutecheck.check import cache
from cutecheck.host import fingerprint
from cutecheck.host.release import release
from kernels.sanitizer.faulty import Faulty
fingerprint.STARTED = float("inf")
print(json.dumps([str(release().path), cache.KernelCache(None).key(Faulty("unwritten"))]))
"""


def test_a_patched_copy_of_the_dsl_is_another_key(tmp_path):
    def link_or_copy(source, target):
        (shutil.copy if source.endswith(".py") else os.symlink)(source, target)

    copy = tmp_path / "site-packages/dsl/packages/cutlass"
    shutil.copytree(release().path, copy, copy_function=link_or_copy)

    def key():
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (copy.parent, SUITE_ROOT)))}
        printed = subprocess.run(
            [sys.executable, "-c", KEY_OF], env=environment, capture_output=True, text=True
        )
        assert printed.returncode == 0, printed.stderr
        imported, found = json.loads(printed.stdout.splitlines()[-1])
        assert Path(imported) == copy.resolve() and found
        return found

    unpatched = key()
    with (copy / "cute/algorithm.py").open("a") as file:
        file.write("# a patch\n")
    assert key() != unpatched


@pytest.mark.parametrize(
    ("line", "is_suspect"), [("import cutlass", True), ("# NVIDIA/cutlass/issues", False)]
)
def test_code_that_names_the_dsl_may_have_patched_it(tmp_path, line, is_suspect):
    (tmp_path / "plugin.py").write_text(line)
    code = f"import sys; sys.path.append({str(tmp_path)!r}); import plugin"
    code += "; from cutecheck.host import fingerprint"
    command = [sys.executable, "-c", f"{code}; print(fingerprint.may_be_patched_in_memory())"]
    assert subprocess.check_output(command, cwd=SUITE_ROOT, text=True).split()[-1] == str(is_suspect)


def test_the_suites_own_tests_leave_the_cache_on():
    """They name the DSL in prose, and a whole run imports them all."""
    code = "import pytest; assert not pytest.main(['--collect-only', '-qq', '-p', 'no:cacheprovider'])"
    code += "; from cutecheck.host import fingerprint; print(fingerprint.may_be_patched_in_memory())"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=SUITE_ROOT, text=True).endswith(
        "False\n"
    )


@pytest.mark.parametrize(
    ("line", "is_suspect"),
    [("    import os, cutlass", True), ("from cutlass.cute import core", True), ('"""Of cutlass."""', False)],
)
def test_a_test_of_the_suite_may_patch_the_dsl_if_it_imports_it(tmp_path, monkeypatch, line, is_suspect):
    monkeypatch.setattr(fingerprint, "SUITE_TESTS", tmp_path)
    for name in ("test_it.py", "conftest.py"):
        (tmp_path / name).write_text(f"# first\n{line}")
    assert fingerprint._may_patch(tmp_path / "test_it.py") == is_suspect
    assert fingerprint._may_patch(tmp_path / "conftest.py")
