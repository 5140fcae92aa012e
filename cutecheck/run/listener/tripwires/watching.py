"""How a tripwire is declared, and how it gets to see the calls of a function of the DSL."""

import functools
import inspect
import itertools
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cutecheck.host.imports import after_import
from cutecheck.ledger.entries import Entry
from cutecheck.run.listener import notebook

# A call that passes through these is the DSL's own, and the user can't write it in another way.
LIBRARY = ("cutlass.cute", "cutlass.utils", "cutlass.pipeline", "cutlass.memory", "cutlass.torch")
ANY_HELPER, TENSORS = ("cutlass",), ("cutlass.cute.tensor",)
TYPING = "cutlass.base_dsl.typing"
ARITH = f"{TYPING}:arith_helper"  # its module has moved between releases


@dataclass
class Call:
    args: tuple[Any, ...]  # in the order of the parameters, however they were given
    named: dict[str, Any]
    result: Any = None
    # What the tripwires of this call share, and what a `before` keeps for after it.
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tripwire:
    entry: str
    targets: tuple[str, ...]  # as "module:name". One that ends in ? is not in every release
    trips: Callable[[Call], Any]  # after the call. It may give the line to blame, if that is not the caller's
    harm: str = ""  # on what it depends
    through: tuple[str, ...] = ()  # the parts of LIBRARY that may stand between the user and the target
    before: Callable[[Call], None] | None = None


class Wires(list[Tripwire]):
    def on(self, entry: str, *targets: str, **options: Any) -> Callable[[Any], Any]:
        def declare(trips: Callable[[Call], Any]) -> Callable[[Call], Any]:
            self.append(Tripwire(entry, targets, trips, **options))
            return trips

        return declare


@dataclass
class _Watch:
    usual: Callable[..., Any]
    wires: list[tuple[Tripwire, Entry]] = field(default_factory=list)

    def __post_init__(self) -> None:
        parameters = inspect.signature(self.usual).parameters.values()
        self.names = [one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]
        self.defaults = {one.name: one.default for one in parameters if one.default is not one.empty}

    def begin(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
        named = self.defaults | dict(zip(self.names, args, strict=False)) | keywords
        call = Call((*map(named.get, self.names), *args[len(self.names) :]), named)
        for wire, _ in self.wires:
            if wire.before:
                with notebook.harmless(f"the tripwire of {wire.entry} failed"):
                    wire.before(call)
        return call

    def end(self, call: Call, result: Any) -> None:
        call.result = result
        for wire, entry in self.wires:
            try:  # this runs for every operation, and `harmless` would double its cost
                if tripped := wire.trips(call):
                    _warn(wire, entry, tripped)
            except Exception:
                with notebook.harmless(f"the tripwire of {wire.entry} failed"):
                    raise


_watches: dict[Any, _Watch] = {}  # by the function that stands in


def lay(wire: Tripwire, entry: Entry) -> None:
    for target in wire.targets:
        module, _, name = target.partition(":")
        after_import(module, functools.partial(_lay_in, name=name, wire=wire, entry=entry))


def _lay_in(module: Any, name: str, wire: Tripwire, entry: Entry) -> None:
    with notebook.harmless(f"the tripwire of {wire.entry} does not fit this release"):
        path, _, last = name.removesuffix("?").rpartition(".")
        owner = operator.attrgetter(path)(module) if path else module
        if hasattr(owner, last) or not name.endswith("?"):
            wires = _watch_of(owner, last).wires
            wires += [] if (wire, entry) in wires else [(wire, entry)]


def _watch_of(owner: Any, name: str) -> _Watch:
    """An operation is watched from inside `dsl_user_op`, which then still takes its caller's line."""
    function = getattr(owner, name)
    if cell := _cell_of_operation(function):
        if cell.cell_contents not in _watches:
            cell.cell_contents = _stand_in(cell.cell_contents)
        return _watches[cell.cell_contents]
    if function not in _watches:
        stand_in = _stand_in(function)
        is_static = isinstance(inspect.getattr_static(owner, name), staticmethod)
        setattr(owner, name, staticmethod(stand_in) if is_static else stand_in)
        for known_as, module in list(sys.modules.items()):
            if known_as.partition(".")[0] == "cutlass" and vars(module).get(name) is function:
                setattr(module, name, stand_in)
    return _watches[getattr(owner, name)]


def _cell_of_operation(function: Any) -> Any:
    function = function.func if isinstance(function, functools.partial) else function
    while function:
        if inspect.isfunction(function) and "opFunc" in function.__code__.co_freevars:
            return (function.__closure__ or ())[function.__code__.co_freevars.index("opFunc")]
        function = getattr(function, "__wrapped__", None)
    return None


def _stand_in(usual: Callable[..., Any]) -> Callable[..., Any]:
    watch = _Watch(usual)

    @functools.wraps(usual)
    def watched(*args: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        call = watch.begin(args, keywords)
        result = usual(*args, **keywords)
        watch.end(call, result)
        return result

    # For its line numbers and its errors, the DSL takes the first frame outside its folder for the user's.
    inside = f"{sys.modules['cutlass'].__path__[0]}/<cutecheck's tripwire>"
    watched.__code__ = watched.__code__.replace(co_filename=inside)  # type: ignore[attr-defined]
    _watches[watched] = watch
    return watched


def _warn(wire: Tripwire, entry: Entry, tripped: Any) -> None:
    between = itertools.takewhile(lambda frame: not notebook.is_theirs(frame), notebook.callers())
    modules = [str(frame.f_globals.get("__name__")) for frame in between]
    if not any(name.startswith(LIBRARY) and not name.startswith(wire.through) for name in modules):
        message = f"{entry.title}. It does harm if {wire.harm}" if wire.harm else entry.title
        place = tripped if isinstance(tripped, notebook.Place) else notebook.their_place()
        if place:
            notebook.warn_at(*place, "known_bug", message, entry.name, entry.workaround)
