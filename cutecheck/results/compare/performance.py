"""Changes that leave every bit right: in a kernel's code and resources, and in the benchmark."""

from collections.abc import Iterator
from dataclasses import replace

from cutecheck.results.compare.changes import Change, Kind
from cutecheck.results.record import KernelResult, Measurement, Results


def kernel_changes(old: Results, new: Results) -> Iterator[Change]:
    for name, after in new.kernels.items():
        before = old.kernels.get(name)
        if before is None or before == after:
            continue
        if before.target != after.target:
            yield Change(Kind.KERNEL, name, f"not compared: built for {before.target}, then {after.target}")
        else:
            yield from _stack_change(name, before.stack_bytes, after.stack_bytes)
            yield from _code_changes(name, before, after)


def _stack_change(name: str, before: int | None, after: int | None) -> Iterator[Change]:
    figures = f"{before} -> {after} bytes"
    if before == after:
        return
    if before is None or after is None:
        which = "old" if before is None else "new"
        yield Change(Kind.KERNEL, name, f"not checked for spills: the {which} run had no cuobjdump")
    elif before == 0:
        yield Change(Kind.SPILL, name, "uses the stack, and did not before", figures)
    elif after == 0:
        yield Change(Kind.FIXED, name, "no longer spills", figures)
    else:
        yield Change(Kind.KERNEL, name, f"{'more' if after > before else 'less'} stack", figures)


def _code_changes(name: str, old: KernelResult, new: KernelResult) -> Iterator[Change]:
    if old.ptx_sha256 != new.ptx_sha256:
        yield Change(Kind.KERNEL, name, "the PTX changed")
    for resource, before, after in (
        ("registers", old.registers, new.registers),
        ("bytes of shared memory", old.shared_bytes, new.shared_bytes),
    ):
        if before is not None and after is not None and before != after:
            direction = "more" if after > before else "fewer"
            yield Change(Kind.KERNEL, name, f"{direction} {resource}", f"{before} -> {after}")


def benchmark_changes(old: Results, new: Results) -> Iterator[Change]:
    measured = {_name(after): after for after in new.bench}
    cards = sorted({after.gpu for after in new.bench})
    for before in old.bench if new.bench else []:
        name, after = _name(before), measured.get(_name(before))
        if after and after.gpu == before.gpu:
            yield _speed_change(before, after)
        elif after or before.gpu not in cards:
            yield Change(
                Kind.BENCHMARK, name, f"not compared: timed on {before.gpu}, then {', '.join(cards)}"
            )
        else:  # a wrong kernel gets no figure
            yield Change(
                Kind.LOST if new.complete else Kind.UNREACHED, name, "the benchmark has no figure for it"
            )


def standing_figures(old: Results, new: Results) -> list[Measurement]:
    """The old figure stands until one beats it by more than the noise, which a lucky run does not."""
    earlier = _by_shape_and_card(old)
    pairs = [(earlier.get((_name(after), after.gpu), after), after) for after in new.bench]
    return [after if _is_faster(before, after) else before for before, after in pairs] or old.bench


def bettered_figures(earlier: list[Results], new: Results) -> list[Measurement]:
    """The first run's figures, but the new run's wherever it has beaten all of them."""
    figures = list(map(_by_shape_and_card, earlier))
    better = {
        key: after
        for key, after in _by_shape_and_card(new).items()
        if all(key not in run or _is_faster(run[key], after) for run in figures)
    }
    return list((figures[0] | better).values())


def with_stacks_of(other: Results, kernels: dict[str, KernelResult]) -> dict[str, KernelResult]:
    """Fill in each stack that was not measured, from the same kernel of another run."""
    return kernels | {
        name: replace(kernel, stack_bytes=known.stack_bytes)
        for name, kernel in kernels.items()
        if kernel.stack_bytes is None and (known := other.kernels.get(name)) and known.target == kernel.target
    }


def _by_shape_and_card(run: Results) -> dict[tuple[str, str], Measurement]:
    return {(_name(shape), shape.gpu): shape for shape in run.bench}


def _noise(before: Measurement, after: Measurement) -> float:
    """Each run's noise is already that of a difference between two runs."""
    return max(before.noise, after.noise)


def _is_faster(before: Measurement, after: Measurement) -> bool:
    return after.ratio > before.ratio + _noise(before, after)


def _speed_change(before: Measurement, after: Measurement) -> Change:
    noise = _noise(before, after)
    figures = f"{before.ratio:.3f} -> {after.ratio:.3f}, noise {noise:.3f}"
    if after.ratio < before.ratio - noise:
        return Change(Kind.SLOWER, _name(after), "the ratio fell by more than the noise", figures)
    cause = "faster" if _is_faster(before, after) else "within the noise"
    return Change(Kind.BENCHMARK, _name(after), cause, figures)


def _name(measurement: Measurement) -> str:
    return f"{measurement.dtype} {'x'.join(map(str, measurement.shape))}"
