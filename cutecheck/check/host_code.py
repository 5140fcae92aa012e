"""Host code, kept between runs with what its trace noted. It is still run, and judged, every time."""

import contextlib
import hashlib
import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cutecheck.check.cache import KernelCache
from cutecheck.host import fingerprint
from cutecheck.host.dsl_machine_code import MachineCode, can_keep_machine_code, processor

# A trace notes an error as a refusal. These come from the machine, and may be gone the next time.
ACCIDENT = re.compile(r"MemoryError|OSError|RecursionError|\[Errno ")


@dataclass(frozen=True)
class HostCode:
    """It pickles, so that the process which compiles need not read all of the DSL to make a key."""

    cache: KernelCache | None = None
    stamp: str | None = None
    since: float = field(default_factory=lambda: fingerprint.STARTED)  # when the stamp's process began

    @classmethod
    def kept_in(cls, cache: KernelCache | None) -> "HostCode":
        return cls(cache, cache.stamp()) if cache and can_keep_machine_code() else cls()

    @contextlib.contextmanager
    def keeping(self, describe: Callable[[Any], object], noted: Sequence[str] = ()) -> Iterator[None]:
        """In the block, `cute.compile` takes a subject's method, or a function with the subject first.

        `describe(subject)` gives all that shapes the code beyond the sources in kernels/ and standalone/.
        `noted` names the subject's attributes that its trace fills in. Standalone code calls `cute.compile`
        just as its script will, so it is replaced here and not passed in.
        """
        import cutlass.cute as cute

        usual = cute.compile
        if self.stamp:
            cute.compile = partial(self._compile, usual, describe, noted)
        try:
            yield
        finally:
            cute.compile = usual

    def _compile(
        self,
        usual: Callable[..., Any],
        describe: Callable[[Any], object],
        noted: Sequence[str],
        entry: Any,
        *arguments: Any,
        **options: Any,
    ) -> Any:
        subject = getattr(entry, "__self__", arguments[0])
        description = repr((self.stamp, processor(), entry.__qualname__, describe(subject), options))
        if not self.cache or " at 0x" in description:  # an address says nothing of what lies there
            return usual(entry, *arguments, **options)
        key = hashlib.sha256(description.encode()).hexdigest()
        if body := self.cache.read(key):
            code, notes = pickle.loads(body)
            vars(subject).update(notes)
            return code.load()
        compiled = usual(entry, *arguments, **options)
        notes = {name: getattr(subject, name) for name in noted}
        if not ACCIDENT.search(repr(notes)):
            with contextlib.suppress(pickle.PicklingError, TypeError):  # a note may hold a value of the DSL's
                self.cache.write(key, pickle.dumps((MachineCode.of(compiled), notes)), self.since)
        return compiled


NOT_KEPT = HostCode()
