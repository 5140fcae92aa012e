"""The DSL's deprecations, heard as they are raised.

Their filters, and pytest's, decide what becomes of a warning, and stay as they are. So the DSL gets a
stand-in for `warnings.warn`: there every warning passes, and the stack still shows whose line it is.
All other code gets the real one, which TorchScript and `torch.compile` know by its identity.
"""

import itertools
import sys
import warnings
from types import FrameType, FunctionType, ModuleType
from typing import Any

from cutecheck.run.listener import notebook
from cutecheck.run.listener.notebook import callers, is_theirs, package_of

DECORATORS = ("typing_extensions", "warnings", "_py_warnings")  # the homes of `@deprecated`
HEARD = ("cutlass", *DECORATORS)
CATEGORIES = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
REWRITER = "ast_preprocessor.py"  # it repeats a module's imports for each function that it rewrites
PLUMBING = ("cutlass.base_dsl", "cutlass._mlir_helpers", "cutlass.cutlass_dsl")
_usual_warn, _usual_warn_explicit = warnings.warn, warnings.warn_explicit


def attach() -> None:
    warnings.__class__ = _Warnings


def attach_to_decorator() -> None:
    """Python 3.13's `@deprecated` takes `warn` from its globals, so it gets others before the DSL uses it."""
    decorator = vars(warnings)["deprecated"]
    usual, names = decorator.__call__, vars(warnings) | {"warn": _warn}
    decorator.__call__ = FunctionType(usual.__code__, names, closure=usual.__closure__)


def _warn(message: Any, category: Any = None, stacklevel: int = 1, source: Any = None, **rest: Any) -> None:
    __tracebackhide__ = True
    raiser = sys._getframe(1)
    _hear(raiser, message, category)
    skipped = rest.get("skip_file_prefixes", ())
    own_frame = not raiser.f_code.co_filename.startswith(skipped)
    _usual_warn(message, category, max(stacklevel, 2 if skipped else 1) + own_frame, source, **rest)


def _warn_explicit(message: Any, category: Any, filename: str, lineno: int, *rest: Any, **more: Any) -> None:
    __tracebackhide__ = True
    _hear(sys._getframe(1), message, category, (filename, lineno))
    _usual_warn_explicit(message, category, filename, lineno, *rest, **more)


def _for_the_dsl(name: str, usual: Any, stand_in: Any) -> Any:
    def get(module: ModuleType) -> Any:
        held = vars(module)[name]  # a test may have put a mock there
        return stand_in if held is usual and package_of(sys._getframe(1)) in HEARD else held

    return property(get, lambda module, value: vars(module).update({name: value}))


class _Warnings(ModuleType):
    warn = _for_the_dsl("warn", _usual_warn, _warn)
    warn_explicit = _for_the_dsl("warn_explicit", _usual_warn_explicit, _warn_explicit)

    def __reduce__(self) -> tuple[Any, ...]:  # cloudpickle knows a module by its exact type
        return __import__, ("warnings",)


def _hear(raiser: FrameType, message: Any, category: Any, blamed: tuple[str, int] | None = None) -> None:
    if "cutlass" not in sys.modules:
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
