"""Changes in the benchmark."""

from collections.abc import Iterator

from cutecheck.results.compare.changes import Change, Kind
from cutecheck.results.record import Measurement, Results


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
