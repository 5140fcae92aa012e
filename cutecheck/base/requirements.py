"""Which GPUs each marker admits."""

from dataclasses import dataclass

Capability = tuple[int, int]


@dataclass(frozen=True)
class Requirement:
    capability: Capability
    exact: bool = False

    def admits(self, capability: Capability) -> bool:
        return capability == self.capability if self.exact else capability >= self.capability

    def __str__(self) -> str:
        major, minor = self.capability
        return f"compute capability {major}.{minor} {'exactly' if self.exact else 'or later'}"


REQUIREMENTS = {
    "sm_80": Requirement((8, 0)),
    "sm_89": Requirement((8, 9)),
    "sm_90": Requirement((9, 0)),
    "sm_90a": Requirement((9, 0), exact=True),  # later cards have no WGMMA
}
