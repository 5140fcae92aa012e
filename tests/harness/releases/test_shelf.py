"""Pruning removes what is ours and idle, and nothing else."""

import shutil

import pytest
from support.fake_releases import dsl_folder, use_index, write

from cutecheck.base import paths
from cutecheck.base.errors import UnableError
from cutecheck.cli.environments import environments
from cutecheck.releases import shelf
from cutecheck.releases.environments import prepare
from cutecheck.releases.names import Local

HASH = "0123456789ab"


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    use_index(monkeypatch, tmp_path)
    return shelf.folder()


def made(folder, name):
    """As the last release left one, with no mark of its use."""
    return write(folder / name, {shelf.STAMP: "", "pyvenv.cfg": "", "big": "x" * 5000})


def test_an_environment_stays_until_its_user_ends(tmp_path, capsys):
    root = prepare(Local(dsl_folder(tmp_path / "dsl"))).root
    environments(prune=True)
    assert "in use\nRemoved 0 environments" in capsys.readouterr().out and (root / shelf.STAMP).exists()
    shelf._held.pop(root).close()
    environments()
    assert "in use" not in capsys.readouterr().out and root.exists()
    environments(prune=True)
    assert "removed\nRemoved 1 environment," in capsys.readouterr().out and not root.exists()
    assert (paths.PACKAGE / "__init__.py").exists()  # to which it had a link


def test_one_that_is_being_made_stays(folder):
    root = made(folder, f"5.0.0-{HASH}")
    with shelf.changing(root, 1):
        assert not shelf.remove(root) and root.exists()


def test_only_ours_are_listed_and_removed(folder, tmp_path, capsys):
    ours, elsewhere = made(folder, f"5.0.0-{HASH}"), made(tmp_path, "elsewhere")
    (link := folder / f"link-{HASH}").symlink_to(elsewhere)
    theirs = [link, made(folder, "copy"), write(folder / f"venv-{HASH}", {"pyvenv.cfg": ""})]
    environments(prune=True)
    listed, *_, total = capsys.readouterr().out.splitlines()
    assert listed.split()[:3] == ["5.0.0", "5.0", "kB"] and total.startswith(f"{folder} holds 0 environments")
    assert not ours.exists() and all((other / "pyvenv.cfg").exists() for other in theirs)


def test_a_prune_that_fails_says_so_and_the_next_one_finishes(folder, monkeypatch):
    def refuse(root):
        raise PermissionError(13, "Permission denied")

    root = made(folder, f"5.0.0-{HASH}")
    with monkeypatch.context() as patch, pytest.raises(UnableError, match="Permission denied"):
        patch.setattr(shutil, "rmtree", refuse)
        environments(prune=True)
    assert not (root / shelf.STAMP).exists()
    environments(prune=True)
    assert not root.exists()


def test_an_empty_cache_is_listed_and_not_made(folder, capsys):
    environments(prune=True)
    assert "holds 0 environments" in capsys.readouterr().out and not folder.exists()
