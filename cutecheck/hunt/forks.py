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
from collections.abc import Iterable, Iterator
from typing import IO, Any

from cutecheck.host.isolate import describe_status
from cutecheck.hunt.findings import CRASH, HANG, Outcome
from cutecheck.hunt.subjects import Subject
from cutecheck.standalone.layouts import tracing_for


def judge_in_fork(subject: Subject, cases: Iterable[Any]) -> Iterator[Outcome]:
    """An outcome for each case in turn. They end at the first crash or hang, which may spoil the process."""
    reader, writer = os.pipe()
    with tempfile.TemporaryFile() as log:
        child = os.fork()
        if not child:
            try:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
                _judge_all(subject, cases, os.fdopen(writer, "wb", buffering=0))
            finally:
                os._exit(0)
        os.close(writer)
        finished = False
        with os.fdopen(reader, "rb") as pipe, contextlib.suppress(EOFError):
            while isinstance(message := pickle.load(pipe), Outcome):
                yield message
            finished = True
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if finished and message:
            raise RuntimeError(message)
        if not finished:
            log.seek(0)
            yield _death(status, log.read().decode(errors="replace"), subject)


def _judge_all(subject: Subject, cases: Iterable[Any], pipe: IO[bytes]) -> None:
    """The last message is the traceback of a fault of our own, or empty."""
    gc.freeze()  # a collection would visit, and so copy, every page of the parent
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # which ends even native code
    try:
        with tracing_for("sm_90a") if subject.traced else contextlib.nullcontext():
            for case in cases:
                os.ftruncate(2, 0)
                os.lseek(2, 0, os.SEEK_SET)
                signal.alarm(subject.seconds_to_hang)
                outcome = subject.judge(case)
                signal.alarm(0)
                pipe.write(pickle.dumps(outcome))
                if outcome.kind == CRASH:
                    break
            pipe.write(pickle.dumps(""))
            os._exit(0)
    except Exception:
        pipe.write(pickle.dumps(traceback.format_exc()))


def _death(status: int, output: str, subject: Subject) -> Outcome:
    if status == -signal.SIGALRM:
        return Outcome(HANG, f"no answer in {subject.seconds_to_hang} s")
    last_words = " ".join(output.split())[-400:]
    return Outcome(CRASH, describe_status(status) + (f": {last_words}" if last_words else ""))
