"""A process that imports slow packages once, and then forks for each script. `host/warm.py` starts it.

It runs in any environment's Python, so it imports nothing of ours.
"""

import contextlib
import ctypes
import gc
import importlib
import json
import os
import signal
import socket
import sys
import threading
import time
import types
from typing import Any

PR_SET_CHILD_SUBREAPER = 36
CUDA_ERROR_NOT_INITIALIZED = 3
LONGEST_MESSAGE = 2**20
POLL_SECONDS = 0.004
HAS_ENDED = os.WEXITED | os.WNOHANG | os.WNOWAIT


def why_it_cannot_fork(packages: list[str]) -> str:
    """Import them. Nothing if a fork is then as good as a new interpreter."""
    before = dict(os.environ)
    gc.disable()  # or much of the time goes to walking through the DSL as it is imported
    try:
        for package in packages:
            importlib.import_module(package)
    except Exception as error:
        return f"{package} can't be imported: {error}"
    finally:
        gc.freeze()
        gc.enable()
    if has_started_cuda():
        return "the imports start CUDA"
    if threading.active_count() > 1:
        return "the imports start a thread"
    return "the imports change the environment" if dict(os.environ) != before else ""


def has_started_cuda() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != CUDA_ERROR_NOT_INITIALIZED)


def serve(line: socket.socket) -> dict[str, Any]:
    """It returns only in a fork, with that fork's request."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # whatever a script leaves behind becomes our child
    while True:
        message, outputs, _, _ = socket.recv_fds(line, LONGEST_MESSAGE, 2)
        if not message:
            os._exit(0)
        request = json.loads(message)
        child = os.fork()
        for number, output in enumerate(outputs, 1):
            if not child:
                os.dup2(output, number)
            os.close(output)
        if not child:
            line.close()
            return request
        line.send(json.dumps(outlast(child, request["timeout"])).encode())


def outlast(child: int, seconds: float | None) -> tuple[int, bool]:
    """Its exit status, and whether it timed out. Nothing that it started is left."""
    deadline = time.monotonic() + (seconds if seconds is not None else float("inf"))
    while not (ended := os.waitid(os.P_PID, child, HAS_ENDED)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG) == (0, 0):
                for orphan in children():
                    os.kill(orphan, signal.SIGKILL)
                time.sleep(POLL_SECONDS)
    return status, not ended


def children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123
            if int(file.read().rpartition(b") ")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


def become(request: dict[str, Any]) -> None:
    """Go on as `python ARGV` would, or as `python -c CODE` where there is code."""
    os.setpgid(0, 0)
    os.chdir(request["cwd"])
    tokens = {name: "1" for name in os.environ if name.startswith("CUTECHECK_TETHER_")}
    os.environ.clear()
    os.environ.update(request["environment"], **tokens)
    sys.argv = request["argv"]
    sys.path.insert(0, request["first_on_path"])
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__dict__.update(__builtins__=sys.modules["builtins"], __annotations__={})
    source, file = request["code"], "<string>"
    if not source:
        file = main.__file__ = os.path.abspath(sys.argv[0])  # noqa: PTH100
        with open(file, "rb") as script:  # noqa: PTH123
            source = script.read()
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(main))
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # the script's own
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


if __name__ == "__main__":
    with socket.socket(fileno=int(sys.argv[1])) as caller:
        obstacle = why_it_cannot_fork(sys.argv[2:])
        sys.stdout.flush()
        sys.stderr.flush()
        caller.send(json.dumps([obstacle, sorted({name.partition(".")[0] for name in sys.modules})]).encode())
        own = serve(caller)
    become(own)
