"""Which GPUs this process can use, learned without importing torch or making a context."""

import importlib.util
import os
import platform
import runpy
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cutecheck.base.errors import UnableError
from cutecheck.base.targets import REQUIREMENTS, parse_target
from cutecheck.host.driver import Card, NoDriverError, ask_driver

TARGET_VARIABLE = "CUTECHECK_TARGET"  # how --target reaches every process of a run
OLDEST_CUDA, OLDEST_DRIVER = (12, 9), "575.51.03"  # that the DSL's CUDA 12 build runs on


@dataclass(frozen=True)
class Machine:
    cards: tuple[Card, ...] = ()
    problem: str = ""  # why there are no cards
    stands_in_for: str = ""  # the target of --target. Any cards are later ones, which run its PTX.

    @property
    def card(self) -> Card | None:
        """The one that kernels run on."""
        return self.cards[0] if self.cards else None

    @property
    def earlier_target(self) -> str:
        """The target whose code the card runs, which it can only as PTX. Nothing if it runs its own."""
        return self.stands_in_for if self.cards else ""

    def lacks(self, marker: str) -> str:
        """Why a test with this marker can't run here, or nothing if it can."""
        requirement = REQUIREMENTS.get(marker)
        needed = f"{marker} ({requirement})" if requirement else "a GPU"
        if not self.card:
            return f"needs {needed}; found no GPU: {self.problem}"
        if requirement and not requirement.admits(self.card.capability):
            return f"needs {needed}; found {self.card}"
        if (
            requirement
            and self.stands_in_for
            and not parse_target(self.stands_in_for).has_all_of(requirement)
        ):
            return f"needs {needed}; the target is {self.stands_in_for}"
        return ""

    def target_for(self, needs: str) -> str:
        """This machine's own if that has the instructions, so that every depth checks the same code."""
        own = self.stands_in_for or (self.card.target if self.card else needs)
        return own if parse_target(own).has_all_of(parse_target(needs)) else needs

    def require(self) -> None:
        if not self.card:
            raise UnableError(f"--require-gpu, but there is no usable GPU: {self.problem}")
        if self.lacks("sm_80"):
            raise UnableError(f"--require-gpu, but {self.card} is too old: it takes {REQUIREMENTS['sm_80']}")


@cache
def machine() -> Machine:
    target = os.environ.get(TARGET_VARIABLE)
    if not target:
        return _real_machine()
    # Only code without a suffix runs on a later card, and then as PTX.
    wanted = parse_target(target)
    cards = () if wanted.suffix else _real_machine().cards
    if cards and all(card.capability > wanted.capability for card in cards):
        return Machine(cards, stands_in_for=target)
    return Machine(problem=f"--target {target} uses none here", stands_in_for=target)


def _real_machine() -> Machine:
    version, cuda = torch_build()
    torch_problem = "" if cuda else f"torch {version} is a CPU-only build" if version else "torch is missing"
    try:
        cards, driver_cuda = ask_driver()
    except NoDriverError as error:
        return Machine(problem=", and ".join(filter(None, (str(error), torch_problem))))
    driver_stops = "the driver stops at CUDA {}.{}".format(*driver_cuda)
    if torch_problem:
        return Machine(problem=f"{torch_problem}, so it can't use the {cards[0].name}: {_torch_cure()}")
    if driver_cuda < OLDEST_CUDA:
        return Machine(
            problem=f"{driver_stops}, too old for the DSL: install driver {OLDEST_DRIVER} or later"
        )
    if int(cuda.split(".")[0]) > driver_cuda[0]:
        cure = f"upgrade the driver, or install a torch for CUDA {driver_cuda[0]}"
        return Machine(problem=f"torch is built for CUDA {cuda}, and {driver_stops}: {cure}")
    return Machine(cards)


def torch_build() -> tuple[str, str]:
    """Torch's version and its CUDA's. Importing it would cost a worker with no GPU seconds."""
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        return "", ""
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    return facts["__version__"], facts["cuda"] or ""


def _torch_cure() -> str:
    if platform.machine() == "aarch64":
        return "install torch 2.11 or later, since the earlier wheels on PyPI have no CUDA for Arm"
    return "install a CUDA build of torch"
