"""`python -c THIS SCRIPT RECEIPT ARGUMENTS` runs a script as Python would, and notes how it ended.

An exit status of 1 may be the script's verdict, an uncaught error or the compiler's last act, and the DSL
prints an error in another way on each release. This runs in any release's Python, so it imports nothing of
ours.
"""

import faulthandler
import json
import os
import resource
import sys
import traceback
import types
from pathlib import Path


def launch(script: str, receipt: str, *arguments: str) -> None:
    os.dup2(1, 2)
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.argv = [script, *arguments]
    if not sys.flags.safe_path:
        sys.path[0] = str(Path(script).resolve().parent)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__dict__.update(__file__=script, __builtins__=sys.modules["builtins"])
    launcher = os.getpid()

    def note(**facts: object) -> None:
        if os.getpid() == launcher:
            Path(receipt).write_text(json.dumps(facts))

    try:
        exec(compile(Path(script).read_bytes(), script, "exec", dont_inherit=True), vars(main))
    except SystemExit:
        note(has_exited=True)
        raise
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next  # the script's own
        stack = [(frame.filename, frame.name, frame.line) for frame in traceback.extract_tb(frames)]
        note(exception=type(error).__name__, message=str(error), frames=stack)
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


if __name__ == "__main__":
    launch(*sys.argv[1:])
