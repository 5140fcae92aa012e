"""Which kernel of one run is which of another."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from cutecheck.results.record import KernelResult, Results

Key = Callable[[str, KernelResult], Hashable]


def _name(name: str, kernel: KernelResult) -> str:
    """Without the test, which is added where several kernels have the same function and arguments."""
    return name.partition("] #")[0].removesuffix("]")


def _place(name: str, kernel: KernelResult) -> Hashable:
    return kernel.function, kernel.test, kernel.turn


# The surest first. A key pairs two kernels only where no other that is left has it.
KEYS: tuple[Key, ...] = (
    lambda name, kernel: (_name(name, kernel), kernel.ptx_sha256),
    lambda name, kernel: (_name(name, kernel), _place(name, kernel)),
    lambda name, kernel: name,
    lambda name, kernel: (kernel.function or name, kernel.ptx_sha256 or name),
)


def pair_kernels(old: Results, new: Results) -> dict[str, str]:
    """The old name of each kernel of the new run that the old one has too."""
    if old.kernels.keys() == new.kernels.keys() and not any("] #" in name for name in new.kernels):
        return {name: name for name in new.kernels}
    pairs: dict[str, str] = {}
    for key in KEYS:
        pairs |= _pair_the_rest(old, new, pairs, key)
    # A library may choose its tiles by release. On one release, other arguments mean another kernel.
    is_other_release = old.environment.dsl != new.environment.dsl
    for after, before in _pair_the_rest(old, new, pairs, _place).items():
        then, now = old.kernels[before], new.kernels[after]
        if now.function and (is_other_release or not (other_arguments(then, now) or "] #" in before + after)):
            pairs[after] = before
    return pairs


def _pair_the_rest(old: Results, new: Results, pairs: dict[str, str], key: Key) -> dict[str, str]:
    before, after = _alone(old, set(pairs.values()), key), _alone(new, set(pairs), key)
    return {name: before[shared] for shared, name in after.items() if shared in before}


def _alone(run: Results, taken: set[str], key: Key) -> dict[Hashable, str]:
    names = defaultdict(list)
    for name, kernel in run.kernels.items():
        if name not in taken:
            names[key(name, kernel)].append(name)
    return {shared: found[0] for shared, found in names.items() if len(found) == 1}


def other_arguments(old: KernelResult, new: KernelResult) -> list[str]:
    """Those that both have, with different values."""
    before, after = (dict(fact.partition("=")[::2] for fact in x.arguments.split("; ")) for x in (old, new))
    return [f"{name} {before[name]} -> {now}" for name, now in after.items() if before.get(name, now) != now]
