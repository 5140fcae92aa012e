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
    def warn_explicit(message: Any, category: Any, filename: str, *rest: Any, **named: Any) -> None:
        __tracebackhide__ = True
        if not str(named.get("module")).startswith("cutlass."):  # or the DSL blames itself
            _hear(sys._getframe(1), message, category)
        usual_explicit(message, category, filename, *rest, **named)

    warnings.warn, warnings.warn_explicit = warn, warn_explicit


def _hear(raiser: FrameType, message: Any, category: Any) -> None:
    if package_of(raiser) not in ("cutlass", *DECORATORS):
        return
    with notebook.harmless("a deprecation was not recorded"):
        kind = type(message) if isinstance(message, Warning) else category or UserWarning
        is_deprecation = issubclass(kind, DeprecationWarning | PendingDeprecationWarning | FutureWarning)
        if (is_deprecation or "deprecated" in str(message).lower()) and _is_their_use(raiser):
            notebook.warn("deprecation", " ".join(str(message).split()))


def _is_their_use(raiser: FrameType) -> bool:
    """What the DSL uses of its own, they can't mend."""
    inner = itertools.takewhile(lambda frame: not is_theirs(frame), callers())
    between = [frame for frame in inner if package_of(frame) == "cutlass" and frame is not raiser]
    if package_of(raiser) == "cutlass":
        return all(frame.f_code.co_name != "<module>" for frame in between)
    deprecated = raiser.f_locals.get("arg")
    is_the_dsls = str(getattr(deprecated, "__module__", "")).startswith("cutlass.")
    return is_the_dsls and all(frame.f_globals["__name__"].startswith(PLUMBING) for frame in between)
