"""Every private API of pytest and xdist that we use. pyproject.toml caps both at what was tried."""

import argparse
import contextlib
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pytest


class _Word(str):
    """An argument that can be told from an equal one: `tests` may be a path, and the value of -k too."""


@dataclass(frozen=True)
class Parsed:
    options: argparse.Namespace
    operands: list[int]  # the places of the paths and test ids among the arguments
    unknown: list[int]  # and those of the options that the parser does not have


def parse(args: Sequence[str], config: pytest.Config | None = None) -> Parsed:
    """By a run's own parser, or else by one with the options of pytest and xdist alone."""
    if not config:
        from _pytest.config import get_config

        config = get_config()
        config.pluginmanager.import_plugin("xdist.plugin")
    words = [_Word(argument) for argument in args]
    options, rest = config._parser.parse_known_and_unknown_args(words)
    unknown = {id(word) for word in rest if word.startswith("-")}
    operands = {id(word) for word in (*options.file_or_dir, *rest)} - unknown
    return Parsed(
        options,
        [place for place, word in enumerate(words) if id(word) in operands],
        [place for place, word in enumerate(words) if id(word) in unknown],
    )


def print_ids_unchanged(config: pytest.Config) -> None:
    config.cwd_relative_nodeid = lambda nodeid: nodeid  # type: ignore[method-assign]


def tear_down_for(item: pytest.Item, following: pytest.Item | None) -> None:
    """End the fixtures that the last test kept for `item`, which will not run."""
    item.session._setupstate.teardown_exact(following)


def is_local(spec: Any) -> bool:
    return bool(spec.popen and not spec.via)


def local_process(node: Any) -> "subprocess.Popen[bytes] | None":
    return node.gateway._io.popen if is_local(node.gateway.spec) else None


def has_started(node: Any) -> bool:
    return hasattr(node, "workerinfo")


def ignore_sends_to_the_dead(node: Any) -> None:
    """xdist may send tests to a worker before it hears of its death. It queues them again when it does."""
    send = node.sendcommand

    def send_unless_dead(*command: str, **details: object) -> None:
        with contextlib.suppress(OSError):
            send(*command, **details)

    node.sendcommand = send_unless_dead


def send_whatever_tests_say(config: pytest.Config) -> None:
    """In a worker. execnet refuses a file name that is not UTF-8, or a property that is not a plain value."""
    [sender] = [
        plugin for plugin in config.pluginmanager.get_plugins() if type(plugin).__name__ == "WorkerInteractor"
    ]
    send = sender.sendevent

    def send_somehow(name: str, **details: object) -> None:
        try:
            send(name, **details)
        except Exception:  # the class of its error depends on how the worker was started
            send(name, **sendable(details))

    sender.sendevent = send_somehow


def sendable(value: Any) -> Any:
    """As the controller will hear it."""
    if isinstance(value, dict):
        return {sendable(key): sendable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(sendable, value))
    if value is None or type(value) in (bool, int, float, bytes):
        return value
    return str(value).encode(errors="backslashreplace").decode()


def wait_for_exits(config: pytest.Config, seconds: float) -> None:
    """xdist would kill a worker that takes 10 s to exit, and we could not tell that from a hang."""
    if manager := _distributor(config).nodemanager:
        manager.EXIT_TIMEOUT = seconds


def give_remote_workers(config: pytest.Config, args: Sequence[str]) -> None:
    """In place of the arguments that xdist would rewrite for a folder that it copied."""
    from xdist import workermanage

    patch = pytest.MonkeyPatch()
    patch.setattr(workermanage, "make_reltoroot", lambda *_: list(args))
    config.add_cleanup(patch.undo)


def has_workers(config: pytest.Config) -> bool:
    return config.pluginmanager.hasplugin("dsession")


def is_shutting_down(config: pytest.Config) -> bool:
    return bool(_distributor(config).shuttingdown)


def hear_every_collection(config: pytest.Config, hear: Callable[[Any], None]) -> None:
    """xdist's own hook is silent while a run winds up, though the worker may hold a test by then."""
    distributor = _distributor(config)
    take_collection = distributor.worker_collectionfinish

    def hear_and_take(node: Any, **details: object) -> None:
        hear(node)
        if node in distributor.sched.nodes:  # xdist breaks down at a worker that it dismissed as it started
            take_collection(node=node, **details)

    distributor.worker_collectionfinish = hear_and_take


def take_tests_from(config: pytest.Config, node: Any) -> bool:
    """From a dead worker that began none, or xdist would blame the first. Says whether it held any."""
    scheduler = _distributor(config).sched
    return node in scheduler.nodes and bool(scheduler.remove_node(node))


def count_toward_maxfail(config: pytest.Config, report: pytest.TestReport) -> None:
    _distributor(config)._handlefailures(report)


def replace_no_more_workers(config: pytest.Config) -> None:
    _distributor(config)._max_worker_restart = 0


def stop_workers(config: pytest.Config, reason: str) -> None:
    """xdist would go on replacing workers that die in the same way."""
    _distributor(config).shouldstop = reason
    replace_no_more_workers(config)


def _distributor(config: pytest.Config) -> Any:
    return config.pluginmanager.getplugin("dsession")
