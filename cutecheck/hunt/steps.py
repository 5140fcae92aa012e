"""Run the functions of `work` in other processes, by name, since this one does not import the DSL."""

import contextlib
import multiprocessing
import os
import pkgutil
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.host.isolate import call_isolated, describe_status, tethered

PATIENCE = 300  # seconds; a step ends itself long before


def step_alone(name: str, *arguments: Any) -> Any:
    """In a process of its own, which it may spoil."""
    ending = call_isolated(_attempt, name, arguments, timeout=PATIENCE)
    cause = ending.fault or describe_status(ending.status)
    return _value(ending.value or (None, f"the hunt's step `{name}` gave no answer: {cause}"))


@contextlib.contextmanager
def searcher() -> Iterator[Callable[..., Any]]:
    """`search`, in one process that lasts: its imports take as long as hundreds of cases.

    An earlier `step_alone` has started the fork server, with the DSL imported.
    """
    context = multiprocessing.get_context("forkserver")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,))
    process.start()
    theirs.close()

    def search(*arguments: Any) -> Any:
        with contextlib.suppress(EOFError, OSError):
            ours.send(arguments)
            if ours.poll(PATIENCE):
                return _value(ours.recv())
        raise UnableError("a process of the hunt was killed, or stopped answering")

    try:
        with ours, tethered(process.pid or 0):
            yield search
    finally:
        process.kill()
        process.join()


def end_every_step() -> None:
    for process in multiprocessing.active_children():
        process.kill()


def _serve(connection: Connection) -> None:
    os.setpgid(0, 0)  # the hunt itself answers Ctrl-C
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.send(_attempt("search", connection.recv()))


def _attempt(name: str, arguments: tuple[Any, ...]) -> tuple[Any, str]:
    try:
        return pkgutil.resolve_name(f"cutecheck.hunt.work:{name}")(*arguments), ""
    except UnableError as error:
        return None, str(error)
    except Exception as error:
        last_line = f"{type(error).__name__}: {error}".strip().splitlines()[-1]
        return None, f"the hunt's step `{name}` failed: {last_line}"


def _value(answer: tuple[Any, str]) -> Any:
    value, obstacle = answer
    if obstacle:
        raise UnableError(obstacle)
    return value
