"""In the controller: which workers to start, and what each is given."""

import os
import shlex
from collections.abc import Sequence
from typing import Any

import pytest

from cutecheck.host.capacity import worker_count
from cutecheck.host.gpu import machine
from cutecheck.run import internals
from cutecheck.run.sanitizer import attach
from cutecheck.run.supervisor.facts import selection_of
from cutecheck.run.supervisor.settings import has_xdist, scratch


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
        for index, spec in enumerate(local):
            if len(local) > 1 and count > 1:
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


def _default_count(config: pytest.Config) -> int:
    """Another project's test may need a whole card. A few of ours, named one by one, need few workers."""
    if selection_of(config).project:
        return max(1, len(machine().cards))
    named = all(argument.endswith("]") for argument in config.args)
    return min(worker_count(), len(config.args)) if named else worker_count()
