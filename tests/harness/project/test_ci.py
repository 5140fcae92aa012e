"""The scripts in ci/, and what the workflows may do."""

import os
import re
import subprocess
import sys

import pytest
from support.fake_releases import write

from cutecheck.base import paths

CHECKOUT = paths.PACKAGE.parent
WORKFLOWS = sorted(CHECKOUT.glob(".github/workflows/*.yml"))


def script(name, *arguments, **variables):
    command = [CHECKOUT / "ci" / name, *arguments]
    return subprocess.run(command, cwd="/", env=os.environ | variables, capture_output=True, text=True)


def block(workflow, key):
    """The names one level under a top-level key, with what follows each."""
    body = re.search(rf"^{key}:\n((?: .*\n)+)", workflow.read_text(), re.MULTILINE)[1]
    return dict(re.findall(r"^  (\w+): *(.*)", body, re.MULTILINE))


def test_the_gpu_runner_stops_where_there_is_no_gpu(tmp_path):
    done = script("gpu-runner", "--out", tmp_path / "out", PYTHON=sys.executable, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 2
    assert "found no GPU" in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "machine_status", "command"),
    [
        ("gpu-runner", 0, "run --require-gpu"),
        ("nightly", 0, "nightly --hunt 120 --bench"),
        ("nightly", 2, "nightly --hunt 120 --bench"),
    ],
)
def test_a_script_passes_on_its_arguments_and_the_exit_code(name, machine_status, command, tmp_path):
    body = f'case "$2" in -m) printf "%s|" "$@"; exit 1;; *machine.py) exit {machine_status};; esac'
    python = write(tmp_path, {"python": f"#!/bin/sh\n{body}\n"}) / "python"
    python.chmod(0o755)
    done = script(name, "-k", "a or b", PYTHON=str(python))
    assert done.stdout.split("|") == ["-P", "-m", "cutecheck", *command.split(), "-k", "a or b", ""]
    assert done.returncode == 1


def test_a_python_that_is_missing_gets_one_line():
    done = script("nightly", PYTHON="/no/such/python")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_the_last_night_is_published(tmp_path):
    nights = write(tmp_path / "n", {"nights/2026-01-01/log": "old", "nights/2026-01-02/log": "new"})
    page = tmp_path / "page"
    assert script("publish-night", nights, tmp_path / "to", GITHUB_STEP_SUMMARY=str(page)).returncode == 2
    write(nights, {"summary.md": "clean"})
    assert script("publish-night", nights, tmp_path / "to", GITHUB_STEP_SUMMARY=str(page)).returncode == 0
    assert ((tmp_path / "to/log").read_text(), page.read_text()) == ("new", "clean")


def test_no_pull_request_reaches_the_gpu_runner():
    hosted = [workflow for workflow in WORKFLOWS if re.search("runs-on: .*self-hosted", workflow.read_text())]
    assert [workflow.stem for workflow in hosted] == ["gpu", "nightly"]
    for workflow in hosted:
        assert block(workflow, "on").keys() <= {"push", "schedule", "workflow_dispatch"}


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.stem)
def test_a_workflow_only_reads_and_only_calls_scripts(workflow):
    assert block(workflow, "permissions") == {"contents": "read"}
    assert workflow.read_text().count("permissions:") == 1
    for command in re.findall(r"\brun: (\S+)", workflow.read_text()):
        assert command == "make" or os.access(CHECKOUT / command, os.X_OK)


@pytest.mark.parametrize("workflow", WORKFLOWS, ids=lambda path: path.stem)
def test_no_action_needs_node_20(workflow):
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "upload-artifact": 6}
    actions = re.findall(r"uses: actions/([\w-]+)@v(\d+)", workflow.read_text())
    assert actions and all(int(major) >= first_on_node_24[name] for name, major in actions)
