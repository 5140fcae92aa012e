"""In the controller: which workers to start, and what each is given."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from cutecheck.base.paths import PACKAGE
from cutecheck.host.capacity import worker_count
from cutecheck.host.gpu import machine
from cutecheck.run import internals
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.facts import selection_of
from cutecheck.run.supervisor.settings import has_xdist, scratch

ASKS_WHICH_WORKER = re.compile(rb"PYTEST_XDIST_WORKER\b|workerinput|worker_id")
CHOOSES_A_CARD = re.compile(rb"CUDA_VISIBLE_DEVICES|set_device|set_default_device|cudaSetDevice")


def choose_workers(config: pytest.Config) -> None:
    """The defaults of `cutecheck run`, for what neither the arguments nor the project's settings say."""
    option = config.option
    if has_xdist(config):
        if option.numprocesses is None and not option.tx and not option.usepdb:
            option.numprocesses = _default_count(config)
        # One worker keeps any group together, and `load` is the mode that takes a crash best.
        if option.numprocesses == 1 or (option.tx and option.dist == "no"):
            option.dist = "load"
    if option.cutecheck_sanitize and not (config.getoption("numprocesses", 0) or config.getoption("tx", [])):
        raise pytest.UsageError("--sanitize attaches to workers, and this run has none")


class Workers:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    def pytest_xdist_setupnodes(self, specs: Sequence[Any]) -> None:
        local = [spec for spec in specs if internals.is_local(spec)]
        tool = self.config.option.cutecheck_sanitize
        if tool and len(local) < len(specs):
            raise pytest.UsageError("--sanitize can't reach workers on other machines")
        if any(spec.chdir for spec in specs):
            self._keep_paths()
        count, visible = len(machine().cards), os.environ.get("CUDA_VISIBLE_DEVICES")
        devices = (visible.split(",") if visible else list(map(str, range(count))))[:count]
        deals = len(local) > 1 and count > 1 and not _deals_its_own_cards(self.config)
        for index, spec in enumerate(local):
            if deals:
                spec.env.setdefault("CUDA_VISIBLE_DEVICES", devices[index % count].strip())
            if tool:
                spec.python = shlex.join(attach.python_under(tool, scratch(self.config), spec.python))

    def pytest_configure_node(self, node: Any) -> None:
        local = internals.is_local(node.gateway.spec)
        node.workerinput["cutecheck_scratch"] = str(scratch(self.config)) if local else ""
        node.workerinput["cutecheck_owner"] = os.getpid() if local else 0
        internals.ignore_sends_to_the_dead(node)

    def _keep_paths(self) -> None:
        """Without --rsyncdir, xdist refuses any path for another machine. We expect the same paths there."""
        config = self.config
        if config.option.rsyncdir or config.getini("rsyncdirs"):
            return
        args = list(map(str, config.invocation_params.args))
        for place in internals.parse(args, config).operands:
            args[place] = str(config.invocation_params.dir / args[place])
        internals.give_remote_workers(config, [f"--rootdir={config.rootpath}", *args])


def _deals_its_own_cards(config: pytest.Config) -> bool:
    """Such a conftest must see every card. Its source tells, since a worker gets its card before it runs."""
    if not selection_of(config).project:
        return False
    loaded = (getattr(plugin, "__file__", None) for plugin in config.pluginmanager.get_plugins())
    files = {Path(file) for file in loaded if file and not Path(file).resolve().is_relative_to(PACKAGE)}
    for argument in config.args:  # pytest has not yet loaded those further down
        files.update(file for depth in ("*", "*/*") for file in Path(argument).glob(f"{depth}/conftest.py"))
    sources = (file.read_bytes() for file in files if file.is_file())
    return any(ASKS_WHICH_WORKER.search(source) and CHOOSES_A_CARD.search(source) for source in sources)


def _default_count(config: pytest.Config) -> int:
    """Another project's test may need a whole card. A few of ours, named one by one, need few workers."""
    if selection_of(config).project:
        return max(1, len(machine().cards))
    named = all(argument.endswith("]") for argument in config.args)
    return min(worker_count(), len(config.args)) if named else worker_count()
