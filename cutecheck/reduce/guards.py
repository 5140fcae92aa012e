"""What goes before the launcher in a try. It runs in any release's Python, so it imports nothing of ours."""

import atexit
import importlib.machinery
import os
import re
import sys
import threading
import types
from collections.abc import Sequence
from typing import Any

# Each audit event, with the number of its arguments that are paths.
CHANGES = {"open": 1, "os.remove": 1, "os.rmdir": 1, "os.truncate": 1, "shutil.rmtree": 1, "os.rename": 2}
COMMANDS = {"subprocess.Popen": 1, "os.exec": 1, "os.system": 0}  # with the place of its words
WRITING = os.O_WRONLY | os.O_RDWR
OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul"


def fence(scratch: Sequence[str], record: str, is_the_original: bool) -> None:
    """With a part cut out, a script may remove a folder for a file in it.

    So a try ends before it changes a file outside the scratch folders, or runs a command, unless the original
    did the same.
    """
    inside = re.compile(rf"(?:{'|'.join(map(re.escape, scratch))})/[^\s'\"]*")
    with open(record, "a+") as file:  # noqa: PTH123
        file.seek(0)
        allowed = set(file.read().splitlines())
    log = os.open(record, os.O_WRONLY | os.O_APPEND)

    def deeds(event: str, details: tuple[Any, ...]) -> list[str]:
        if event in COMMANDS:
            return [ascii(inside.sub("*", str(details[COMMANDS[event]])))]
        if event not in CHANGES or (event == "open" and not details[2] & WRITING):
            return [f"signal {details[0]}"] if event.startswith("os.kill") and details[0] <= 1 else []
        paths = [
            os.path.realpath(os.fsdecode(x)) for x in details[: CHANGES[event]] if not isinstance(x, int)
        ]
        outside = [x for x in paths if not inside.match(x) and not x.startswith("/dev/")]
        return [f"{event} {path!a}" for path in outside if "/__pycache__/" not in path]

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event in watched:
            for deed in set(deeds(event, details)) - allowed:
                if not is_the_original:
                    os._exit(125)
                os.write(log, f"{deed}\n".encode())

    watched = {*CHANGES, *COMMANDS, "os.kill", "os.killpg"}
    sys.addaudithook(audit)


def run(launcher: str, hurries: bool) -> None:
    """Taking the interpreter apart costs more than most tries do, so one that hurries leaves that out."""
    try:
        exec(launcher, {"__name__": "__main__"})
        status: object = 0
    except SystemExit as error:
        status = error.code or 0
    if hurries and isinstance(status, int) and threading.active_count() == 1:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)  # type: ignore[arg-type]


class Agreeable(types.ModuleType):
    """Any part of a DSL that runs nothing, and whose every value is the one that was expected."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return self

    def __call__(self, *_: object, **__: object) -> Any:
        return self

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()

    def __format__(self, spec: str) -> str:
        return "?"

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        is_ours = name.partition(".")[0] == "cutlass"
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> "Agreeable":
        return Agreeable(spec.name)


def replace_the_dsl() -> None:
    """A symptom that shows with this one is not the DSL's doing."""
    answers: dict[str, object] = {"eq": True, "le": True, "lt": True, "ne": False, "ge": False, "gt": False}
    answers |= {"index": 1, "float": 1.0, "len": 1, "hash": 1, "repr": "?", "iter": iter(()), "exit": False}
    for name, answer in answers.items():
        setattr(Agreeable, f"__{name}__", lambda *_, answer=answer: answer)
    reflected = [f"r{name}" for name in OPERATORS.split()]
    for name in (*OPERATORS.split(), *reflected, "neg", "abs", "getitem", "setitem", "enter"):
        setattr(Agreeable, f"__{name}__", Agreeable.__call__)
    for name in [name for name in sys.modules if name.partition(".")[0] == "cutlass"]:
        del sys.modules[name]
    sys.meta_path.insert(0, Agreeable("cutlass"))
