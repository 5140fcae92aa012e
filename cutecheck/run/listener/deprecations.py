"""The DSL's deprecations, heard as they are raised.

Their filters, and pytest's, decide what becomes of a warning, and stay as they are. So `warnings.warn` is
wrapped: there every warning passes, and the stack still shows whose line it is.
"""

import functools
import itertools
import sys
import warnings
from types import FrameType
from typing import Any

from cutecheck.run.listener import notebook
from cutecheck.run.listener.notebook import callers, is_theirs, package_of

DECORATORS = ("typing_extensions", "warnings", "_py_warnings")  # the homes of `@deprecated`
CATEGORIES = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
REWRITER = "ast_preprocessor.py"  # it repeats a module's imports for each function that it rewrites
PLUMBING = ("cutlass.base_dsl", "cutlass._mlir_helpers", "cutlass.cutlass_dsl")


def attach() -> None:
    usual, usual_explicit = warnings.warn, warnings.warn_explicit

    @functools.wraps(usual)
    def warn(
        message: Any, category: Any = None, stacklevel: int = 1, source: Any = None, **rest: Any
    ) -> None:
        __tracebackhide__ = True
        raiser = sys._getframe(1)
        _hear(raiser, message, category)
        skipped = rest.get("skip_file_prefixes", ())
        own_frame = not raiser.f_code.co_filename.startswith(skipped)
        usual(message, category, max(stacklevel, 2 if skipped else 1) + own_frame, source, **rest)

    @functools.wraps(usual_explicit)
    def warn_explicit(
        message: Any, category: Any, filename: str, lineno: int, *rest: Any, **more: Any
    ) -> None:
        __tracebackhide__ = True
        _hear(sys._getframe(1), message, category, (filename, lineno))
        usual_explicit(message, category, filename, lineno, *rest, **more)

    warnings.warn, warnings.warn_explicit = warn, warn_explicit


def _hear(raiser: FrameType, message: Any, category: Any, blamed: tuple[str, int] | None = None) -> None:
    if package_of(raiser) not in ("cutlass", *DECORATORS):
        return
    with notebook.harmless("a deprecation was not recorded"):
        kind = type(message) if isinstance(message, Warning) else category or UserWarning
        text = " ".join(str(message).split())
        if not (issubclass(kind, CATEGORIES) or "deprecated" in text.lower()):
            return
        if blamed and not notebook.is_the_dsls(blamed[0]):
            notebook.warn_at(*blamed, "deprecation", text)
        elif not blamed and _is_their_use(raiser):
            notebook.warn("deprecation", text)


def _is_their_use(raiser: FrameType) -> bool:
    """What the DSL uses of its own, they can't mend."""
    inner = itertools.takewhile(lambda frame: not is_theirs(frame), callers())
    between = [frame for frame in inner if package_of(frame) == "cutlass" and frame is not raiser]
    if package_of(raiser) == "cutlass":
        codes = (frame.f_code for frame in between)
        return not any(code.co_name == "<module>" or code.co_filename.endswith(REWRITER) for code in codes)
    deprecated = raiser.f_locals.get("arg")
    is_the_dsls = str(getattr(deprecated, "__module__", "")).startswith("cutlass.")
    return is_the_dsls and all(frame.f_globals["__name__"].startswith(PLUMBING) for frame in between)
