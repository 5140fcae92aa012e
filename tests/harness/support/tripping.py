"""Run ledger scripts under the tripwires, each in a fork, and print what each one tripped.

A line of JSON is [script, "control" or "subject", an entry or a trouble], or [script, "exit", its status].
"""

import ast
import contextlib
import gc
import itertools
import json
import os
import runpy
import sys
import traceback

from cutecheck.base.paths import LEDGER
from cutecheck.run.listener import notebook, tripwires
from cutecheck.run.listener.tripwires import reading, watching


def is_in_control(script, frame):
    """A script tries its control in its first statement that names one, or in the first half of that."""
    tree = ast.parse(script.read_text())
    main = next((node for node in tree.body if getattr(node, "name", "") == "main"), tree)
    body = [inner for node in main.body for inner in (node.body if isinstance(node, ast.Try) else [node])]
    statements = (node for node in body if isinstance(node, ast.If | ast.Assign))
    control = next(node for node in statements if "control" in ast.unparse(node))
    control = control.value.elts[0] if isinstance(getattr(control, "value", None), ast.Tuple) else control
    line, _, column, _ = next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return (line, column) < (control.end_lineno, control.end_col_offset)


def must_build_nothing(end):
    def checked(watch, call, result):
        before = operations_so_far()
        end(watch, call, result)
        if operations_so_far() != before:
            notebook.write("trouble", text=f"a tripwire on {watch.usual.__name__} built an operation")

    checked.__code__ = checked.__code__.replace(co_filename="<ours>")  # or it would be the user's line
    return checked


def operations_so_far():
    with contextlib.suppress(ValueError):  # nothing is being traced
        return len(reading.current_block().operations)


def say(out, *words):
    os.write(out, f"{json.dumps(words)}\n".encode())


def run(script, out):
    def write(topic, **facts):
        frames = [frame for frame in notebook.callers() if frame.f_code.co_filename == str(script)]
        frame = next(frame for frame in frames if frame.f_code.co_name in ("main", "<module>"))
        part = "control" if is_in_control(script, frame) else "subject"
        say(out, script.stem, part, facts.get("entry") or facts["text"])

    notebook.write, sys.argv = write, [str(script)]
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as ending:
        say(out, script.stem, "exit", ending.code)
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(0)


if __name__ == "__main__":
    import cutlass  # noqa: F401

    out = os.dup(1)
    os.dup2(2, 1)
    notebook.write = lambda topic, **facts: say(out, "", "attach", facts["text"])
    watching._Watch.end = must_build_nothing(watching._Watch.end)
    tripwires.attach()
    gc.freeze()
    for name in sys.argv[1:]:
        if not (child := os.fork()):
            run(LEDGER / f"{name}.py", out)  # an absolute name is a script elsewhere
        os.waitpid(child, 0)
