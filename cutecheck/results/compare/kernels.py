"""Changes in a kernel's code and resources, which leave every bit right."""

from collections.abc import Iterator
from dataclasses import replace

from cutecheck.results.compare.changes import Change, Kind
from cutecheck.results.compare.pairing import other_arguments, pair_kernels
from cutecheck.results.record import KernelResult, Results

FIGURES = {
    "stack_bytes": "bytes of stack",
    "spills": "spill instructions",
    "mmas": "MMA instructions",
    "registers": "registers",
    "shared_bytes": "bytes of shared memory",
    "copies": "copy instructions",
    "barriers": "barrier instructions",
}
NOT_COMPILED = "the new run did not compile it: a cache answered, or no test asked for it"


def kernel_changes(old: Results, new: Results) -> Iterator[Change]:
    pairs, is_theirs = pair_kernels(old, new), bool(new.selection.project)
    old_tests = {"", *(test.id for test in old.tests)}  # a script's kernel has none
    old_compiles = {(kernel.function, kernel.test) for kernel in old.kernels.values()}
    for name, after in new.kernels.items():
        if name in pairs:
            yield from changes_of(name, old.kernels[pairs[name]], after, is_theirs)
        elif after.not_recorded:
            yield Change(Kind.UNSEEN, name, f"not recorded in the new run: {after.not_recorded}", after.test)
        elif after.function:
            cause = "the old run did not see it" + ", and it spills registers" * bool(after.spills)
            could_have = after.test in old_tests and (after.function, after.test) not in old_compiles
            yield Change(
                Kind.UNSEEN if could_have else Kind.NEW_KERNEL, name, cause, after.test, after.spills or 0
            )
    paired = set(pairs.values())
    for name, before in old.kernels.items():
        if before.function and name not in paired:
            yield Change(Kind.UNSEEN, name, NOT_COMPILED, before.test)


def changes_of(name: str, old: KernelResult, new: KernelResult, is_theirs: bool = True) -> Iterator[Change]:
    """Some of the suite's kernels use the stack on purpose, so there only a first use is a regression."""
    for run, kernel in (("new", new), ("old", old)):
        if kernel.not_recorded:
            yield Change(Kind.UNSEEN, name, f"not recorded in the {run} run: {kernel.not_recorded}", new.test)
            return
    if old.target != new.target:
        kind = Kind.UNSEEN if new.function else Kind.KERNEL
        yield Change(kind, name, f"not compared: built for {old.target}, then {new.target}")
        return
    context = [new.test, *other_arguments(old, new)[:3]]
    for change in (*_of_the_stack(name, old, new, is_theirs), *_of_the_code(name, old, new)):
        yield replace(change, detail="; ".join(filter(None, [change.detail, *context])))


def _of_the_stack(name: str, old: KernelResult, new: KernelResult, is_theirs: bool) -> Iterator[Change]:
    before, after = old.stack_bytes, new.stack_bytes
    if before is None or after is None:
        if before != after or new.function:
            which = "old" if before is None else "new"
            kind = Kind.UNSEEN if new.function else Kind.KERNEL
            yield Change(kind, name, f"not checked for spills: the {which} run had no cuobjdump")
        return
    figures = f"{before} -> {after} bytes"
    if None not in (old.spills, new.spills) and old.spills != new.spills:
        figures += f", {old.spills} -> {new.spills} spill instructions"
    size = abs(after - before)
    if before == 0 and after:
        yield Change(Kind.SPILL, name, "uses the stack, and did not before", figures, size)
    elif old.spills == 0 and new.spills:
        yield Change(Kind.SPILL, name, "spills registers, and did not before", figures, size)
    elif after > before:
        yield Change(Kind.STACK if is_theirs else Kind.KERNEL, name, "more stack", figures, size)
    elif before and not after:
        yield Change(Kind.FIXED, name, "no longer spills", figures, size)
    elif after < before:
        yield Change(Kind.KERNEL, name, "less stack", figures, _share(before, after))
    else:
        yield from _of_a_figure(name, "spills", old, new)


def _of_the_code(name: str, old: KernelResult, new: KernelResult) -> Iterator[Change]:
    if old.ptx_sha256 != new.ptx_sha256:
        yield Change(Kind.KERNEL, name, "the PTX changed")
    for figure in ("mmas", "registers", "shared_bytes", "copies", "barriers"):
        yield from _of_a_figure(name, figure, old, new)


def _of_a_figure(name: str, figure: str, old: KernelResult, new: KernelResult) -> Iterator[Change]:
    before, after = getattr(old, figure), getattr(new, figure)
    if before is not None and after is not None and before != after:
        kind = Kind.LOST_MMA if figure == "mmas" and after < before else Kind.KERNEL
        cause = f"{'more' if after > before else 'fewer'} {FIGURES[figure]}"
        yield Change(kind, name, cause, f"{before} -> {after}", _share(before, after))


def _share(before: int, after: int) -> float:
    """So that changes of registers and of bytes can be put in one order."""
    return abs(after - before) / max(before, after)


def standing_kernels(other: Results, run: Results) -> dict[str, KernelResult]:
    """The run's kernels, and from the other run each kernel or stack that this one did not see."""
    pairs, standing = pair_kernels(other, run), dict(run.kernels)
    for name, kernel in run.kernels.items():
        known = other.kernels[pairs[name]] if name in pairs else None
        if known and known.target == kernel.target:
            if kernel.not_recorded:
                standing[name] = known
            elif kernel.stack_bytes is None:
                standing[name] = replace(kernel, stack_bytes=known.stack_bytes, spills=known.spills)
    paired, tests = set(pairs.values()), {test.id for test in run.tests}
    # Or one that each night builds for another shape would add to the baseline for ever.
    replaced = {(new.function, new.test) for name, new in run.kernels.items() if name not in pairs}
    unseen = {
        name: kernel
        for name, kernel in other.kernels.items()
        if kernel.function and name not in paired and (kernel.test in tests or not kernel.test)
        if (kernel.function, kernel.test) not in replaced
    }
    return unseen | standing


def is_leaner(kernel: KernelResult, than: KernelResult) -> bool:
    """Whether going back to the other would be a regression."""
    return any(change.is_regression for change in changes_of("", kernel, than, bool(kernel.function)))
