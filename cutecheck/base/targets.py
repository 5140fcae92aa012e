"""PTX's targets, and which GPUs run the code of each."""

import re
from dataclasses import dataclass

Capability = tuple[int, int]

THOR = (11, 0)
THOR_BEFORE_CUDA_13 = (10, 1)


@dataclass(frozen=True)
class Target:
    """Without a suffix, any later card runs its code. `f` keeps to one family, and `a` to one capability."""

    capability: Capability
    suffix: str = ""

    @property
    def name(self) -> str:
        return "sm_{}{}{}".format(*self.capability, self.suffix)

    def admits(self, capability: Capability) -> bool:
        return card_target(capability).has_all_of(self)

    def has_all_of(self, other: "Target") -> bool:
        """Whether code for this target may use every instruction of the other."""
        if other.suffix == "a":
            return self == other
        in_family = bool(self.suffix) and self.capability[0] == other.capability[0]
        return self.capability >= other.capability and (in_family or not other.suffix)

    def __str__(self) -> str:
        major, minor = self.capability
        reach = {"": "or later", "f": f"or a later {major}.x", "a": "exactly"}[self.suffix]
        return f"compute capability {major}.{minor} {reach}"


def parse_target(name: str) -> Target:
    parts = re.fullmatch(r"sm_([1-9][0-9]?)([0-9])([af]?)", name)
    if not parts:
        raise ValueError(f"{name!r} is not the name of a target, such as sm_80, sm_90a or sm_100f")
    return Target(_modern((int(parts[1]), int(parts[2]))), parts[3])


def card_target(capability: Capability) -> Target:
    """The one with all that the card can do, which is what the DSL compiles for."""
    return Target(_modern(capability), "a" if capability >= (9, 0) else "")


def _modern(capability: Capability) -> Capability:
    return THOR if capability == THOR_BEFORE_CUDA_13 else capability


# What a test's marker, or a known bug's header, may ask for.
REQUIREMENTS = {
    name: parse_target(name)
    for name in (
        *("sm_80", "sm_89", "sm_90", "sm_90a"),
        *("sm_100", "sm_100f", "sm_100a", "sm_103f", "sm_103a", "sm_110f", "sm_110a"),
        *("sm_120f", "sm_120a", "sm_121a"),
    )
}
