"""Each build's environment has the DSL that was asked for, and everything else of the caller's."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version
from support.fake_releases import PACKAGE, dsl_files, dsl_folder, publish, use_index, wheel, write

from cutecheck.base import paths
from cutecheck.base.errors import UnableError
from cutecheck.host.programs import find_program
from cutecheck.releases import index
from cutecheck.releases.environments import WontImportError
from cutecheck.releases.names import Indexed, Installed, Latest, parse, parse_list
from cutecheck.releases.sandbox import CACHES, parse_settings, sandbox


@pytest.fixture(autouse=True)
def shelf(monkeypatch, tmp_path):
    return use_index(monkeypatch, tmp_path)


def evaluate(name, expression, imports="cutlass"):
    with sandbox(parse(str(name)), {}) as box:
        code = f"import json, {imports}; print(json.dumps({expression}))"
        return json.loads(subprocess.check_output(["python", "-P", "-c", code], env=box.variables))


def probe(name):
    with sandbox(parse(str(name)), {}) as box:
        return box.environment.probe(box.variables)


def test_names():
    assert parse("4.9.0+cu13") == Indexed(Version("4.9.0"), 13)
    assert str(parse("4.9.0+cu12")) == "4.9.0"
    assert (parse("latest+cu13"), parse("installed")) == (Latest(13), Installed())


@pytest.mark.parametrize(
    "typed",
    [
        "4.9.0+cu13,latest,",
        " 4.9.0+CU13 , Latest",
        ",v4.9.0+cu130,,LATEST\r\n",
        "4.9+cu13 latest",
        "nvidia-cutlass-dsl==4.9.0+cu13;\xa0latest+cu12",
    ],
)
def test_a_list_is_read_as_it_was_meant(typed):
    assert parse_list([typed]) == [Indexed(Version("4.9.0"), 13), Latest()]


def test_a_path_keeps_its_commas_and_spaces_and_an_empty_list_is_refused(tmp_path):
    odd, spaced = dsl_folder(tmp_path / "A, b"), dsl_folder(tmp_path / "c d")
    assert list(map(str, parse_list([str(odd), f"Installed,{spaced}"]))) == [
        str(odd),
        "installed",
        str(spaced),
    ]
    with pytest.raises(UnableError, match="names no release"):
        parse_list([" , "])


@pytest.mark.parametrize("text", ["", "newest", "4.9.0+rocm", "no/such.whl", "--index-url=x", __file__])
def test_a_name_that_means_nothing_is_refused(text):
    with pytest.raises(UnableError, match="neither"):
        parse(text)


def test_the_index_is_listed_in_order_and_prereleases_only_on_request(shelf):
    for version in ("5.0.0", "5.2.0", "5.9.0", "5.10.0.dev0", "5.10.0", "5.11.0.dev0"):
        publish(shelf, version)
    ends = Version("5.0.0"), Version("5.10.0")
    assert list(map(str, index.releases_between(*ends, False))) == ["5.2.0", "5.9.0"]
    assert list(map(str, index.releases_between(*ends, True))) == ["5.2.0", "5.9.0", "5.10.0.dev0"]
    assert [str(index.resolve(Latest(), pre)) for pre in (False, True)] == ["5.10.0", "5.11.0.dev0"]


def test_an_index_without_the_dsl_is_not_one_with_nothing_between():
    with pytest.raises(UnableError, match="can't find"):
        index.releases_between(Version("5.0"), Version("5.2"), False)


def test_the_index_of_uv_wins_over_that_of_pip(shelf, tmp_path, monkeypatch):
    publish(shelf, "5.1.0")
    publish(tmp_path / "other", "5.0.0")
    monkeypatch.setenv("UV_DEFAULT_INDEX", (tmp_path / "other").as_uri())
    assert str(index.newest("", False)) == "5.0.0"


def test_a_file_of_pip_names_the_index(shelf, tmp_path, monkeypatch):
    settings = f"[global]\nno-index = true\nfind-links = /no/such {publish(shelf, '5.1.0').parent}\n"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(write(tmp_path, {"pip.conf": settings}) / "pip.conf"))
    monkeypatch.delenv("PIP_INDEX_URL")
    code = "from cutecheck.releases.index import newest; print(newest('', False))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=paths.PACKAGE.parent) == b"5.1.0\n"


def test_the_projects_pins_are_ignored(shelf, tmp_path, monkeypatch):
    publish(shelf, "5.0.0")
    publish(shelf, "5.1.0")
    pin = "nvidia-cutlass-dsl==5.0.0"
    write(tmp_path, {"pyproject.toml": f"[tool.uv]\noverride-dependencies = ['{pin}']\n", "pins.txt": pin})
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("UV_CONSTRAINT", "pins.txt")
    assert probe("5.1.0").version == "5.1.0"


def test_only_the_dsl_is_replaced_and_what_it_lacks_is_added(shelf):
    wheel(shelf, "pytest", "999", {"pytest.py": "__version__ = '999'"})
    wheel(shelf, "dsl-helper", "1", {"dsl_helper.py": "VALUE = 7"})
    publish(shelf, "5.0.0", requires=["pytest>=999", "dsl-helper"])
    found = evaluate("5.0.0", "[pytest.__version__, dsl_helper.VALUE]", "pytest, dsl_helper")
    assert found == [pytest.__version__, 7]
    with sandbox(parse("5.0.0"), {}) as box:
        assert box.environment.warnings == [f"5.0.0 asks for pytest>=999, and runs with your {found[0]}"]


def test_editable_installs_are_seen(tmp_path, monkeypatch):
    """One kind names a folder in a .pth file, and the other runs code from it."""
    write(tmp_path, {"plain/by_path.py": "", "hooked/by_hook.py": ""})
    lines = f"{tmp_path / 'plain'}\nimport sys; sys.path.append({str(tmp_path / 'hooked')!r})\n"
    callers = str(write(tmp_path / "site", {"editable.pth": lines}))
    monkeypatch.setattr(site, "getusersitepackages", lambda: callers)
    monkeypatch.setattr(sys, "path", [*sys.path, callers])
    found = evaluate(dsl_folder(tmp_path / "dsl"), "[by_path.__name__, by_hook.__name__]", "by_path, by_hook")
    assert found == ["by_path", "by_hook"]


def test_pythonpath_is_kept_but_its_dsl_loses(shelf, tmp_path, monkeypatch):
    other = write(dsl_folder(tmp_path / "other", "1.0"), {"planted.py": ""})
    write(other, {"nvidia_cutlass_dsl-1.0.dist-info/METADATA": "Name: nvidia-cutlass-dsl\nVersion: 1.0\n"})
    monkeypatch.setenv("PYTHONPATH", f"{other}:{(other / PACKAGE).parent}")
    publish(shelf, "5.0.0")
    versions = "[cutlass.__version__, importlib.metadata.version('nvidia-cutlass-dsl')]"
    assert evaluate("5.0.0", versions, "cutlass, planted, importlib.metadata") == ["5.0.0", "5.0.0"]
    assert probe("installed").version == "1.0"


def test_a_checkouts_kernels_stay_out(tmp_path, monkeypatch):
    """The caller's packages are left out: an editable install of the checkout would rightly bring them."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setattr(site, "getsitepackages", list)
    monkeypatch.setattr(site, "getusersitepackages", lambda: str(tmp_path))
    monkeypatch.syspath_prepend(paths.SUITE_ROOT)
    specs = "[bool(importlib.util.find_spec(name)) for name in ('cutecheck', 'kernels')]"
    assert evaluate(dsl_folder(tmp_path / "dsl"), specs, "importlib.util") == [True, False]


def test_the_cu13_wheel_overwrites_the_base_wheel(shelf):
    libs = "nvidia-cutlass-dsl-libs"
    wheel(shelf, f"{libs}-base", "5.0.0", dsl_files("5.0.0"))
    wheel(shelf, f"{libs}-cu13", "5.0.0", dsl_files("5.0.0", cuda=13))
    wheel(shelf, "nvidia-cutlass-dsl", "5.0.0", {}, [f"{libs}-cu13==5.0.0; extra == 'cu13'", f"{libs}-base"])
    assert (probe("5.0.0+cu13").cuda, probe("5.0.0").cuda) == ("13.1", "12.1")


def test_another_release_or_build_than_was_asked_for_is_refused(shelf):
    publish(shelf, "5.0.0")
    publish(shelf, "5.1.0", "__version__ = '5.0.0'")
    wheel(shelf, "nvidia-cutlass-dsl", "5.2.0", {})  # which leaves the caller's DSL to be imported
    for name, complaint in (("5.0.0+cu13", "CUDA 12.1"), ("5.1.0", "DSL 5.0.0"), ("5.2.0", "imported from")):
        with pytest.raises(UnableError, match=f"asked for .*{complaint}"):
            probe(name)


def test_an_environment_is_kept_and_a_failed_one_is_not(shelf):
    with pytest.raises(UnableError, match=r"can't install nvidia-cutlass-dsl==5\.0\.0"):
        probe("5.0.0")
    publish(shelf, "5.0.0")
    first = probe("5.0.0")
    shutil.rmtree(shelf)
    assert probe("5.0.0") == first


def test_a_wheel_finds_its_parts_beside_it_with_no_index(tmp_path):
    top = wheel(
        tmp_path / "w", "nvidia-cutlass-dsl", "5.0.0", {}, ["nvidia-cutlass-dsl-libs==5.0.0", "absent"]
    )
    shutil.copy(wheel(tmp_path / "w", "nvidia-cutlass-dsl-libs", "5.0.0", dsl_files("5.0.0")), top.parent)
    with sandbox(parse(str(top)), {}) as box:
        assert box.environment.probe(box.variables).version == "5.0.0"
        assert "asks for absent, which you lack" in box.environment.warnings[0]


@pytest.mark.parametrize("inside", ["", "nvidia_cutlass_dsl", "nvidia_cutlass_dsl/dsl_packages", PACKAGE])
def test_a_folder_needs_no_uv_and_ends_up_under_site_packages(inside, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "uv", None)
    monkeypatch.setenv("PATH", "")
    imported = probe(dsl_folder(tmp_path / "a folder's name") / inside)
    assert imported.version == "5.0.0"
    assert imported.path.endswith(f"/site-packages/{PACKAGE}")
    with pytest.raises(UnableError, match="uv is missing"):
        probe("5.0.0")


def test_a_folder_that_was_patched_since_is_copied_again(tmp_path):
    assert evaluate(dsl_folder(tmp_path / "dsl", source="X = 1"), "cutlass.X") == 1
    assert evaluate(dsl_folder(tmp_path / "dsl", source="X = 2"), "cutlass.X") == 2


def test_a_folder_without_the_dsl_does_not_borrow_its_neighbour(tmp_path):
    write(tmp_path, {"cutlass/__init__.py": "", "empty/readme": ""})
    with pytest.raises(UnableError, match="has no unpacked DSL"):
        probe(tmp_path / "empty")


def test_a_dsl_that_raises_is_named_with_its_exception(tmp_path):
    with pytest.raises(WontImportError, match="OSError: no library"):
        probe(dsl_folder(tmp_path / "dsl", source="raise OSError('no library')"))


def test_pytest_in_a_shell_script_has_the_releases_python(tmp_path):
    write(tmp_path, {"test_it.py": "import cutlass\ndef test_it(): assert cutlass.__version__ == '5.0.0'"})
    with sandbox(parse(str(dsl_folder(tmp_path / "dsl"))), {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}) as box:
        done = subprocess.run(["sh", "-c", "pytest test_it.py"], cwd=tmp_path, env=box.variables)
    assert done.returncode == 0


def test_a_release_has_the_callers_cuobjdump(tmp_path):
    with sandbox(parse(str(dsl_folder(tmp_path / "dsl"))), {}) as box:
        assert shutil.which("cuobjdump", path=box.variables["PATH"]) == find_program("cuobjdump") is not None


def test_caches_start_empty_and_only_ours_is_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("QUACK_CACHE_DIR", str(tmp_path / "shared"))
    build = parse(str(dsl_folder(tmp_path / "dsl")))
    for _ in range(2):
        with sandbox(build, parse_settings(["MINE={env}/a=b", "LOG={env}/logs/it.txt"])) as box:
            for name in [*CACHES, "MINE"]:
                Path(box.variables[name], "kernel.o").touch(exist_ok=False)
            Path(box.variables["LOG"]).touch(exist_ok=False)
            ours = Path(box.variables["XDG_CACHE_HOME"], "cutecheck")
            (ours / "pytest").mkdir()
            assert (ours / "kernels").samefile(paths.cache_home() / "kernels")
        assert not os.path.lexists(box.variables["MINE"])
    assert (paths.cache_home() / "kernels").is_dir()


@pytest.mark.parametrize("text", ["NAME", "=x", "A B=x", "1A=x", "A={ENV}/x", "A=${env}/x", "A={env/x"])
def test_a_malformed_env_is_refused(text):
    with pytest.raises(UnableError, match="--env"):
        parse_settings([text])
