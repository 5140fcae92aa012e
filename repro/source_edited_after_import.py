# /// cutecheck
# title = "a jitted function fails if its file gains lines between the import and the first call"
# upstream = "https://github.com/NVIDIA/cutlass/issues/3395"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "an unrelated error: a ValueError about a code object's free variables"
# workaround = "leave the file alone until the first call, or start the process again"
# diagnostic = "requires a code object with * free vars"
# ///
"""The DSL looks for the function's text at its old line, and finds another function there.

Right is the function as it was imported, or an error that names the edit. The control's file is left
alone.
"""

import ctypes
import re
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

try:
    import cutlass.cute as cute
    from cutlass import Constexpr, Int32, Int64
    from cutlass.cute.runtime import make_ptr
except Exception as error:
    print(f"CANNOT TELL: the DSL can't be imported: {error!r}")
    sys.exit(125)

N, RIGHT, SYMPTOM = 1, "11", "requires a code object with 0 free vars"


SOURCE = """\
import cutlass.cute as cute
@cute.jit
def add_ten(n):
    if n > 0:
        n += 10
    return n
"""
FOLDER = tempfile.TemporaryDirectory()


def imported(edit: str) -> Any:
    path = Path(FOLDER.name, f"module_{len(edit)}.py")
    path.write_text(SOURCE)
    names = runpy.run_path(str(path))
    path.write_text(edit + SOURCE)
    return names["add_ten"]


@cute.jit
def control(n: Int32) -> Any:
    return imported(edit="")(n)


@cute.jit
def subject(n: Int32) -> Any:
    return imported(edit="def other(): ...\n" * 3)(n)


@cute.jit
def store(function: Constexpr, pointer: cute.Pointer, n: Int32) -> None:
    cute.make_tensor(pointer, cute.make_layout(1))[0] = Int64(function(n))


def on_host(function: Any) -> str:
    """What it returns for N, or raises."""
    result = ctypes.c_int64()
    pointer = make_ptr(Int64, ctypes.addressof(result))
    try:
        cute.compile(store, function, pointer, N)(pointer, N)
    except Exception as error:
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}").split())
    return str(result.value)


def main() -> int:
    if (got := on_host(control)) != RIGHT:
        print(f"CANNOT TELL: the control gives {got:.300}")
        return 125
    if re.search(r"(?i)(source|file) .{0,80}(changed|modified|edited)", got := on_host(subject)):
        print(f"RIGHT: it is refused with {got:.300}")
        return 0
    if (got := on_host(subject)) == RIGHT:
        print(f"RIGHT: subject({N}) gives {got}")
        return 0
    shows = re.search(SYMPTOM, got)
    print(f"{'BUG' if shows else 'OTHER SYMPTOM'}: subject({N}) gives {got:.300}; right is {RIGHT}")
    return 1 if shows else 125


if __name__ == "__main__":
    sys.exit(main())
