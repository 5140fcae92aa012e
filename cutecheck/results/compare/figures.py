"""Changes in the benchmark's times of compiles, launches and memory-bound kernels."""

from collections.abc import Iterator

from cutecheck.results.compare.changes import Change, Kind
from cutecheck.results.record import Figure, Results
from cutecheck.results.words import duration


def figure_changes(old: Results, new: Results) -> Iterator[Change]:
    measured, machines = _by_key(new), {after.part: after.on for after in new.figures}
    for before in old.figures if new.has_benchmark else []:
        name, on = f"{before.part} {before.name}", machines.get(before.part)
        if after := measured.get(_key(before)):
            yield _speed_change(name, before, after)
        elif on == before.on:  # a wrong kernel gets no figure
            yield Change(Kind.LOST, name, "the benchmark has no figure for it")
        else:
            why = f"timed on {before.on}, then {on}" if on else f"the new run has no {before.part} part"
            yield Change(Kind.BENCHMARK, name, f"not compared: {why}")


def standing(old: Results, new: Results) -> list[Figure]:
    """The old figure stands until one beats it by more than the noise. A night may be on another machine."""
    figures = _by_key(old)
    for key, after in _by_key(new).items():
        if key not in figures or _is_faster(figures[key], after):
            figures[key] = after
    measured, tried = _by_key(new), {(after.part, after.on) for after in new.figures}
    return [one for key, one in figures.items() if key in measured or (one.part, one.on) not in tried]


def bettered(earlier: list[Results], new: Results) -> list[Figure]:
    """The first run's figures, but the new run's wherever it has beaten all of them."""
    runs = list(map(_by_key, earlier))
    better = {
        key: after
        for key, after in _by_key(new).items()
        if all(key not in run or _is_faster(run[key], after) for run in runs)
    }
    return list((runs[0] | better).values())


def _key(figure: Figure) -> tuple[str, str, str]:
    return figure.part, figure.name, figure.on


def _by_key(run: Results) -> dict[tuple[str, str, str], Figure]:
    return {_key(figure): figure for figure in run.figures}


def _is_faster(before: Figure, after: Figure) -> bool:
    return after.ratio > before.ratio + max(before.noise, after.noise)


def _speed_change(name: str, before: Figure, after: Figure) -> Change:
    ratios = f"{before.ratio:#.3g} -> {after.ratio:#.3g}, noise {max(before.noise, after.noise):.2g}"
    detail = f"{ratios}; {duration(before.seconds)} -> {duration(after.seconds)}"
    if _is_faster(after, before):
        return Change(
            Kind.SLOWER_FIGURE, name, f"the ratio to {after.peer} fell by more than the noise", detail
        )
    return Change(Kind.BENCHMARK, name, "faster" if _is_faster(before, after) else "within the noise", detail)
