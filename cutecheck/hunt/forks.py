"""Judge cases in a fork, so that a crash costs milliseconds, and is laid to the case that caused it.

The process that forks has imported the DSL, and never uses it or starts CUDA.
"""

import contextlib
import faulthandler
import gc
import os
import pickle
import resource
import signal
import tempfile
import traceback
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import IO, Any

from cutecheck.host.isolate import describe_status, end_with_parent
from cutecheck.hunt.findings import CRASH, HANG, RIGHT, Outcome
from cutecheck.hunt.method import Method, outcome_of_error

CASES_A_FORK = 500  # an MLIR context never frees anything

Batches = Generator[list[Outcome], None, None]


def judged(method: Method, keys: Sequence[Any], case_of: Callable[[Any], Any] = lambda case: case) -> Batches:
    """An outcome for each key, a batch at a time. The fork makes the cases, and ends when this is closed."""
    while keys:
        some = keys[: max(1, CASES_A_FORK // method.batch) * method.batch]
        with contextlib.closing(_in_one_fork(method, some, case_of)) as answers:
            for answer in answers:
                batch, keys = keys[: method.batch], keys[method.batch :]
                yield answer if isinstance(answer, list) else _blamed(method, batch, case_of, answer)


def _blamed(
    method: Method, batch: Sequence[Any], case_of: Callable[[Any], Any], trouble: Outcome
) -> list[Outcome]:
    """Which of a batch's cases broke it."""
    if len(batch) == 1:
        return [trouble]
    halves = judged(replace(method, batch=(len(batch) + 1) // 2), batch, case_of)
    outcomes = [outcome for half in halves for outcome in half]
    if all(outcome.kind == RIGHT for outcome in outcomes):
        outcomes[0] = replace(trouble, symptom=f"only together with the cases after it: {trouble.symptom}")
    return outcomes


def _in_one_fork(
    method: Method, keys: Sequence[Any], case_of: Callable[[Any], Any]
) -> Generator[list[Outcome] | Outcome, None, None]:
    """For each batch its outcomes, or the one that broke it. They end at a crash, which spoils a fork."""
    reader, writer = os.pipe()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        child = os.fork()
        if not child:
            try:
                _prepare_fork(log, scratch)
                _judge_all(method, keys, case_of, os.fdopen(writer, "wb"))
            finally:
                os._exit(0)
        os.close(writer)
        message = None
        try:
            with os.fdopen(reader, "rb") as pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
                while not isinstance(message := pickle.load(pipe), str):
                    yield message
        finally:
            os.kill(child, signal.SIGKILL)  # one that has died keeps its own status
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if not isinstance(message, str):
            log.seek(0)
            yield _death(status, log.read().decode(errors="replace"), method)
        elif message:
            raise RuntimeError(message)


def _prepare_fork(log: IO[bytes], scratch: str) -> None:
    end_with_parent()
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    tempfile.tempdir = scratch  # a fork that dies can't tidy up
    gc.freeze()  # a collection would visit, and so copy, every page of the parent
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # which ends even native code


def _judge_all(method: Method, keys: Sequence[Any], case_of: Callable[[Any], Any], pipe: IO[bytes]) -> None:
    """The last message is the traceback of a fault of our own, or empty."""

    def send(message: Any) -> None:
        pipe.write(pickle.dumps(message))
        pipe.flush()

    try:
        for start in range(0, len(keys), method.batch):
            answer = _judge_batch(method, list(map(case_of, keys[start : start + method.batch])))
            send(answer)
            if any(outcome.kind == CRASH for outcome in (answer if isinstance(answer, list) else [answer])):
                break
        send("")
    except Exception:
        send(traceback.format_exc())


def _judge_batch(method: Method, cases: list[Any]) -> list[Outcome] | Outcome:
    os.ftruncate(2, 0)
    os.lseek(2, 0, os.SEEK_SET)
    signal.alarm(method.seconds_to_hang)
    try:
        outcomes = list(method.judge(cases))
    except Exception as error:
        return outcome_of_error(error)
    finally:
        signal.alarm(0)
    if len(outcomes) != len(cases):
        raise ValueError(f"{len(cases)} cases got {len(outcomes)} outcomes")
    return outcomes


def _death(status: int, output: str, method: Method) -> Outcome:
    if status == -signal.SIGALRM:
        return Outcome(HANG, f"no answer in {method.seconds_to_hang} s")
    if status == -signal.SIGPROF:  # a program's own limit of CPU time
        return Outcome(HANG, "a loop never ends")
    last_words = " ".join(output.split())[-400:]
    return Outcome(CRASH, describe_status(status) + (f": {last_words}" if last_words else ""))
