"""Python imports this as it starts, where `with_listener` has put its folder first on PYTHONPATH."""

import contextlib
import sys

sys.path[:] = [folder for folder in sys.path if folder != __file__.rpartition("/")[0]]

with contextlib.suppress(ImportError, SyntaxError):  # their tests may start a Python that has no cutecheck
    from cutecheck.run.listener import listen

    listen()

# Give way to the one that this hides. Python expects an ImportError where there is none.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
