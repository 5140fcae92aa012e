"""One name for each kernel, whichever tests and workers compiled it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from cutecheck.results.record import KernelResult


def by_name(compiles: Iterable[KernelResult]) -> dict[str, KernelResult]:
    """A name is the function and a digest of its arguments.

    The test is no part of it: a cache in memory charges a kernel to the first test that needs it, and which
    that is depends on the workers. It only tells apart kernels that differ by what we can't see, as a global.
    """
    alike: dict[str, dict[str, KernelResult]] = defaultdict(dict)
    for kernel in sorted(compiles, key=lambda one: (one.test, one.turn, one.ptx_sha256)):
        digest = hashlib.sha256(f"{kernel.target} {kernel.arguments}".encode(errors="replace")).hexdigest()
        alike[f"{kernel.function}[{digest[:8]}]"].setdefault(kernel.ptx_sha256, kernel)
    named = {}
    for name, variants in sorted(alike.items()):
        for kernel in variants.values():
            own = f"{name} #{kernel.turn} of {kernel.test}" if len(variants) > 1 else name
            while own in named:  # two processes of one test
                own += "'"
            named[own] = kernel
    return named
